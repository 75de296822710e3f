#include "command.h"

#include "join.h"

static bool run(const arguments *given) {
    const char *method = option_value(given, "--compress");
    library lib = {0};
    compression level;
    pieces pack;
    if (method && !compression_parse(method, &level))
        return command_misused();
    EACH(i, given->operands) {
        kiln_view *view;
        TRY(packs_read_one(given->operands.at[i], option_value(given, "--library"), &view));
        TRY(library_join_pack(&lib, view, given->operands.at[i]));
        packs_note_missing(view);
    }
    if (!method)
        level = library_joined_compression(&lib);
    TRY(library_finish_join(&lib, (target_groups){0}, level));
    TRY(library_write_pack(&lib, &pack));
    return file_write_pieces(option_value(given, "--output"), pack);
}

static const command_option merge_options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "OUT.kiln",
     .required = true,
     .help = "the pack to write"},
    {.name = "library", .value = "NAME", .help = "which pack, where a FILE holds several"},
    {.name = "compress",
     .value = "LEVEL",
     .help = "none, fast, default, smallest or extreme (default: the strongest among the FILEs)"},
    {0},
};

const command merge_command = {
    .name = "merge",
    .usage = "-o OUT.kiln FILE...",
    .summary = "Join packs of one library for different targets",
    .description =
        "The packs come from `kiln split`, or from builds of the same kernels. They must have the\n"
        "same interface, which the result keeps. The result also holds the images from the\n"
        "installed side files of every FILE.\n",
    .options = merge_options,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
