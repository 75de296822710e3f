#include "depfile.h"

#include "file.h"

static bool ends_word(const char *at) {
    return !*at || strchr(" \t\r\n", *at) || (*at == '\\' && (at[1] == '\n' || at[1] == '\r'));
}

static const char *read_word(const char *at, buffer *word) {
    for (; !ends_word(at); at++) {
        bool escaped = *at == '\\' && (at[1] == ' ' || at[1] == '#');
        if (escaped || str_starts(at, "$$"))
            at++;
        buf_char(word, *at);
    }
    return at;
}

/* With -MP, each header is also the target of an empty rule. */
strings depfile_parse(const char *text) {
    strings paths = {0};
    bool after_colon = false;
    for (const char *at = text; *at;) {
        buffer word = {0};
        at = read_word(at, &word);
        if (word.size && after_colon)
            PUSH(paths, word.data);
        else if (word.size)
            after_colon = str_ends(word.data, ":");
        if (*at == '\\')
            at += str_starts(at, "\\\r\n") ? 2 : 1;
        else if (*at == '\n')
            after_colon = false;
        if (*at)
            at++;
    }
    return paths;
}

bool depfile_read(const char *path, strings *out) {
    span text;
    TRY(file_read(path, &text));
    *out = depfile_parse(text.data);
    if (!out->count)
        return FAIL("the compiler listed none of the files that it read, so kiln could not tell "
                    "when to rebuild; remove any -M option from the flags");
    return true;
}
