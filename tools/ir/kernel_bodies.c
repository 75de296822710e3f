#include "kernel_bodies.h"

#include "lexer.h"
#include "map.h"

/* The names in a parameter list, as near as can be told without knowing the types: the last word of
 * each declaration. A pack's name is left out. */
static strings parameter_names(lexer in) {
    strings names = {0};
    span before = {"", 0};
    int angles = 0;
    for (lex_take(&in); lex_more(&in) && !lex_is(&in, ")");) {
        token word = in.current;
        lex_skip(&in);
        angles += span_is(word.text, "<") - span_is(word.text, ">");
        bool ends_declaration = !angles && span_in(in.current.text, " , ) = [ ");
        bool follows_type = before.size && !span_in(before, " , : . = ");
        if (word.kind == TOKEN_WORD && ends_declaration && follows_type)
            PUSH(names, span_str(word.text));
        before = word.text;
    }
    return names;
}

/* nvcc leaves a large parameter out of the debug information unless the kernel uses it. So these
 * statements use each parameter that the body mentions. */
static const char *uses_of(strings names, const char *path, span body) {
    buffer out = {0};
    map mentioned = {0};
    for (lexer in = lex_open(LANGUAGE_CXX, path, str_span(span_str(body))); lex_more(&in);)
        map_tally(&mentioned, span_str(lex_take(&in).text));
    EACH(i, names)
        if (map_count(&mentioned, names.at[i]) &&
            !span_in(str_span(names.at[i]), " int long char short float double "))
            buf_format(&out, "asm volatile(\"\" :: \"l\"(&%s));", names.at[i]);
    return buf_str(&out);
}

/* Braces around `uses`, the body's line breaks and the preprocessor's line markers. */
static const char *emptied(span body, const char *uses) {
    buffer out = {0};
    const char *end = body.data + body.size;
    buf_format(&out, "{%s", uses);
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
        strings names = {0};
        while (lex_more(&in) && !lex_is(&in, ";") && !(after_parameters && lex_is(&in, "{"))) {
            /* An attribute's own brackets, as __launch_bounds__ has them, hold no parameters. */
            if (lex_accept(&in, "__attribute__") || lex_accept(&in, "noexcept")) {
                if (lex_is(&in, "("))
                    lex_skip(&in);
                continue;
            }
            if (lex_is(&in, "(")) {
                after_parameters = true;
                names = parameter_names(in);
            }
            lex_skip(&in);
        }
        if (!lex_is(&in, "{"))
            continue;
        const char *open = in.current.text.data;
        lex_skip(&in);
        TRY(!in.failed);
        span body = {.data = open, .size = (size_t)(in.previous_end - open)};
        edit_add(&changes, body, emptied(body, uses_of(names, path, body)));
    }
    *out = edit_apply(changes, preprocessed);
    return !in.failed;
}
