#include "command.h"

#include "compress.h"
#include "finish_ir.h"
#include "import.h"
#include "object.h"
#include "progress.h"
#include "table.h"

#include <stdio.h>
#include <sys/stat.h>

static const char *default_name(const char *output) {
    const char *base = path_base(output), *stem = str_slice(base, base + strcspn(base, "."));
    return library_check_name(stem) ? stem : str_format("pack_%.58s", name_identifier(stem));
}

static uint64_t input_size(strings paths) {
    uint64_t total = 0;
    EACH(i, paths) {
        struct stat info;
        if (stat(paths.at[i], &info) == 0)
            total += (uint64_t)info.st_size;
    }
    return total;
}

static bool run(const arguments *given) {
    const char *output = option_value(given, "--output"), *name = option_value(given, "--name");
    const char *abi = option_value(given, "--abi"), *method = option_value(given, "--compress");
    library lib = {.name = name ? name : default_name(output), .abi = abi ? abi : ""};
    compression level = COMPRESS_DEFAULT;
    finish_options options = {.output = output};
    if ((method && !compression_parse(method, &level)) || !library_check_name(lib.name) ||
        !settings_parse_targets(str_join(record_values(given->options, "--targets"), " "),
                                &options.targets))
        return command_misused();
    imported found = {0};
    EACH(i, given->operands)
        TRY(import_file(given->operands.at[i], &(ir_finisher){finish_ir, &options}, &found));
    EACH(i, found)
        PUSH(lib.modules, found.at[i]);
    TRY(library_name_modules(&lib));
    TRY(library_resolve(&lib));
    progress meter = {.label = path_base(output)};
    bool compressed = library_compress(
        &lib,
        &(compress_options){.level = level, .progress = progress_show, .progress_context = &meter});
    progress_clear(&meter);
    TRY(compressed);
    pieces pack;
    TRY(library_write_pack(&lib, &pack));
    TRY(file_write_pieces(output, pack));
    if (progress_is_watched())
        fprintf(stderr, "%s: %s\n", output,
                text_size_change(input_size(given->operands), pieces_size(pack)));
    return true;
}

static const command_option pack_options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "OUT.kiln",
     .required = true,
     .help = "the pack to write"},
    {.name = "name",
     .value = "NAME",
     .help = "the library's name (default: OUT's, up to the first dot)"},
    {.name = "abi", .value = "TAG", .help = "an ABI tag, which is part of the interface"},
    {.name = "compress", .value = "LEVEL", .help = "none, fast, default, smallest or extreme"},
    {.name = "targets",
     .value = "LIST",
     .help = "what to assemble LLVM IR for, where it names no processor"},
    {0},
};

const command pack_command = {
    .name = "pack",
    .usage = "-o OUT.kiln INPUT...",
    .summary = "Make a pack from finished images",
    .description = "An INPUT is a cubin, an AMD code object, PTX, LLVM IR or bitcode, a fatbin, an "
                   "offload bundle,\n"
                   "or a .o, .a or .so with CUDA or HIP code in it. Targets and kernels come from "
                   "its contents,\n"
                   "and its module from its file name up to the first dot.\n",
    .options = pack_options,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = run,
};
