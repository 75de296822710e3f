#include "staleness.h"

#include "recipe.h"

static const char fresh[] = "fresh", stale[] = "stale";

bool recipe_is_stale(staleness *known, const source_group *group, const char *path) {
    const char *verdict = map_get(&known->recipes, path);
    if (!verdict) {
        verdict = recipe_staleness(&group->parsed, path) ? stale : fresh;
        map_put(&known->recipes, path, verdict);
    }
    return verdict == stale;
}

/* Remembers the first way in which a path was found unchanged, which is nearly always the only. */
static bool looks_unchanged(staleness *known, const step_input *input) {
    const step_input *seen = map_get(&known->inputs, input->path);
    if (seen && seen->kind == input->kind && str_equal(seen->status, input->status))
        return true;
    if (!input_looks_unchanged(input))
        return false;
    map_put(&known->inputs, input->path, input);
    return true;
}

static bool shared_looks_unchanged(staleness *known, const char *path) {
    const char *verdict = map_get(&known->shared, path);
    if (!verdict) {
        step_inputs shared = inputs_read_file(path);
        verdict = shared.digest ? fresh : stale;
        for (size_t i = 0; verdict == fresh && i < shared.all.count; i++)
            verdict = looks_unchanged(known, &shared.all.at[i]) ? fresh : stale;
        map_put(&known->shared, path, verdict);
    }
    return verdict == fresh;
}

static bool follows(const step_input *input, const planned_step *before) {
    return !before->stale && str_equal(input->path, before->output) &&
           str_equal(input->hash, before->inputs.digest);
}

static bool is_current(staleness *known, const planned_step *step, const step_inputs *inputs) {
    size_t before = 0;
    EACH(i, inputs->all) {
        const step_input *next = &inputs->all.at[i];
        if (next->kind == INPUT_STEP)
            TRY(before < step->after.count && follows(next, step->after.at[before++]));
        else if (next->kind == INPUT_SHARED)
            TRY(shared_looks_unchanged(known, next->path));
        else if (next->kind != INPUT_PRESENT || step->kind != STEP_ASSEMBLE)
            TRY(looks_unchanged(known, next));
    }
    return before == step->after.count;
}

/* An image's notes matter only to a step that reads the image, so an idle make does not look. */
static bool has_lost_its_notes(const planned_step *image) {
    EACH(i, image->inputs.all) {
        const step_input *next = &image->inputs.all.at[i];
        if (next->kind == INPUT_PRESENT && !input_looks_unchanged(next))
            return true;
    }
    return false;
}

void staleness_judge(staleness *known, planned_steps steps) {
    EACH(s, steps) {
        planned_step *step = steps.at[s];
        step->inputs = inputs_read_file(inputs_path(step->output));
        step->stale = !step->inputs.digest || recipe_is_stale(known, step->group, step->recipe) ||
                      !is_current(known, step, &step->inputs);
        for (size_t i = 0; step->stale && i < step->after.count; i++) {
            planned_step *before = step->after.at[i];
            if (before->kind == STEP_ASSEMBLE && has_lost_its_notes(before))
                before->stale = true;
        }
    }
}
