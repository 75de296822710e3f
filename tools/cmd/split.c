#include "command.h"

#include "join.h"

#include <stdio.h>

static bool cut(const arguments *given, kiln_view *view, target_groups groups, part_files *out) {
    const char *method = option_value(given, "--compress");
    library lib = {0};
    compression level;
    TRY(library_join_pack(&lib, view, given->operands.at[0]));
    if (!method)
        level = library_joined_compression(&lib);
    else if (!compression_parse(method, &level))
        return command_misused();
    TRY(groups_check((target_groups){groups.at, groups.count - 1}, &lib));
    TRY(library_finish_join(&lib, groups, level));
    return library_write_parts(&lib, groups, out);
}

static bool run(const arguments *given) {
    const char *path = given->operands.at[0];
    target_groups groups = {0};
    part_files files = {0};
    kiln_view *view;
    if (!groups_parse((strings){given->operands.at + 1, given->operands.count - 1}, &groups))
        return command_misused();
    TRY(groups_parse(STRINGS("all"), &groups));
    TRY(packs_read_one(path, option_value(given, "--library"), &view));
    TRY(cut(given, view, groups, &files));
    packs_note_missing(view);
    EACH(i, files) {
        const char *output = str_format("%s/%s", option_value(given, "--output"), files.at[i].name);
        TRY(file_write_pieces(output, files.at[i].contents));
        puts(output);
    }
    return true;
}

static const command_option split_options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "DIR",
     .required = true,
     .help = "the folder to write to"},
    {.name = "library", .value = "NAME", .help = "which pack, where FILE holds several"},
    {.name = "compress",
     .value = "LEVEL",
     .help = "none, fast, default, smallest or extreme (default: FILE's level)"},
    {0},
};

const command split_command = {
    .name = "split",
    .usage = "FILE -o DIR [NAME=PATTERN,...]...",
    .summary = "Cut a pack into smaller packs, one for each target or group of targets",
    .description =
        "Writes DIR/<library>.<target>.kiln, or DIR/<library>.NAME.kiln for the targets that\n"
        "match a group such as 'ampere=sm_8*'. Every new pack keeps the interface, so the\n"
        "library's header fits it.\n",
    .options = split_options,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
