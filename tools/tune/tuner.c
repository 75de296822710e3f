#include "tuner.h"

#include "protocol.h"
#include "worker.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const tune_request *request;
    tuning file;
    VEC(tuning_section *) active;
    size_t done, total;
} tuner;

static strings command_line(const tuner *state, const char *verb) {
    strings argv = {0};
    strings_add(&argv, STRINGS(state->request->program, TUNE_FLAG, state->request->device, verb));
    return argv;
}

static bool is_answer(strings answer, const char *kind, size_t fields) {
    return answer.count > fields && str_equal(answer.at[0], kind);
}

/* For a program that stopped where no variant is to blame. */
static bool give_up(const tuner *state, worker *child, strings answer, const char *doing) {
    bool interrupted;
    const char *end = worker_finish(child, &interrupted);
    if (is_answer(answer, "error", 1))
        return FAIL("%s, %s: %s", state->request->program, doing, answer.at[1]);
    return FAIL("%s ended while %s (%s); its main must call kiln_tune_main, and --timeout gives it "
                "more time",
                state->request->program, doing, end ? end : "no answer");
}

/* Keeps what still holds of the file's section for this kernel and device. */
static void carry_over(const tuning_section *old, tuning_section *into) {
    size_t dropped = 0;
    EACH(s, old->shapes) {
        tuning_shape kept = {.shape = old->shapes.at[s].shape};
        EACH(i, old->shapes.at[s].results) {
            const tuning_result *result = &old->shapes.at[s].results.at[i];
            const tuning_variant *now = tuning_variant_of(into->variants, result->keys);
            if (now && old->cold == into->cold &&
                str_equal(now->fingerprint,
                          tuning_variant_of(old->variants, result->keys)->fingerprint))
                PUSH(kept.results, *result);
            else
                dropped++;
        }
        PUSH(into->shapes, kept);
    }
    if (dropped)
        printf("%s: %zu results are stale, as the %s changed\n", into->kernel, dropped,
               old->cold == into->cold ? "variants" : "--cold setting");
}

static bool add_shape(tuning_section *section, dimensions shape) {
    EACH(i, section->shapes) {
        if (section->shapes.at[i].shape.count != shape.count)
            return FAIL("kernel '%s' has shapes of %zu dimensions, and %s has %zu; choose a "
                        "--kernel, or start --fresh",
                        section->kernel, section->shapes.at[i].shape.count,
                        tuning_shape_text(shape), shape.count);
        if (memcmp(section->shapes.at[i].shape.at, shape.at, shape.count * sizeof *shape.at) == 0)
            return true;
    }
    PUSH(section->shapes, (tuning_shape){.shape = shape});
    return true;
}

static bool adopt(tuner *state, tuning_section *section) {
    const tune_request *request = state->request;
    const tuning_section *elsewhere = NULL;
    size_t place = state->file.sections.count;
    EACH(i, state->file.sections) {
        const tuning_section *old = state->file.sections.at[i];
        if (!str_equal(old->kernel, section->kernel))
            continue;
        elsewhere = old;
        place = str_equal(old->device, section->device) &&
                        str_equal(old->architecture, section->architecture)
                    ? i
                    : place;
    }
    if (place == state->file.sections.count)
        PUSH(state->file.sections, section);
    else if (!request->fresh)
        carry_over(elsewhere = state->file.sections.at[place], section);
    else
        elsewhere = state->file.sections.at[place];
    state->file.sections.at[place] = section;
    EACH(i, request->shapes)
        TRY(add_shape(section, request->shapes.at[i]));
    for (size_t i = 0; !request->shapes.count && elsewhere && i < elsewhere->shapes.count; i++)
        TRY(add_shape(section, elsewhere->shapes.at[i].shape));
    EACH(i, section->shapes)
        state->total += section->variants.count - section->shapes.at[i].results.count;
    PUSH(state->active, section);
    return section->shapes.count ||
           FAIL("kernel '%s' has no shapes yet; give some with --shape", section->kernel);
}

static bool list_kernels(tuner *state, tuning *out) {
    worker child;
    bool interrupted;
    tuning_section common = {.cold = state->request->cold};
    strings answer;
    TRY(worker_start(command_line(state, "list"), state->request->timeout, &child));
    while ((answer = worker_read(&child)).count && !is_answer(answer, "error", 0)) {
        if (is_answer(answer, "library", 1))
            out->library = answer.at[1];
        if (is_answer(answer, "device", 1)) {
            common.architecture = answer.at[1];
            common.device = answer.count > 2 ? str_join(str_split(answer.at[2], " "), " ") : "";
        }
        if (is_answer(answer, "kernel", 1) && common.device) {
            common.kernel = answer.at[1];
            PUSH(out->sections, NEW(tuning_section));
            *out->sections.at[out->sections.count - 1] = common;
        }
        if (is_answer(answer, "variant", 2) && out->sections.count)
            PUSH(out->sections.at[out->sections.count - 1]->variants,
                 (tuning_variant){answer.at[1], answer.at[2]});
    }
    if (answer.count || child.silent || !out->library || !out->sections.count)
        return give_up(state, &child, answer, "listing its kernels");
    const char *end = worker_finish(&child, &interrupted);
    return !end || FAIL("%s ended while listing its kernels (%s)", state->request->program, end);
}

