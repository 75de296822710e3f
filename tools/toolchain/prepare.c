#include "prepare.h"

static void leave_linking_to_the_linker(ir_module *module, ir_policy *policy) {
    /* With -fuse-cuid=none, every file has the same one. */
    PUSH(policy->rules, (ir_rule){.action = IR_HIDE, .glob = "__hip_cuid_*"});
    EACH(i, module->symbols)
        if (!module->symbols.at[i].defined)
            module->symbols.at[i].fixed = "the linker finds its definition";
}

bool prepare_ir(const job *step, const char *ir_path, scratch_planner *plan, prepared_ir *out) {
    strings globs = record_values(step->recipe, "exports");
    ir_policy policy = {.export_kernels = true};
    EACH(i, globs)
        PUSH(policy.rules, (ir_rule){.action = IR_EXPORT, .glob = globs.at[i]});
    TRY(file_read(ir_path, &out->text));
    TRY(plan(ir_path, out->text, step->relocatable, &out->text));
    TRY(ir_parse(ir_path, out->text, &out->module));
    if (step->relocatable)
        leave_linking_to_the_linker(&out->module, &policy);
    out->text = ir_rewrite(&out->module, &policy);
    out->hash = kiln_hash_bytes(out->text.data, out->text.size);
    EACH(i, policy.rules)
        if (policy.rules.at[i].matched)
            PUSH(out->matched, policy.rules.at[i].glob);
    return ir_parse(ir_path, out->text, &out->module);
}

bool prepare_stamp(const job *step, span ir, kiln_hash fingerprint, span *out) {
    ir_module module;
    TRY(ir_parse(step->source, ir, &module));
    *out = ir_stamp(&module, fingerprint);
    return true;
}
