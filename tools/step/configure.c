/* Finds the tools for one kind of step and writes its recipe, when `kiln plan` has found it stale.
 */
#include "command.h"

#include "assertions.h"
#include "beside_step.h"
#include "group_settings.h"
#include "library.h"
#include "platform_find.h"
#include "setting_table.h"
#include "toolchain.h"
#include "triton/triton.h"

#include <stdio.h>

/* Records every setting that the table gives this step. A switch is written as "1" or "". */
static void record_settings(recipe_draft *draft, step_kind kind) {
    for (size_t i = 0; i < setting_count; i++) {
        const setting *next = &setting_table[i];
        if (!(next->steps & 1U << kind))
            continue;
        const char *value = recipe_text(draft, setting_key(next));
        if (next->kind == SETTING_SWITCH)
            recipe_put(draft, next->name, STRINGS(settings_is_on(value) ? "1" : ""));
    }
}

/* These settings decide whether a module is limited to some of the library's targets. */
static bool configure_module(recipe_draft *draft) {
    record_settings(draft, STEP_MODULE);
    recipe_setting(draft, "only");
    return true;
}

static bool configure_link(recipe_draft *draft) {
    recipe_put(draft, "libraries", str_split(recipe_text(draft, "device_libs"), " \t"));
    return true;
}

static bool configure_embed(recipe_draft *draft) {
    strings config = {0};
    if (!settings_parse_config(recipe_text(draft, "config"), &config))
        return FAIL_IN(str_format("%s.config", draft->from->library));
    const char *level_name = recipe_text(draft, "compress");
    compression level;
    if (*level_name && !compression_parse(level_name, &level))
        return FAIL_IN(str_format("%s.compress", draft->from->library));
    record_settings(draft, STEP_EMBED);
    const link_platform *linked;
    TRY(platform_find(draft, &linked));
    recipe_put(draft, "platform", STRINGS(linked->name));
    recipe_put(draft, "library", STRINGS(draft->from->library));
    recipe_put(draft, "config", config);
    recipe_put(draft, "tuning", str_split(recipe_text(draft, "tuning"), " \t"));
    recipe_put(draft, "untuned", str_split(recipe_text(draft, "untuned"), " \t"));
    recipe_put(draft, "abi", STRINGS(recipe_text(draft, "abi")));
    recipe_put(draft, "exports", str_split(recipe_text(draft, "exports"), " \t"));
    return assertions_configure_library(draft);
}

static bool configure_target(recipe_draft *draft, const build_target *target, const char *step) {
    const toolchain *tools = toolchain_of(target->target.vendor);
    recipe_put(draft, "target", STRINGS(target->name));
    if (str_equal(step, "triton.recipe"))
        return triton_configure(draft, target);
    if (toolchain_is_relocatable(draft))
        recipe_put(draft, "relocatable", STRINGS("1"));
    if (str_equal(step, "front.recipe"))
        return tools->configure_front(draft, target);
    const char *split = recipe_text(draft, "split");
    recipe_put(draft, "split", STRINGS(*split ? split : "16"));
    recipe_put(draft, "leader",
               STRINGS(str_format("the front end of %s", target->name), target->leader));
    recipe_put(draft, "abi", STRINGS(recipe_text(draft, "abi")));
    recipe_put(draft, "exports", str_split(recipe_text(draft, "exports"), " \t"));
    return assertions_configure_ir(draft) && tools->configure_assemble(draft, target);
}

static bool fill(recipe_draft *draft) {
    const char *step = path_base(draft->path), *folder = path_base(path_folder(draft->path));
    if (str_equal(step, "module.recipe"))
        return configure_module(draft);
    if (str_equal(step, "link.recipe"))
        return configure_link(draft);
    if (str_equal(step, "embed.recipe"))
        return configure_embed(draft) && beside_configure(draft, true);
    EACH(i, draft->from->targets) {
        if (!str_equal(draft->from->targets.at[i].folder, folder))
            continue;
        if (!configure_target(draft, &draft->from->targets.at[i], step))
            return FAIL_IN(str_format("library '%s'", draft->from->library));
        return true;
    }
    return FAIL("%s is the recipe of none of the library's targets", draft->path);
}

/* Make also comes here after <name>.depends has been made, which seldom changes a recipe. */
static bool configure(const arguments *given) {
    settings current;
    const char *path = option_value(given, "--output");
    TRY(settings_parse(given->operands, &current));
    const char *why =
        option_value(given, "--always") ? "make was given -B" : recipe_staleness(&current, path);
    if (!why)
        return file_set_time(path, NULL);
    if (option_value(given, "--why"))
        printf("  RECIPE    %s, because %s\n", path, why);
    recipe_draft draft = recipe_begin(&current, path);
    TRY(fill(&draft));
    return file_write(path, buf_span(&draft.text));
}

static const command_option configure_options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "RECIPE",
     .required = true,
     .help = "the recipe to write"},
    {.name = "why", .help = "print what changed since the recipe was last written"},
    {.name = "always", .help = "write it even if nothing changed"},
    {0},
};

const command configure_command = {
    .name = "configure",
    .usage = "-o RECIPE [--why] -- SETTINGS...",
    .summary = "Find the tools for one kind of step, and write its recipe",
    .description =
        "SETTINGS are lists of the form `:name: value...`, as `kiln plan` writes them.\n",
    .options = configure_options,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = configure,
};
