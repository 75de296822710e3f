#include "kernel_bodies.h"

#include "lexer.h"

/* Braces with only the line breaks and the preprocessor's line markers between them. */
static const char *emptied(span body) {
    buffer out = {0};
    const char *end = body.data + body.size;
    buf_char(&out, '{');
    for (const char *at = body.data; (at = memchr(at, '\n', (size_t)(end - at)));) {
        buf_char(&out, *at++);
        if (str_starts(at, "# ") && is_digit(at[2]))
            buf_add(&out, at, strcspn(at, "\n"));
    }
    buf_char(&out, '}');
    return out.data;
}

/* Takes an attribute, and says whether it is what __global__ expands to. */
static bool take_global_attribute(lexer *in) {
    if (!span_is(lex_take(in).text, "__attribute__"))
        return false;
    static const char *const rest[] = {"(", "(", "global", ")", ")"};
    for (size_t i = 0; i < COUNT_OF(rest); i++)
        TRY(lex_accept(in, rest[i]));
    return true;
}

bool kernel_bodies_remove(const char *path, span preprocessed, span *out) {
    edits changes = {0};
    lexer in = lex_open(LANGUAGE_CXX, path, preprocessed);
    while (lex_more(&in)) {
        if (!take_global_attribute(&in))
            continue;
        /* Braces before the parameters are in a template's arguments, in the return type. */
        bool after_parameters = false;
        while (lex_more(&in) && !lex_is(&in, ";") && !(after_parameters && lex_is(&in, "{"))) {
            after_parameters = after_parameters || lex_is(&in, "(");
            lex_skip(&in);
        }
        if (!lex_is(&in, "{"))
            continue;
        const char *open = in.current.text.data;
        lex_skip(&in);
        TRY(!in.failed);
        span body = {.data = open, .size = (size_t)(in.previous_end - open)};
        edit_add(&changes, body, emptied(body));
    }
    *out = edit_apply(changes, preprocessed);
    return !in.failed;
}
