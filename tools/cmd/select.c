#include "command.h"

#include "operand.h"
#include "recipe.h"
#include "table.h"

#include <stdio.h>

static bool parse_driver(const char *text, uint32_t *out) {
    enum { FIRST_BRANCH = 100, FIRST_NUMBER = 1000 };
    uint32_t major = recipe_parse_version(text, "") / 1000;
    *out = major >= FIRST_NUMBER ? major : recipe_parse_version(text, "");
    if (major && !text[strspn(text, "0123456789.")] && strlen(text) < 12 &&
        (major < FIRST_BRANCH || major >= FIRST_NUMBER))
        return true;
    return FAIL("--driver takes the CUDA or ROCm version that the driver is for, such as 12.4 "
                "(nvidia-smi shows it), not '%s'",
                text);
}

static bool parse_platform(const arguments *given, kiln_platform *out) {
    const char *device = given->operands.at[1], *driver = option_value(given, "--driver");
    if (!kiln_target_parse(str_lower(device), &out->target) || out->target.ptx ||
        out->target.suffix || strstr(device, "generic"))
        return FAIL("'%s' is no device; name one such as sm_86, gfx90a:sramecc+:xnack- or host",
                    device);
    return !driver || parse_driver(driver, &out->driver);
}

static void print_choices(const report *of, const kiln_platform *platform, bool why) {
    buffer out = {0};
    if (why)
        coverage_explain(&out, of->view, platform, "");
    for (uint32_t m = 0; !why && m < kiln_view_count(of->view, KILN_TABLE_MODULES); m++) {
        uint32_t chosen = kiln_select_module(of->view, m, platform);
        if (chosen != KILN_NONE)
            buf_format(&out, "%s %s\n", of->images.at[chosen].module, of->images.at[chosen].target);
    }
    fputs(buf_str(&out), stdout);
}

static bool run(const arguments *given) {
    const char *path = given->operands.at[0];
    kiln_platform platform = {0};
    reports found = {0};
    strings problems = {0};
    if (!parse_platform(given, &platform))
        return command_misused();
    TRY(operand_report(path, &found));
    EACH(i, found) {
        const report *next = found.at[i];
        /* A program may have kiln's libraries for any device, and nvcc's code for NVIDIA's alone.
         */
        if (next->binary && !found.at[0]->binary && !coverage_has_vendor(next, &platform))
            continue;
        if (next->binary && found.count > 1)
            printf("%s:\n", text_printable(next->name));
        print_choices(next, &platform, option_value(given, "--why"));
        if (!coverage_check(next, &platform))
            PUSH(problems, str_format("%s", fail_message()));
    }
    if (problems.count)
        return FAIL("%s: %s", path, str_join(problems, "\n"));
    return true;
}

static const command_option select_options[] = {
    {.name = "driver",
     .value = "VERSION",
     .help = "the driver's CUDA or ROCm version, such as 12.4 (default: new enough)"},
    {.name = "why",
     .help = "list every image instead, with the reason against each that is not chosen"},
    {0},
};

const command select_command = {
    .name = "select",
    .usage = "FILE DEVICE [--driver VERSION] [--why]",
    .summary = "Show which images the loader would give a device",
    .description = "Prints `<module> <target>` for each module. DEVICE is, for example, sm_86,\n"
                   "gfx90a:sramecc+:xnack- or host. Fails, with the reason, if a kernel that is "
                   "meant for the\n"
                   "device has no image, or if a pack has nothing for it.\n",
    .options = select_options,
    .least_operands = 2,
    .most_operands = 2,
    .run = run,
};
