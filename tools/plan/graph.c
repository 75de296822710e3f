#include "graph.h"

#include "toolchain.h"

/* One way of building a group's sources: one of its variants, or none. */
typedef struct {
    const source_group *group;
    const build_variant *variant;
    const char *label;
} pass;

typedef struct {
    library_graph *out;
    planned_steps modules;
    map objects; /* what relocatable sources made, by target folder (or "types") and label */
    map built;   /* sources */
} builder;

static pass pass_of(const source_group *group, const build_variant *variant) {
    return (pass){
        .group = group, .variant = variant, .label = variant ? variant_label(variant->pairs) : ""};
}

static bool builds_target(const pass *current, size_t index) {
    return !current->variant || current->variant->built_for[index];
}

static bool is_limited(const pass *current) {
    EACH(i, current->group->parsed.targets)
        if (!builds_target(current, i))
            return true;
    return current->group->parsed.limited;
}

static const char *recipe_for(const pass *current, const char *target, const char *name) {
    return str_join(
        STRINGS(current->group->parsed.folder, "/", target, *target ? "/" : "", name, ".recipe"),
        "");
}

/* The step's output is <group's folder>/<subfolder>/<source><label>.<extension>. */
static planned_step *add_step(builder *state, const pass *current, planned_step step,
                              const char *subfolder, const char *extension) {
    planned_step *added = NEW(planned_step);
    *added = step;
    added->group = current->group;
    added->variant = current->label;
    added->output = str_join(STRINGS(current->group->parsed.folder, "/", subfolder, "/",
                                     source_place(step.source), current->label, ".", extension),
                             "");
    PUSH(state->out->steps, added);
    return added;
}

static void add_module(builder *state, const pass *current, const char *source,
                       planned_steps after) {
    planned_step step = {.kind = STEP_MODULE,
                         .source = source,
                         .recipe = recipe_for(current, "", "module"),
                         .after = after,
                         .limited = after.count && is_limited(current)};
    planned_step *added = add_step(state, current, step, "modules", "kiln");
    PUSH(state->modules, added);
    map_tally(&state->built, source);
}

static void append(planned_steps *list, planned_steps more) {
    EACH(i, more)
        PUSH(*list, more.at[i]);
}

static planned_steps *objects_for(builder *state, const char *target, const char *label) {
    const char *key = str_format("%s %s", target, label);
    if (!map_get(&state->objects, key))
        map_put(&state->objects, key, NEW(planned_steps));
    return map_get(&state->objects, key);
}

/* Adds a step that reads `front`'s IR. */
static planned_step *add_reader(builder *state, const pass *current, planned_step *front,
                                step_kind kind, const char *target) {
    bool types = kind == STEP_TYPES;
    planned_step step = {.kind = kind,
                         .source = front->source,
                         .recipe = types ? front->recipe : recipe_for(current, target, "assemble")};
    PUSH(step.after, front);
    planned_step *added = add_step(state, current, step, target, types ? "types" : "image");
    if (current->group->relocatable) {
        planned_steps *objects = objects_for(state, types ? "types" : target, current->label);
        PUSH(*objects, added);
    }
    return added;
}

static strings followers_of(const pass *current, const build_target *leader) {
    build_targets targets = current->group->parsed.targets;
    strings folders = {0};
    EACH(i, targets)
        if (builds_target(current, i) && str_equal(targets.at[i].leader, leader->folder))
            PUSH(folders, targets.at[i].folder);
    return folders;
}

/* A leader's front-end run serves its followers. `kiln module` can learn further targets' types
 * from a source but not from a linked image, so only the first leader has a types step unless the
 * source is relocatable. */
static void add_vendor(builder *state, const pass *current, const char *source,
                       const toolchain *tools, planned_steps *results) {
    span extension = str_span(path_extension(source));
    bool compiled = span_in(extension, tools->sources);
    if (!compiled && !span_in(extension, tools->ir_sources))
        return;
    build_targets targets = current->group->parsed.targets;
    planned_steps types = {0};
    EACH(i, targets) {
        const build_target *leader = &targets.at[i];
        if (toolchain_of(leader->target.vendor) != tools)
            continue;
        strings followers = followers_of(current, leader);
        if (!followers.count)
            continue;
        planned_step step = {
            .kind = STEP_FRONT,
            .source = source,
            .recipe = recipe_for(current, leader->folder, compiled ? "front" : "assemble"),
            .types_follow = !types.count || current->group->relocatable};
        planned_step *front = add_step(state, current, step, leader->folder, tools->ir_extension);
        EACH(f, followers)
            PUSH(*results, add_reader(state, current, front, STEP_ASSEMBLE, followers.at[f]));
        if (front->types_follow)
            PUSH(types, add_reader(state, current, front, STEP_TYPES, leader->folder));
    }
    append(results, types);
}

