/* IR to image: plan scratch, export, fingerprint, stamp, assemble. */
#include "step.h"

#include "assertions.h"
#include "image.h"
#include "ir.h"
#include "locate.h"
#include "lower.h"
#include "scratch.h"

#include <stdlib.h>

typedef struct {
    span text;
    kiln_hash hash;
    ir_module module; /* unused for host */
    strings matched;  /* the export patterns that matched here; `embed` checks the whole library */
} rewritten;

static bool rewrite(const job *step, const char *path, rewritten *out) {
    strings globs = record_values(step->recipe, "exports"),
            flags = record_values(step->recipe, "flags");
    TRY(file_read(path, &out->text));
    if (step->target.vendor == KILN_VENDOR_HOST) {
        out->hash = kiln_hash_bytes(out->text.data, out->text.size);
        EACH(i, flags)
            if (str_starts(flags.at[i], "-g")) /* then line numbers are part of the image */
                return true;
        return lower_hash_tokens(step->source, out->text, &out->hash);
    }
    ir_policy policy = {.export_kernels = true};
    EACH(i, globs)
        PUSH(policy.rules, (ir_rule){.action = IR_EXPORT, .glob = globs.at[i]});
    TRY((step->target.vendor == KILN_VENDOR_CUDA ? scratch_plan_ptx : scratch_plan_llvm)(
        path, out->text, step->relocatable, &out->text));
    TRY(ir_parse(path, out->text, &out->module));
    if (step->relocatable) /* with -fuse-cuid=none, every file has the same one */
        PUSH(policy.rules, (ir_rule){.action = IR_HIDE, .glob = "__hip_cuid_*"});
    for (size_t i = 0; step->relocatable && i < out->module.symbols.count; i++)
        if (!out->module.symbols.at[i].defined)
            out->module.symbols.at[i].fixed = "the linker finds its definition";
    out->text = ir_rewrite(&out->module, &policy);
    out->hash = kiln_hash_bytes(out->text.data, out->text.size);
    EACH(i, policy.rules)
        if (policy.rules.at[i].matched)
            PUSH(out->matched, policy.rules.at[i].glob);
    return ir_parse(path, out->text, &out->module);
}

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
static bool assemble_object(const job *step, const rewritten *ir, buffer *out) {
    const toolchain *tools = toolchain_of(step->target.vendor);
    const char *path = str_format("%s.%s", step->output, tools->ir_extension);
    const char *least =
        "struct kiln_host_global { const void *address; decltype(sizeof 0) size; };\n";
    span object;
    if (step->target.vendor == KILN_VENDOR_HIP)
        least = "target triple = \"amdgcn-amd-amdhsa\"\n";
    if (step->target.vendor == KILN_VENDOR_CUDA)
        least = str_format(".version %u.%u\n.target %s\n.address_size 64\n",
                           ir->module.version / 10, ir->module.version % 10, ir->module.target);
    TRY(file_write(path, ir->text) && tools->assemble(step, path, &object));
    step_add_part(out, object);
    step_add_part(out, str_span(least));
    return true;
}

/* AIR is neither rewritten nor stamped, and linking it takes no time worth saving. */
static bool assemble_air(const job *step, const char *ir_path) {
    span bytes;
    buffer images = {0};
    TRY(metal_toolchain.assemble(step, ir_path, &bytes));
    step_add_part(&images, bytes);
    return step_finish(step->output, buf_span(&images), (kiln_hash){{0}}, str_span(""));
}

static bool assemble(const job *step, const char *ir_path) {
    if (step->target.vendor == KILN_VENDOR_METAL)
        return assemble_air(step, ir_path);
    rewritten ir = {0};
    TRY(rewrite(step, ir_path, &ir));
    TRY(assertions_check_ir(step->recipe, &ir.module, &ir.matched));
    /* Another copy of the assembler may call itself the same, so it runs again. */
    kiln_hash key = step_hash(fingerprint_of(step, ir.hash), step->recipe,
                              STRINGS("program", "kiln", "split", "werror"));
    buffer notes = {0}, images = {0};
    span bytes;
    record_write(&notes, "matched", ir.matched);
    record_write(&notes, "fingerprint", STRINGS(kiln_hash_hex(fingerprint_of(step, ir.hash)).text));
    if (step_is_done(step->output, key, &bytes))
        return step_finish(step->output, bytes, key, buf_span(&notes));

    if (step->relocatable)
        return assemble_object(step, &ir, &images) &&
               step_finish(step->output, buf_span(&images), key, buf_span(&notes));

    ir_parts parts = {&ir.text, 1};
    if (step->target.vendor == KILN_VENDOR_CUDA && !step->variant.count)
        parts = ptx_split(&ir.module, strtoul(record_value(step->recipe, "split"), NULL, 10));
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
    job front;
    if (!strstr(why, "failed with exit status") || leader.count != 2 ||
        (compiled &&
         !step_open(given, str_format("%s/%s/front.recipe", targets, leader.at[1]), &front)))
        return FAIL("%s", why);
    return FAIL("%s%s", why, locate_errors(step, compiled ? &front : NULL));
}

static bool run(const arguments *given) {
    job step;
    TRY(step_open(given, option_value(given, "--recipe"), &step));
    return assemble(&step, given->operands.at[0]) || step_blame(&step) || add_places(given, &step);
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
