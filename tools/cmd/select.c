#include "command.h"

#include "recipe.h"
#include "report.h"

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

static bool run(const arguments *given) {
    kiln_platform platform = {0};
    packs found = {0};
    strings problems = {0};
    TRY(parse_platform(given, &platform) || command_misused());
    TRY(packs_read(given->operands.at[0], &found));
    EACH(p, found) {
        kiln_view *view = found.at[p];
        buffer why = {0};
        if (option_value(given, "--why"))
            coverage_explain(&why, view, &platform, "");
        fputs(buf_str(&why), stdout);
        for (uint32_t m = 0; !why.size && m < kiln_view_count(view, KILN_TABLE_MODULES); m++) {
            uint32_t chosen = kiln_select_module(view, m, &platform);
            if (chosen != KILN_NONE)
                printf("%s %s\n", kiln_view_string(view, kiln_view_module(view, m)->name),
                       kiln_view_string(view, kiln_view_image(view, chosen)->target));
        }
        if (kiln_select_all(view, &platform) != KILN_OK)
            PUSH(problems, str_format("%s", kiln_last_error()));
    }
    return !problems.count || FAIL("%s: %s", given->operands.at[0], str_join(problems, "\n"));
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
