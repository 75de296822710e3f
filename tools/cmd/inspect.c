#include "command.h"

#include "operand.h"

#include <stdio.h>

static bool keep_matching(reports found, strings globs) {
    size_t total = 0;
    EACH(p, found) {
        report_symbols kept = {0};
        EACH(k, found.at[p]->kernels) {
            report_symbol *kernel = found.at[p]->kernels.at[k];
            bool wanted = false;
            EACH(g, globs)
                wanted = wanted || str_equal(globs.at[g], kernel->name) ||
                         name_matches(globs.at[g], kernel->sites.at[0]->symbol, &kernel->spelled);
            if (wanted)
                PUSH(kept, kernel);
        }
        found.at[p]->kernels = kept;
        total += kept.count;
    }
    if (!total)
        return FAIL("no kernel matches '%s'; `kiln inspect --brief` lists them",
                    str_join(globs, "' or '"));
    return true;
}

static report_detail detail_of(const arguments *given) {
    if (option_value(given, "--brief"))
        return DETAIL_NAMES;
    if (option_value(given, "--all"))
        return DETAIL_ALL;
    return option_value(given, "--kernel") ? DETAIL_KERNELS : DETAIL_FITTING;
}

static bool run(const arguments *given) {
    const char *path = given->operands.at[0], *output = option_value(given, "--output");
    bool json = option_value(given, "--json"), html = option_value(given, "--html"),
         brief = option_value(given, "--brief");
    strings globs = record_values(given->options, "--kernel");
    if (json + html + brief > 1) {
        fail_set("give one of --json, --html and --brief");
        return command_misused();
    }
    reports found = {0};
    TRY(operand_report(path, &found));
    if (globs.count && !keep_matching(found, globs))
        return FAIL_IN(path);
    for (size_t i = 0; !brief && i < found.count; i++)
        report_measure(found.at[i]);
    buffer out = {0};
    if (json)
        report_as_json(&out, found);
    else if (html)
        report_as_html(&out, found, path_base(path));
    else
        report_as_text(&out, found, detail_of(given));
    if (output)
        return file_write(output, buf_span(&out));
    fputs(buf_str(&out), stdout);
    return true;
}

static const command_option inspect_options[] = {
    {.name = "json", .help = "print {\"packs\": [...]} for other programs"},
    {.name = "html",
     .help = "print one self-contained page, with a size treemap and the coverage grid"},
    {.name = "brief", .help = "leave out the kernels' figures, which need every image decoded"},
    {.name = "all", .help = "list every kernel and image, even where there are more than 200"},
    {.name = "kernel", .value = "GLOB", .help = "list only the kernels that match"},
    {.name = "output", .letter = 'o', .value = "OUT", .help = "write to this file"},
    {0},
};

const command inspect_command = {
    .name = "inspect",
    .usage = "[--json | --html | --brief] [--all] [--kernel GLOB]... [-o OUT] FILE",
    .summary =
        "Show a file's kernels, what they use, what takes the space, and which GPUs are covered",
    .description =
        "FILE is a pack, a wheel, a fatbin, or an object, archive, shared library or program. It "
        "may\n"
        "hold kiln's packs, or CUDA or HIP device code, shrunk or not.\n"
        "Spills, stack, shared memory and sizes are in bytes; \"-\" means that the image does not "
        "tell.\n",
    .options = inspect_options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
