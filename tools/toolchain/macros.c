#include "macros.h"

#include "map.h"

static const char *macro_name(const compiler_option *option) {
    return str_slice(option->value, option->value + strcspn(option->value, "=("));
}

static bool is_macro_option(const compiler_option *option) {
    return option->role == ROLE_DEFINE || option->role == ROLE_UNDEFINE;
}

/* Words and numbers. hipcc takes any argument that ends as a file name does for an input. */
static bool survives_drivers(const char *definition) {
    const char *equals = strchr(definition, '=');
    for (const char *c = definition; *c; c++) {
        bool in_number = *c == '.' && is_digit(c[1]);
        if (!is_word_char(*c) && c != equals && *c != '-' && *c != '+' && !in_number)
            return false;
    }
    return true;
}

/* A backslash gets a comma or a quote past nvcc. Outside a string it means nothing in C. */
static const char *without_nvcc_escapes(const char *definition) {
    const char *text = str_replace(definition, "\\,", ","), *quote = strpbrk(text, "\"'");
    bool escaped = quote && quote > text && quote[-1] == '\\';
    return escaped ? str_replace(text, "\\\"", "\"") : text;
}

static bool write_definition(const compiler_option *option, buffer *header) {
    const char *text = without_nvcc_escapes(option->value);
    const char *equals = strchr(text, '='), *value = equals ? equals + 1 : "1";
    if (strpbrk(text, "\r\n") || str_ends(text, "\\"))
        return FAIL("the macro %s has a line break in it, or ends in a backslash; write it on one "
                    "line",
                    macro_name(option));
    buf_format(header, "#undef %s\n#define %s %s\n", macro_name(option),
               equals ? str_slice(text, equals) : text, value);
    return true;
}

bool macros_settle(compiler_options *options, buffer *header) {
    compiler_options kept = {0};
    map last = {0}, undefined = {0};
    EACH(i, *options)
        if (is_macro_option(&options->at[i]))
            map_put(&last, macro_name(&options->at[i]), &options->at[i]);
    EACH(i, *options) {
        const compiler_option *option = &options->at[i];
        if (!is_macro_option(option)) {
            PUSH(kept, *option);
            continue;
        }
        const char *name = macro_name(option);
        if (option->role == ROLE_UNDEFINE)
            map_tally(&undefined, name);
        if (map_get(&last, name) != option)
            continue;
        /* -U before -D is how a compiler's own macro is replaced without a warning. */
        if (map_count(&undefined, name))
            PUSH(kept, option_with_value(ROLE_UNDEFINE, "-U", name));
        if (option->role == ROLE_UNDEFINE)
            continue;
        if (survives_drivers(option->value))
            PUSH(kept, *option);
        else
            TRY(write_definition(option, header));
    }
    *options = kept;
    return true;
}

span toolchain_defines(strings pairs) {
    buffer text = {0};
    EACH(i, pairs) {
        const char *equals = strchr(pairs.at[i], '=');
        buf_format(&text, "#define %s %s\n", str_slice(pairs.at[i], equals), equals + 1);
    }
    return buf_span(&text);
}
