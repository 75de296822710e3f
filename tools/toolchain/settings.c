#include "settings.h"

#include "map.h"

bool settings_is_on(const char *value) {
    return *value && !span_in(str_span(str_lower(value)), " 0 no false off ");
}

/* The end of one KEY=value, or NULL if it could leak out of its #define. */
static const char *pair_end(const char *at) {
    int depth = 0;
    for (char quote = 0; quote || depth || !strchr(" \t\r\n", *at); at++) {
        if (!*at || *at == '\n' || str_starts(at, "??"))
            return NULL;
        if (!quote && (*at == '\\' || *at == '#' || str_starts(at, "/*") || str_starts(at, "//")))
            return NULL;
        if (quote && *at == '\\' && at[1])
            at++;
        else if (quote)
            quote = (char)(*at == quote ? 0 : quote);
        else if (*at == '"' || *at == '\'')
            quote = *at;
        else
            depth += (*at == '(') - (*at == ')');
    }
    return at;
}

static int by_text(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

bool settings_parse_config(const char *text, strings *out) {
    map keys = {0};
    while (*(text += strspn(text, " \t\r\n"))) {
        const char *equals = text, *end = pair_end(text);
        while (is_word_char(*equals))
            equals++;
        const char *key = str_slice(text, equals);
        if (!*key || is_digit(*key) || *equals != '=' || !end)
            return FAIL("cannot read '%s'; write KEY=value with a C identifier as the key, and "
                        "balanced quotes and brackets and no comment in the value",
                        text);
        if (str_starts(key, "KILN_") || map_tally(&keys, key) > 1)
            return FAIL("the key %s is %s", key,
                        str_starts(key, "KILN_")
                            ? "reserved; choose one that does not start with KILN_"
                            : "given twice; keep one");
        PUSH(*out, str_slice(text, end));
        text = end;
    }
    SORT(*out, by_text);
    return true;
}
