#include "search_path.h"

#include "compiler_options.h"

/* The command, made to preprocess nothing and to print its search path. Its forced headers go
 * to the recipe instead, since they are looked for in the current folder first. */
static strings asking(recipe_draft *draft, strings command) {
    compiler_options options = {0};
    strings argv = {0}, files = {0};
    compiler_options_parse(SYNTAX_GCC, command, &options, &files);
    EACH(i, options) {
        const compiler_option *option = &options.at[i];
        bool reads_header = span_in(str_span(option->name), " -include -imacros ");
        bool chooses_output = option->role == ROLE_OUTPUT && !str_equal(option->name, "-x");
        if (reads_header)
            recipe_put(draft, "forced-headers", STRINGS(option->value));
        else if (!chooses_output)
            strings_add(&argv, option->words);
    }
    strings_add(&argv, STRINGS("-E", "-v", "/dev/null", "-o", "/dev/null"));
    return argv;
}

/* gcc and clang print the same words around the list. */
void toolchain_record_search_path(recipe_draft *draft, strings command) {
    static const char missing[] = "ignoring nonexistent directory \"";
    buffer output = {0};
    process_run_with(&(process_request){
        .argv = asking(draft, command),
        .output = &output,
        .unset = STRINGS("LANG", "LANGUAGE", "LC_ALL", "LC_MESSAGES"),
    });
    strings lines = str_split(buf_str(&output), "\r\n"), folders = {0};
    bool in_list = false;
    EACH(i, lines) {
        const char *line = lines.at[i], *folder = NULL;
        if (str_starts(line, missing)) {
            folder = str_slice(line + strlen(missing), line + strlen(line) - 1);
            recipe_put(draft, "search-unplaced", STRINGS(folder));
        } else if (str_starts(line, "#include ")) {
            in_list = true;
        } else if (in_list && *line == ' ') {
            folder = line + 1;
        } else {
            in_list = false;
        }
        if (folder && !strings_have(folders, folder))
            PUSH(folders, folder);
    }
    recipe_put(draft, "search", folders);
}
