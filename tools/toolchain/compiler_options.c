#include "compiler_options.h"

#include "file.h"
#include "map.h"

enum { DEEPEST_OPTIONS_FILE = 16 };

typedef struct {
    const option_rule *rule;
    size_t length; /* of the part of the word that is the name */
} match;

/* The length of `name` if the word is that option, else 0. */
static size_t match_name(const char *word, const char *name, option_value_form form) {
    if (!str_starts(word, name))
        return 0;
    size_t length = strlen(name);
    if (!word[length] || form == VALUE_JOINED || form == VALUE_AND_NEXT)
        return length;
    if (form == VALUE_NONE)
        return 0;
    bool is_long = str_starts(name, "--");
    return word[length] == '=' || (form == VALUE_EITHER && !is_long) ? length : 0;
}

/* The longest name wins, so that -include-pch is not -include with the value "-pch". */
static match find_rule(option_syntax syntax, const char *word) {
    match best = {0};
    for (size_t i = 0; i < option_table_count; i++) {
        const option_rule *rule = &option_table[i];
        if (!(rule->syntaxes & syntax))
            continue;
        size_t length = match_name(word, rule->name, rule->value);
        if (!length && rule->long_name)
            length = match_name(word, rule->long_name, rule->value);
        bool doubles_dash = !rule->long_name && strlen(rule->name) > 2 && str_starts(word, "--");
        if (!length && doubles_dash)
            length = match_name(word, str_format("-%s", rule->name), rule->value);
        if (length > best.length)
            best = (match){.rule = rule, .length = length};
    }
    return best;
}

/* Reads the option at words.at[*index], and moves the index past it. */
static bool read_option(option_syntax syntax, strings words, size_t *index, compiler_option *out) {
    const char *word = words.at[(*index)++];
    match found = find_rule(syntax, word);
    *out = (compiler_option){.role = ROLE_CODE, .name = word};
    PUSH(out->words, word);
    if (!found.rule)
        return true;
    out->role = found.rule->role;
    out->name = found.rule->name;
    option_value_form form = found.rule->value;
    const char *rest = word + found.length;
    if (form == VALUE_NONE)
        return true;
    if (form == VALUE_JOINED) {
        out->value = rest;
    } else if (*rest && form != VALUE_AND_NEXT) {
        out->value = *rest == '=' ? rest + 1 : rest;
    } else if (*index < words.count) {
        out->value = words.at[(*index)++];
        PUSH(out->words, out->value);
    } else {
        return FAIL("%s needs a value after it", word);
    }
    return true;
}

static bool parse_at_depth(option_syntax syntax, strings words, compiler_options *out,
                           strings *files, unsigned depth) {
    for (size_t i = 0; i < words.count;) {
        compiler_option option;
        TRY(read_option(syntax, words, &i, &option));
        if (option.role != ROLE_OPTIONS_FILE || !option.value) {
            PUSH(*out, option);
            continue;
        }
        strings paths = str_equal(option.name, "@") ? STRINGS(option.value)
                                                    : options_split_commas(option.value);
        EACH(p, paths) {
            span text;
            PUSH(*files, paths.at[p]);
            if (depth == DEEPEST_OPTIONS_FILE)
                return FAIL("%s: options files are nested more than %d deep; does one name itself?",
                            paths.at[p], DEEPEST_OPTIONS_FILE);
            TRY(file_read(paths.at[p], &text));
            if (memchr(text.data, 0, text.size))
                return FAIL("%s: this options file is not text, or is UTF-16; save it as UTF-8",
                            paths.at[p]);
            TRY(parse_at_depth(syntax, options_split_file(text), out, files, depth + 1));
        }
    }
    return true;
}

bool compiler_options_parse(option_syntax syntax, strings words, compiler_options *out,
                            strings *files) {
    return parse_at_depth(syntax, words, out, files, 0);
}

bool option_is_for_preprocessor(const compiler_option *option) {
    return option->role == ROLE_DEFINE || option->role == ROLE_UNDEFINE ||
           option->role == ROLE_PREPROCESSOR || option->role == ROLE_TO_PREPROCESSOR;
}

strings options_words(compiler_options list) {
    strings words = {0};
    EACH(i, list)
        strings_add(&words, list.at[i].words);
    return words;
}

compiler_option option_with_value(option_role role, const char *name, const char *value) {
    compiler_option option = {.role = role, .name = name, .value = value};
    strings_add(&option.words, STRINGS(name, value));
    return option;
}

strings options_added(strings plain, strings longer) {
    map usual = {0}, seen = {0};
    strings added = {0};
    EACH(i, plain)
        map_tally(&usual, plain.at[i]);
    EACH(i, longer)
        if (map_tally(&seen, longer.at[i]) > map_count(&usual, longer.at[i]))
            PUSH(added, longer.at[i]);
    return added;
}

strings options_split_commas(const char *value) {
    strings items = {0};
    buffer item = {0};
    bool quoted = false;
    for (const char *c = value;; c++) {
        if (*c == '\\' && c[1] == ',') {
            buf_char(&item, *++c);
        } else if (*c && (*c != ',' || quoted)) {
            quoted = quoted != (*c == '"');
            buf_char(&item, *c);
        } else {
            if (item.size)
                PUSH(items, item.data);
            item = (buffer){0};
            if (!*c)
                return items;
        }
    }
}

/* The rules are gcc's, which clang and nvcc follow for all that build systems write. */
strings options_split_file(span text) {
    static const char blanks[] = " \t\r\n\f\v";
    strings words = {0};
    const char *at = text.data + (span_starts(text, "\xef\xbb\xbf") ? 3 : 0);
    while (*(at += strspn(at, blanks))) {
        buffer word = {0};
        char quote = 0;
        for (; *at && (quote || !strchr(blanks, *at)); at++) {
            if (*at == '\\' && at[1])
                buf_char(&word, *++at);
            else if (*at == quote)
                quote = 0;
            else if (!quote && (*at == '"' || *at == '\''))
                quote = *at;
            else
                buf_char(&word, *at);
        }
        if (word.size)
            PUSH(words, word.data);
    }
    return words;
}
