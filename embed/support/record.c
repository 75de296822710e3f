#include "record.h"

void record_write(buffer *out, const char *key, strings values) {
    buf_text(out, key);
    EACH(i, values) {
        buf_char(out, '\t');
        for (const char *c = values.at[i]; *c; c++) {
            if (*c == '\t' || *c == '\n' || *c == '\\')
                buf_text(out, *c == '\t' ? "\\t" : *c == '\n' ? "\\n" : "\\\\");
            else
                buf_char(out, *c);
        }
    }
    buf_char(out, '\n');
}

records record_parse(span text) {
    records list = {0};
    strings fields = {0};
    char *write = span_str(text), *field = write;
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (c == '\\' && i + 1 < text.size) {
            c = text.data[++i];
            *write++ = (char)(c == 't' ? '\t' : c == 'n' ? '\n' : c);
        } else if (c == '\t' || c == '\n') {
            *write++ = 0;
            PUSH(fields, field);
            field = write;
            if (c == '\n') {
                PUSH(list, fields);
                fields = (strings){0};
            }
        } else {
            *write++ = c;
        }
    }
    return list;
}

strings record_values(records list, const char *key) {
    strings values = {0};
    EACH(i, list)
        if (str_equal(list.at[i].at[0], key))
            strings_add(&values, (strings){list.at[i].at + 1, list.at[i].count - 1});
    return values;
}

const char *record_value(records list, const char *key) {
    strings values = record_values(list, key);
    return values.count ? values.at[0] : "";
}