static bool prepare(tuner *state) {
    const tune_request *request = state->request;
    tuning found = {0};
    strings names = {0};
    span text = {"", 0};
    TRY((!file_exists(request->path) || file_read(request->path, &text)) &&
        tuning_parse(request->path, text, &state->file));
    TRY(list_kernels(state, &found));
    if (*state->file.library && !str_equal(state->file.library, found.library))
        return FAIL("%s is for library '%s', not '%s'; write to another file", request->path,
                    state->file.library, found.library);
    state->file.library = found.library;
    EACH(i, found.sections)
        PUSH(names, found.sections.at[i]->kernel);
    EACH(i, request->kernels)
        if (!strings_have(names, request->kernels.at[i]))
            return FAIL("%s tunes no kernel '%s'; it has %s", request->program,
                        request->kernels.at[i], str_join(names, ", "));
    EACH(i, found.sections)
        if (!request->kernels.count || strings_have(request->kernels, names.at[i]))
            TRY(adopt(state, found.sections.at[i]));
    return file_update(request->path, tuning_write(&state->file));
}

/* A result is saved before it is printed, so an interrupt never loses one that the user saw. */
static bool record(tuner *state, const tuning_section *section, tuning_shape *shape,
                   tuning_result result) {
    PUSH(shape->results, result);
    span text = tuning_write(&state->file);
    bool written = file_write(state->request->path, text);
    mem_free((void *)text.data);
    TRY(written);
    printf("[%zu/%zu] %s %s %s: %s\n", ++state->done, state->total, section->kernel,
           tuning_shape_text(shape->shape), result.keys,
           result.rejection
               ? result.rejection
               : str_format("%.2f us, spread %.1f%%", result.microseconds, result.spread));
    fflush(stdout);
    return true;
}

/* Measures these variants in one process, up to the first that ends it. */
static bool measure_some(tuner *state, const tuning_section *section, tuning_shape *shape,
                         strings wanted) {
    strings argv = command_line(state, "measure"), answer;
    const char *text = tuning_shape_text(shape->shape);
    worker child;
    bool interrupted;
    strings_add(&argv, STRINGS(section->kernel, section->cold ? "cold" : "warm"));
    strings_add(&argv, str_split(text, "x"));
    PUSH(argv, "--");
    strings_add(&argv, wanted);
    TRY(worker_start(argv, state->request->timeout, &child));
    if (!is_answer(answer = worker_read(&child), "ready", 0))
        return give_up(state, &child, answer, str_format("setting up shape %s", text));
    EACH(i, wanted) {
        tuning_result result = {.keys = wanted.at[i]};
        answer = worker_read(&child);
        if (is_answer(answer, "error", 0))
            return give_up(state, &child, answer, str_format("preparing %s", wanted.at[i]));
        if (is_answer(answer, "time", 2)) {
            result.microseconds = strtod(answer.at[1], NULL);
            result.spread = strtod(answer.at[2], NULL);
        } else if (is_answer(answer, "rejected", 1)) {
            result.rejection = answer.at[1];
        } else {
            const char *end = worker_finish(&child, &interrupted);
            result.rejection = is_answer(answer, "lost", 1)
                                   ? answer.at[1]
                                   : str_format("%s: %s", child.silent ? "hung" : "crashed",
                                                end ? end : "it exited");
            return interrupted ? FAIL("interrupted; the same command goes on from here")
                               : record(state, section, shape, result);
        }
        TRY(record(state, section, shape, result));
    }
    worker_finish(&child, &interrupted);
    return true;
}

static bool measure_shape(tuner *state, const tuning_section *section, tuning_shape *shape) {
    while (shape->results.count < section->variants.count) {
        strings wanted = {0};
        EACH(i, section->variants)
            if (!tuning_result_of(shape, section->variants.at[i].keys))
                PUSH(wanted, section->variants.at[i].keys);
        TRY(measure_some(state, section, shape, wanted));
    }
    return true;
}

bool tune(const tune_request *request) {
    tuner state = {.request = request};
    strings hopeless = {0};
    TRY(prepare(&state));
    EACH(k, state.active)
        EACH(s, state.active.at[k]->shapes)
            TRY(measure_shape(&state, state.active.at[k], &state.active.at[k]->shapes.at[s]));
    EACH(k, state.active) {
        EACH(s, state.active.at[k]->shapes) {
            const tuning_shape *shape = &state.active.at[k]->shapes.at[s];
            const char *place =
                str_format("%s %s", state.active.at[k]->kernel, tuning_shape_text(shape->shape));
            if (!shape->results.count ||
                shape->results.at[0].rejection) /* writing has sorted them */
                PUSH(hopeless, place);
            else
                printf("%s: %s wins with %.2f us\n", place, shape->results.at[0].keys,
                       shape->results.at[0].microseconds);
        }
    }
    return !hopeless.count || FAIL("every variant was rejected for %s; %s says why",
                                   str_join(hopeless, ", "), request->path);
}
