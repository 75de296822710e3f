#include "json_out.h"

#include "format.h"

#include <inttypes.h>

void json_put_line(buffer *out, unsigned depth, const char *key, const char *text) {
    bool first = !out->size || strchr("[{", out->data[out->size - 1]);
    buf_text(out, first ? "" : depth ? "," : ", ");
    if (depth)
        buf_format(out, "\n%*s", 2 * (int)depth, "");
    if (key) {
        buf_json(out, key);
        buf_text(out, ": ");
    }
    buf_text(out, text);
}

void json_put(buffer *out, const char *key, const char *text) {
    json_put_line(out, 0, key, text);
}

void json_put_string(buffer *out, const char *key, const char *text) {
    json_put(out, key, text ? "" : "null");
    if (text)
        buf_json(out, text);
}

void json_put_strings(buffer *out, const char *key, strings list) {
    json_put(out, key, "[");
    EACH(i, list)
        json_put_string(out, NULL, list.at[i]);
    buf_char(out, ']');
}

void json_put_number(buffer *out, const char *key, uint64_t number) {
    json_put(out, key, "");
    buf_format(out, "%" PRIu64, number);
}

void json_put_figure(buffer *out, const char *key, uint32_t figure) {
    if (figure == KILN_NONE)
        json_put(out, key, "null");
    else
        json_put_number(out, key, figure);
}

void json_put_bool(buffer *out, const char *key, bool value) {
    json_put(out, key, value ? "true" : "false");
}
