/* `plan` runs while Make reads kiln.mk, and says which recipes are stale. `configure` rewrites one.
 * Keeping them apart is what lets `make -n` write nothing, and `make clean` need no toolchain. */
#include "command.h"

#include "assertions.h"
#include "beside_step.h"
#include "library.h"
#include "platform_find.h"
#include "toolchain.h"
#include "triton/triton.h"
#include "variants.h"

#include <stdio.h>

static const char *const target_steps[] = {"front", "assemble", "triton"};
static const char *const library_steps[] = {"module", "link", "embed"};

static void report_if_stale(const settings *current, const char *name) {
    const char *path = str_format("%s/%s.recipe", current->folder, name);
    if (recipe_staleness(current, path))
        printf("stale:%s\n", path);
}

/* One word: "<kind>:<label>", then "|from-<leader>:<target>" for each target that it is built for.
 */
static void print_variant(const settings *current, const char *kind, const build_variant *of) {
    bool limited = current->limited;
    printf("%s:%s", kind, of ? variant_label(of->pairs) : "");
    EACH(i, current->targets) {
        const build_target *target = &current->targets.at[i];
        if (!of || of->built_for[i])
            printf("|from-%s:%s", target->leader, target->folder);
        limited = limited || (of && !of->built_for[i]);
    }
    puts(limited ? "|limited" : "");
}

/* A bad setting is left for `configure` to report, when the library is really wanted. */
static bool plan(const arguments *given) {
    settings current;
    build_variants variants;
    if (!settings_parse(given->operands, &current) || !variants_parse(&current, &variants)) {
        puts("invalid");
        return true;
    }
    EACH(i, current.targets) {
        const build_target *target = &current.targets.at[i];
        printf("%s:%s\n", kiln_vendor_name(target->target.vendor), target->folder);
        for (size_t s = 0; s < COUNT_OF(target_steps); s++)
            report_if_stale(&current, str_format("%s/%s", target->folder, target_steps[s]));
    }
    for (size_t s = 0; s < COUNT_OF(library_steps); s++)
        report_if_stale(&current, library_steps[s]);
    EACH(i, current.skipped)
        printf("skipped:%s\n", current.skipped.at[i]);
    EACH(i, current.unlinked)
        printf("unlinked:%s\n", current.unlinked.at[i]);
    print_variant(&current, "plain", NULL);
    EACH(i, variants)
        print_variant(&current, "variant", &variants.at[i]);
    puts("planned");
    return true;
}

static bool configure_module(recipe_draft *draft) {
    const char *method = recipe_text(draft, "compress");
    compression level;
    /* Which images a module has is not among its prerequisites once a target is gone. */
    recipe_setting(draft, "targets");
    recipe_setting(draft, "skip");
    recipe_setting(draft, "only");
    recipe_setting(draft, "linked");
    recipe_setting(draft, "variants");
    recipe_setting(draft, "variants_exclude");
    recipe_put(draft, "compress", STRINGS(*method ? method : "default"));
    return !*method || compression_parse(method, &level) ||
           FAIL_IN(str_format("%s.compress", draft->from->library));
}

/* Nor is a source or library that is gone among a link's prerequisites. */
static bool configure_link(recipe_draft *draft) {
    recipe_setting(draft, "linked");
    recipe_put(draft, "libraries", str_split(recipe_text(draft, "device_libs"), " \t"));
    return true;
}

static bool configure_embed(recipe_draft *draft) {
    strings config = {0};
    if (!settings_parse_config(recipe_text(draft, "config"), &config))
        return FAIL_IN(str_format("%s.config", draft->from->library));
    const link_platform *linked;
    TRY(platform_find(draft, &linked));
    recipe_put(draft, "platform", STRINGS(linked->name));
    recipe_put(draft, "library", STRINGS(draft->from->library));
    recipe_put(draft, "config", config);
    recipe_put(draft, "tuning", str_split(recipe_text(draft, "tuning"), " \t"));
    recipe_put(draft, "untuned", str_split(recipe_text(draft, "untuned"), " \t"));
    recipe_put(draft, "prune", STRINGS(settings_is_on(recipe_text(draft, "prune")) ? "1" : ""));
    toolchain_note_werror(draft);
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
    if (split[strspn(split, "0123456789")] || strlen(split) > 6)
        return FAIL("%s.split is '%s'; give the kernels in a part, or 0 for whole modules",
                    draft->from->library, split);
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
        return configure_module(draft) && beside_configure(draft, false);
    if (str_equal(step, "link.recipe"))
        return configure_link(draft);
    if (str_equal(step, "embed.recipe"))
        return configure_embed(draft) && beside_configure(draft, true);
    EACH(i, draft->from->targets)
        if (str_equal(draft->from->targets.at[i].folder, folder))
            return configure_target(draft, &draft->from->targets.at[i], step) ||
                   FAIL_IN(str_format("library '%s'", draft->from->library));
    return FAIL("%s is the recipe of none of the library's targets", draft->path);
}

static bool configure(const arguments *given) {
    settings current;
    build_variants variants;
    TRY(settings_parse(given->operands, &current) && variants_parse(&current, &variants));
    recipe_draft draft = recipe_begin(&current, option_value(given, "--output"));
    const char *why = option_value(given, "--why") ? recipe_staleness(&current, draft.path) : NULL;
    if (why)
        printf("  RECIPE    %s, because %s\n", draft.path, why);
    return fill(&draft) && file_write(draft.path, buf_span(&draft.text));
}

const command plan_command = {
    .name = "plan",
    .usage = "-- SETTINGS...",
    .summary = "List a library's targets, and its recipes that are out of date",
    .description = "SETTINGS are its Make variables, as `:name: value...`. Writes no file.\n",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = plan,
};

static const command_option configure_options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "RECIPE",
     .required = true,
     .help = "the recipe to write"},
    {.name = "why", .help = "print what changed since the recipe was last written"},
    {0},
};

const command configure_command = {
    .name = "configure",
    .usage = "-o RECIPE [--why] -- SETTINGS...",
    .summary = "Find the tools for one kind of step, and write its recipe",
    .options = configure_options,
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .run = configure,
};
