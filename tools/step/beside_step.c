#include "beside_step.h"

#include <stdio.h>

bool beside_configure(recipe_draft *draft, bool embed) {
    const char *text = recipe_text(draft, "beside"), *name = draft->from->library;
    target_groups groups = {0};
    TRY(groups_parse(str_split(text, " \t"), &groups) || FAIL_IN(str_format("%s.beside", name)));
    recipe_put(draft, "beside", STRINGS(text));
    if (!embed)
        return true;
    const char *folder = recipe_text(draft, "beside_folder");
    recipe_put(draft, "beside_folder", STRINGS(folder));
    recipe_put(draft, "compress", STRINGS(recipe_text(draft, "compress")));
    recipe_put(draft, "skip", STRINGS(recipe_text(draft, "skip")));
    return *folder != '/' || FAIL("%s.beside_folder is '%s'; give it relative to the library, so "
                                  "that the two can move together",
                                  name, folder);
}

bool beside_groups(records recipe, target_groups *out) {
    return groups_parse(str_split(record_value(recipe, "beside"), " \t"), out);
}

bool beside_earlier_files(const char *folder, const char *list, strings *out) {
    span text = {"", 0};
    if (file_exists(list))
        TRY(file_read(list, &text));
    strings paths = str_split(text.data, "\n");
    EACH(i, paths)
        PUSH(*out, str_format("%s/%s", folder, path_base(paths.at[i])));
    return true;
}

bool beside_write(records recipe, library *lib, const char *folder, const char *list) {
    target_groups groups = {0};
    part_files files = {0};
    strings paths = {0}, old = {0};
    TRY(beside_groups(recipe, &groups));
    TRY(*record_value(recipe, "skip") || groups_check(groups, lib) ||
        FAIL_IN(str_format("%s.beside", lib->name)));
    TRY(library_write_parts(lib, groups, &files));
    library_move_beside(lib, groups, record_value(recipe, "beside_folder"));
    EACH(i, files) {
        PUSH(paths, str_format("%s/%s", folder, files.at[i].name));
        TRY(file_update_pieces(paths.at[i], files.at[i].contents));
    }
    TRY(beside_earlier_files(folder, list, &old));
    EACH(i, old)
        if (!strings_have(paths, old.at[i]))
            remove(old.at[i]);
    return (!paths.count && !old.count) || file_update(list, str_span(str_join(paths, "\n")));
}
