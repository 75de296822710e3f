#include "variables.h"

#include "process.h"

#include <stdlib.h>

#define BLANKS " \t\r\n"

static int by_name(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

make_variables variables_parse(strings words) {
    make_variables all = {0};
    for (size_t i = 0; i < words.count;) {
        const char *word = words.at[i++], *equals = strchr(word, '=');
        const char *name = equals ? str_slice(word, equals) : word;
        buffer value = {0};
        buf_text(&value, equals ? equals + 1 : "");
        while (i < words.count && *words.at[i] == ' ')
            buf_text(&value, words.at[i++]);
        if (!variable_is_set(&all, name))
            PUSH(all.names, name);
        map_put(&all.values, name, buf_str(&value));
    }
    SORT(all.names, by_name);
    return all;
}

bool variable_is_set(const make_variables *all, const char *name) {
    return map_get(&all->values, name) != NULL;
}

const char *variable_untouched(const make_variables *all, const char *name) {
    const char *value = map_get(&all->values, name);
    return value ? value : "";
}

strings variable_words(const make_variables *all, const char *name) {
    return str_split(variable_untouched(all, name), BLANKS);
}

const char *variable_text(const make_variables *all, const char *name) {
    return str_join(variable_words(all, name), " ");
}

/* The shell may complain before it prints the words, so an empty word marks their start. */
static bool ask_shell(const char *text, strings *out) {
    buffer output = {0};
    const char *script = str_format("printf '%%s\\0' '' %s", str_replace(text, "\n", " "));
    if (!process_run(STRINGS("/bin/sh", "-c", script), &output))
        return FAIL("the shell cannot read it; quote it as you would CFLAGS.\n%s",
                    str_join(str_split(buf_str(&output), "\n"), "\n"));
    for (size_t at = strlen(output.data) + 1; at < output.size; at += strlen(output.data + at) + 1)
        PUSH(*out, output.data + at);
    return true;
}

bool variable_shell_words(const make_variables *all, const char *name, strings *out) {
    static map answered; /* each source with settings of its own asks again */
    const char *text = variable_untouched(all, name);
    if (!strpbrk(text, "\\'\"`$*?[#~()<>|&;")) {
        *out = str_split(text, BLANKS);
        return true;
    }
    strings *words = map_get(&answered, text);
    if (!words) {
        words = NEW(strings);
        if (!ask_shell(text, words))
            return FAIL_IN(name);
        map_put(&answered, text, words);
    }
    *out = *words;
    return true;
}

const char *path_as_make_spells_it(const char *path) {
    const char *home = getenv("HOME");
    if (str_starts(path, "~/") && home)
        path = str_format("%s%s", home, path + 1);
    while (str_starts(path, "./") && path[1 + strspn(path + 1, "/")])
        path += 1 + strspn(path + 1, "/");
    size_t length = strlen(path);
    return length > 1 && path[length - 1] == '/' ? str_slice(path, path + length - 1) : path;
}

strings variable_paths(const make_variables *all, const char *name) {
    strings paths = variable_words(all, name);
    EACH(i, paths)
        paths.at[i] = path_as_make_spells_it(paths.at[i]);
    return paths;
}
