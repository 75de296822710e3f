/* IR to image: plan scratch, export, fingerprint, stamp, assemble. */
#include "step.h"

#include "assertions.h"
#include "image.h"

#include <stdlib.h>

static kiln_hash fingerprint_of(const job *step, kiln_hash ir) {
    bool own_back_end = step_has_ir_source(step) && *record_value(step->recipe, "identity-ir");
    return step_hash(ir, step->recipe,
                     STRINGS("target", own_back_end ? "identity-ir" : "identity", "flags", "abi"));
}

static bool assemble_part(const job *step, span text, kiln_hash hash, buffer *out) {
    kiln_hash fingerprint = fingerprint_of(step, hash);
    span bytes;
    return step_stamp_and_assemble(step, text, fingerprint, &bytes) &&
           step_add_image(step, bytes, fingerprint, out);
}

/* `kiln link` adds the one stamp, in an object of its own. */
static bool assemble_object(const job *step, const prepared_ir *ir, buffer *out) {
    const toolchain *tools = toolchain_of(step->target.vendor);
    const char *path = str_format("%s.%s", step->output, tools->ir_extension);
    span object;
    TRY(file_write(path, ir->text) && tools->assemble(step, path, &object));
    step_add_blob(out, object);
    step_add_blob(out, str_span(tools->empty_ir(ir)));
    return true;
}

/* IR that is not stamped has no fingerprint by which the work could be skipped. */
static bool assemble_unstamped(const job *step, const char *ir_path) {
    span bytes;
    buffer images = {0};
    TRY(toolchain_of(step->target.vendor)->assemble(step, ir_path, &bytes));
    step_add_blob(&images, bytes);
    return step_finish(step->output, buf_span(&images), (kiln_hash){{0}}, str_span(""));
}

static bool assemble(const job *step, const char *ir_path) {
    const toolchain *tools = toolchain_of(step->target.vendor);
    if (!tools->prepare)
        return assemble_unstamped(step, ir_path);
    prepared_ir ir = {0};
    TRY(tools->prepare(step, ir_path, &ir));
    TRY(assertions_check_ir(step->recipe, &ir.module, &ir.matched));
    /* Another copy of the assembler may call itself the same, so it runs again. */
    kiln_hash key = step_hash(fingerprint_of(step, ir.hash), step->recipe,
                              STRINGS("program", "file", "kiln", "split", "werror", "relocatable"));
    buffer notes = {0}, images = {0};
    span bytes;
    record_write(&notes, "matched", ir.matched);
    record_write(&notes, "fingerprint", STRINGS(kiln_hash_hex(fingerprint_of(step, ir.hash)).text));
    if (step_is_done(step->output, key, &bytes))
        return step_finish(step->output, bytes, key, buf_span(&notes));

    if (step->relocatable)
        return assemble_object(step, &ir, &images) &&
               step_finish(step->output, buf_span(&images), key, buf_span(&notes));

    ir_parts parts = {.at = &ir.text, .count = 1};
    if (tools->split && !step->variant.count)
        parts = tools->split(&ir.module, strtoul(record_value(step->recipe, "split"), NULL, 10));
    EACH(i, parts)
        TRY(assemble_part(step, parts.at[i],
                          parts.count == 1 ? ir.hash
                                           : kiln_hash_bytes(parts.at[i].data, parts.at[i].size),
                          &images));
    return step_finish(step->output, buf_span(&images), key, buf_span(&notes));
}

/* Adds to an assembler's failure where in the user's files its errors are. */
static bool add_places(const arguments *given, const job *step) {
    const char *why = span_str(str_span(fail_message()));
    const char *targets = path_folder(path_folder(option_value(given, "--recipe")));
    strings leader = record_values(step->recipe, "leader");
    bool compiled = !step_has_ir_source(step);
    const toolchain *tools = toolchain_of(step->target.vendor);
    job front;
    if (!job_tool_failed() || !tools->locate_errors || leader.count != 2)
        return false;
    const char *recipe = str_format("%s/%s/front.recipe", targets, leader.at[1]);
    if (compiled && !step_open(given, recipe, &front))
        return FAIL("%s", why);
    strings places = tools->locate_errors(step, compiled ? &front : NULL);
    return FAIL("%s%s%s", why, places.count ? "\n" : "", str_join(places, "\n"));
}

static bool make_image(const arguments *given) {
    job step;
    TRY(step_open(given, option_value(given, "--recipe"), &step));
    if (assemble(&step, given->operands.at[0]))
        return true;
    step_blame(&step);
    return add_places(given, &step);
}

static bool run(const arguments *given) {
    return track_step(STEP_ASSEMBLE, given, make_image);
}

static const command_option assemble_options[] = {
    STEP_OPTIONS,
    {0},
};

const command assemble_command = {
    .name = "assemble",
    .usage = STEP_USAGE " IR",
    .summary = "Rewrite and stamp IR, and assemble it unless it is unchanged",
    .options = assemble_options,
    .least_operands = 1,
    .most_operands = 1,
    .run = run,
};
