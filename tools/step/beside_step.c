#include "beside_step.h"

#include <stdio.h>

static strings words_of(records recipe) {
    return str_split(record_value(recipe, "beside"), " \t");
}

bool beside_configure(recipe_draft *draft, bool embed) {
    const char *text = recipe_text(draft, "beside"), *name = draft->from->library;
    target_groups groups = {0};
    TRY(groups_parse(str_split(text, " \t"), &groups) || FAIL_IN(str_format("%s.beside", name)));
    recipe_put(draft, "beside", STRINGS(text));
    if (!embed)
        return true;
    const char *folder = recipe_text(draft, "beside_folder");
    recipe_put(draft, "beside_folder", STRINGS(folder));
    recipe_put(draft, "skip", STRINGS(recipe_text(draft, "skip")));
    return *folder != '/' || FAIL("%s.beside_folder is '%s'; give it relative to the library, so "
                                  "that the two can move together",
                                  name, folder);
}

bool beside_compress(records recipe, module *of, compression level) {
    target_groups groups = {0};
    return groups_parse(words_of(recipe), &groups) && groups_compress(groups, of, level);
}

bool beside_write(records recipe, library *lib, const char *folder, const char *list) {
    target_groups groups = {0};
    part_files files = {0};
    strings paths = {0};
    span earlier = {"", 0};
    TRY(groups_parse(words_of(recipe), &groups));
    TRY(*record_value(recipe, "skip") || groups_check(groups, lib) ||
        FAIL_IN(str_format("%s.beside", lib->name)));
    TRY(library_write_parts(lib, groups, &files));
    library_move_beside(lib, groups, record_value(recipe, "beside_folder"));
    EACH(i, files) {
        PUSH(paths, str_format("%s/%s", folder, files.at[i].name));
        TRY(file_update_pieces(paths.at[i], files.at[i].contents));
    }
    TRY(!file_exists(list) || file_read(list, &earlier));
    strings old = str_split(earlier.data, "\n");
    EACH(i, old) {
        const char *path = str_format("%s/%s", folder, path_base(old.at[i]));
        if (!strings_have(paths, path))
            remove(path);
    }
    return (!paths.count && !old.count) || file_update(list, str_span(str_join(paths, "\n")));
}
