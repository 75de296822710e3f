/* `kiln plan` judges the steps before Make has made <name>.depends. This judges them again after,
 * and touches a stamp on which they all depend if one of them has become out of date. */
#include "command.h"

#include "file.h"
#include "inputs.h"
#include "map.h"
#include "recipe.h"

#include <ftw.h>

enum { MOST_OPEN_FOLDERS = 16 };

static strings found; /* nftw passes its callback no context */

static int collect(const char *path, const struct stat *info, int type, struct FTW *where) {
    (void)info;
    (void)where;
    if (type == FTW_F && (str_ends(path, ".inputs") || str_ends(path, ".recipe")))
        PUSH(found, str_format("%s", path));
    return 0;
}

/* `unchanged` remembers the shared files that were found so. */
static bool has_changed(const char *path, map *unchanged) {
    step_inputs inputs = inputs_read_file(path);
    EACH(i, inputs.all)
        if (inputs.all.at[i].kind == INPUT_UNSETTLED)
            return false; /* the plan knew of it, or no rule has this step any more */
    EACH(i, inputs.all) {
        const step_input *next = &inputs.all.at[i];
        if (!input_looks_unchanged(next))
            return true;
        if (next->kind != INPUT_SHARED || map_count(unchanged, next->path))
            continue;
        if (has_changed(next->path, unchanged))
            return true;
        map_tally(unchanged, next->path);
    }
    return false;
}

/* Make would start this step at every run if the stamp stayed older than a file that it needs. */
static bool is_any_a_file(strings goals) {
    EACH(i, goals)
        if (file_exists(goals.at[i]))
            return true;
    return false;
}

static bool recheck(const arguments *given) {
    const char *stamp = option_value(given, "--output");
    bool changed = !file_exists(stamp) || is_any_a_file(given->operands);
    map unchanged = {0};
    if (!changed)
        nftw(path_folder(stamp), collect, MOST_OPEN_FOLDERS, FTW_PHYS);
    for (size_t i = 0; !changed && i < found.count; i++)
        changed = str_ends(found.at[i], ".recipe") ? recipe_files_changed(found.at[i])
                                                   : has_changed(found.at[i], &unchanged);
    return !changed || file_write(stamp, (span){0});
}

static const command_option recheck_options[] = {
    {.name = "output", .letter = 'o', .value = "STAMP", .required = true, .help = "the stamp"},
    {0},
};

const command recheck_command = {
    .name = "recheck",
    .usage = "-o STAMP -- GOAL...",
    .summary = "Touch a stamp if a library's generated files have changed",
    .description = "The GOALs are those of <name>.depends that Make has just made.\n",
    .options = recheck_options,
    .most_operands = SIZE_MAX,
    .run = recheck,
};
