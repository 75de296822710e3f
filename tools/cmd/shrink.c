#include "command.h"

#include "object.h"
#include "progress.h"
#include "shrink.h"
#include "table.h"
#include "target_pattern.h"

#include <stdio.h>

static bool parse_options(const arguments *given, shrink_options *out) {
    const char *level = option_value(given, "--compress");
    strings targets = record_values(given->options, "--targets");
    strings groups = record_values(given->options, "--beside");
    *out = (shrink_options){.level = COMPRESS_DEFAULT,
                            .targets = targets_split(str_join(targets, " ")),
                            .eager = option_value(given, "--eager")};
    if (level)
        TRY(compression_parse(level, &out->level));
    if (targets.count && !out->targets.count)
        return FAIL("--targets is empty; leave it out to keep every target");
    EACH(i, out->targets)
        TRY(target_pattern_check(out->targets.at[i]));
    TRY(groups_parse(str_split(str_join(groups, " "), " \t\n;"), &out->beside));
    if (groups.count && !out->beside.count)
        return FAIL("--beside is empty; `--beside all` gives a file for each target");
    return true;
}

static void show_progress(void *context, const char *binary_name, uint64_t done, uint64_t total) {
    progress *meter = context;
    meter->label = binary_name;
    progress_show(meter, done, total);
}

/* pip reads a wheel's tags from its name, so any other name than a wheel's is a folder's. */
static const char *output_path(const char *input, const char *output) {
    bool renames_wheel =
        str_ends(input, ".whl") && !str_ends(output, ".whl") && !file_exists(output);
    if (str_ends(output, "/"))
        return str_format("%s%s", output, path_base(input));
    if (file_is_folder(output) || renames_wheel)
        return str_format("%s/%s", output, path_base(input));
    return output;
}

static const char *describe_code(const shrink_summary *of) {
    return str_format("device code %s in %s", text_size_change(of->code_before, of->code_after),
                      text_count(of->modules, "module"));
}

static bool has_grown(const shrink_result *result) {
    uint64_t before = 0, after = 0;
    EACH(i, result->shrunk) {
        before += result->shrunk.at[i].code_before;
        after += result->shrunk.at[i].code_after;
    }
    return after > before;
}

static void print_result(const shrink_result *result, const char *input, uint64_t input_size,
                         const char *output) {
    EACH(i, result->notes)
        fprintf(stderr, "kiln: %s: %s\n", input, text_printable(result->notes.at[i]));
    if (has_grown(result))
        fprintf(stderr,
                "kiln: %s: its device code has grown; use a stronger --compress, or keep the "
                "original\n",
                input);
    if (result->shrunk.count)
        printf("%s: %s\n", output, text_size_change(input_size, pieces_size(result->contents)));
    else
        printf("%s: %s, unchanged\n", output, text_size(input_size));
    EACH(i, result->shrunk) {
        const shrink_summary *next = &result->shrunk.at[i];
        if (next->name)
            printf("  %s: %s; %s\n", text_printable(next->name),
                   text_size_change(next->before, next->after), describe_code(next));
        else
            printf("  %s\n", describe_code(next));
    }
    EACH(i, result->companions)
        printf("  beside it: %s, %s\n", text_printable(result->companions.at[i].name),
               text_size(pieces_size(result->companions.at[i].contents)));
}

static bool run(const arguments *given) {
    const char *input = given->operands.at[0];
    const char *output = output_path(input, option_value(given, "--output"));
    shrink_options options;
    if (!parse_options(given, &options))
        return command_misused();
    progress meter = {0};
    options.progress = show_progress;
    options.progress_context = &meter;
    span bytes;
    TRY(file_read(input, &bytes));
    TRY(file_refuse_lfs_pointer(input, bytes));
    shrink_result result;
    bool shrunk = shrink_bytes(input, bytes, path_base(output), &options, &result);
    progress_clear(&meter);
    if (!shrunk)
        return FAIL_IN(input);
    TRY(shrink_write(&result, input, output));
    print_result(&result, input, bytes.size, output);
    return true;
}

static const command_option command_options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "OUT",
     .required = true,
     .help = "the file to write, which may be IN, or the folder to write it to"},
    {.name = "compress", .value = "LEVEL", .help = "none, fast, default, smallest or extreme"},
    {.name = "targets",
     .value = "LIST",
     .help = "keep only the images for these GPUs, such as sm_80,sm_90 or '8.6;9.0+PTX'"},
    {.name = "beside",
     .value = "GROUPS",
     .help = "move these targets' images to side files, or to wheels of their own: 'all' gives a "
             "file for each target, and 'ampere=sm_8*' a file for a group"},
    {.name = "eager",
     .help = "decode all device code when the binary is loaded; use this if another library "
             "launches the binary's kernels"},
    {0},
};

const command shrink_command = {
    .name = "shrink",
    .usage = "IN -o OUT [--compress LEVEL] [--targets LIST] [--beside GROUPS]",
    .summary = "Make a CUDA or HIP library, program or wheel smaller, with no change to its source",
    .description =
        "Moves the device code into a compressed pack inside the file. A small shim, written "
        "beside OUT,\n"
        "decodes each module when the program first uses it. Every image is decoded again and "
        "compared\n"
        "before anything is written.\n",
    .notes =
        "A binary with a static CUDA runtime, which is nvcc's default, must first be linked with\n"
        "`pkg-config --libs kiln-shrink`.\n",
    .options = command_options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