/* Triton makes finished images, for real GPUs only. */
static void add_triton(builder *state, const pass *current, const char *source,
                       planned_steps *results) {
    build_targets targets = current->group->parsed.targets;
    EACH(i, targets) {
        const char *folder = targets.at[i].folder;
        bool gpu = str_starts(folder, "sm_") || str_starts(folder, "gfx");
        if (!gpu || strstr(folder, "generic") || !builds_target(current, i))
            continue;
        planned_step step = {
            .kind = STEP_FRONT, .source = source, .recipe = recipe_for(current, folder, "triton")};
        PUSH(*results, add_step(state, current, step, folder, "triton"));
    }
}

static void add_source(builder *state, const pass *current, const char *source, source_kind kind) {
    planned_steps results = {0};
    if (kind == SOURCE_TRITON)
        add_triton(state, current, source, &results);
    for (size_t i = 0; i < COUNT_OF(toolchains); i++)
        add_vendor(state, current, source, toolchains[i], &results);
    if (!results.count && kind != SOURCE_FINISHED)
        return;
    if (current->group->relocatable)
        map_tally(&state->built, source);
    else
        add_module(state, current, source, results);
}

/* Only what goes through a preprocessor, or Triton, has variants. */
static void add_pass(builder *state, pass current) {
    EACH(i, current.group->sources) {
        const char *source = current.group->sources.at[i];
        source_kind kind = source_kind_of(source);
        bool varies =
            current.group->variants.count && (kind == SOURCE_COMPILED || kind == SOURCE_TRITON);
        if (varies == (current.variant != NULL))
            add_source(state, &current, source, kind);
    }
}

/* A source that is IR has no variants, and is linked into each. */
static planned_steps linked_objects(builder *state, const pass *current, const char *target) {
    planned_steps all = {0};
    append(&all, *objects_for(state, target, current->label));
    if (current->variant)
        append(&all, *objects_for(state, target, ""));
    return all;
}

static void add_links(builder *state, pass current) {
    const char *source = state->out->sources.relocatable.at[0];
    build_targets targets = current.group->parsed.targets;
    planned_steps results = {0};
    EACH(i, targets) {
        const char *folder = targets.at[i].folder;
        planned_step step = {.kind = STEP_LINK,
                             .source = source,
                             .recipe = recipe_for(&current, folder, "assemble"),
                             .after = linked_objects(state, &current, folder)};
        if (step.after.count && builds_target(&current, i))
            PUSH(results, add_step(state, &current, step, folder, "linked.image"));
    }
    if (results.count) {
        append(&results, linked_objects(state, &current, "types"));
        add_module(state, &current, source, results);
    }
}

static void add_embed(builder *state) {
    const sorted_sources *sources = &state->out->sources;
    planned_step *embed = NEW(planned_step);
    *embed = (planned_step){.kind = STEP_EMBED,
                            .group = sources->groups.at[0],
                            .output = str_format("%s/embed.stamp", sources->folder),
                            .recipe = str_format("%s/embed.recipe", sources->folder),
                            .variant = "",
                            .after = state->modules};
    PUSH(state->out->steps, embed);
}

strings graph_libraries(const make_variables *all) {
    strings listed = variable_words(all, "KILN_LIBS"), unique = {0};
    EACH(i, listed)
        if (!strings_have(unique, listed.at[i]))
            PUSH(unique, listed.at[i]);
    return unique;
}

const char *graph_path(const make_variables *all, const char *below) {
    const char *build = variable_text(all, "KILN_BUILD");
    return path_as_make_spells_it(
        str_format("%s/%s", *build ? path_as_make_spells_it(build) : "build", below));
}

bool graph_step_is_for_editors(const planned_step *step) {
    return step->kind == STEP_FRONT && str_ends(step->recipe, "/front.recipe");
}

bool graph_build(const make_variables *all, const char *library, library_graph *out) {
    *out = (library_graph){0};
    TRY(sources_sort(all, library, graph_path(all, str_format("kiln/%s", library)), &out->sources));
    builder state = {.out = out};
    EACH(g, out->sources.groups) {
        const source_group *group = out->sources.groups.at[g];
        add_pass(&state, pass_of(group, NULL));
        EACH(i, group->variants)
            add_pass(&state, pass_of(group, &group->variants.at[i]));
        EACH(i, group->sources)
            if (!map_count(&state.built, group->sources.at[i]))
                PUSH(out->unbuilt, group->sources.at[i]);
    }
    const source_group *linking = out->sources.linking;
    if (linking && !linking->variants.count)
        add_links(&state, pass_of(linking, NULL));
    for (size_t i = 0; linking && i < linking->variants.count; i++)
        add_links(&state, pass_of(linking, &linking->variants.at[i]));
    if (!state.modules.count)
        return FAIL("no source of library '%s' can be built for its targets; check %s.targets",
                    library, library);
    add_embed(&state);
    return true;
}

strings graph_outputs(const char *folder, const char *library, bool linkable) {
    strings paths = {0};
    strings endings = str_split(linkable ? ".h .hpp .kiln _ffi.h _ffi.c" : ".h .hpp .kiln", " ");
    PUSH(paths, str_format("%s/lib%s.a", folder, library));
    EACH(i, endings)
        PUSH(paths, str_format("%s/%s%s", folder, library, endings.at[i]));
    return paths;
}
