#include "finish_ir.h"

#include "clang.h"
#include "toolchain.h"

#include <stdlib.h>

/* For IR that names none. */
#define DEFAULT_TRIPLE "amdgcn-amd-amdhsa"

/* With no Makefile, the environment stands in for its variables. */
static recipe_draft draft_from_environment(void) {
    settings *current = NEW(settings);
    *current = (settings){.library = "pack", .folder = "."};
    strings names = STRINGS("KILN_CLANG", "HIPCC");
    EACH(i, names) {
        const char *value = getenv(names.at[i]);
        strings list = {0};
        PUSH(list, names.at[i]);
        strings_add(&list, process_split(value ? value : ""));
        PUSH(current->lists, list);
    }
    return recipe_begin(current, "");
}

/* clang gives bitcode the triple of its command line, so each is tried, and a change refused. */
static bool disassemble(job *step, span bitcode, span *out) {
    const char *path = file_temporary(step->output, ".bc");
    recipe_draft draft = draft_from_environment();
    TRY(file_write(path, bitcode));
    TRY(clang_configure_any(&draft));
    step->recipe = record_parse(buf_span(&draft.text));
    for (size_t i = 0; i < COUNT_OF(toolchains); i++) {
        const char *triple = toolchains[i]->llvm_triple;
        if (triple && job_produce(step, "clang",
                                  STRINGS(str_format("--target=%s", triple), "-nogpulib",
                                          "-Werror=override-module", "-emit-llvm", "-Xclang",
                                          "-disable-llvm-passes", path),
                                  ".ll", true, out))
            return true;
    }
    return false;
}

/* The processor decides; the rest of a triple is spelled in several ways. */
static bool has_triple(const toolchain *tools, const char *triple) {
    return tools->llvm_triple &&
           strncmp(triple, tools->llvm_triple, strcspn(tools->llvm_triple, "-")) == 0;
}

static bool choose_targets(const ir_module *ir, build_targets offered, build_targets *out) {
    const char *triple = ir->target ? ir->target : DEFAULT_TRIPLE;
    const toolchain *tools = NULL;
    for (size_t i = 0; i < COUNT_OF(toolchains); i++)
        if (has_triple(toolchains[i], triple))
            tools = toolchains[i];
    if (!tools)
        return FAIL("its triple is %s; generate it for amdgcn-amd-amdhsa or nvptx64-nvidia-cuda",
                    triple);
    build_targets named = {0};
    if (ir->cpu)
        TRY(settings_parse_targets(ir->cpu, &named));
    build_targets candidates = ir->cpu ? named : offered;
    EACH(i, candidates)
        if (candidates.at[i].target.vendor == tools->vendor)
            PUSH(*out, candidates.at[i]);
    if (out->count)
        return true;
    if (ir->cpu)
        return FAIL("its \"target-cpu\" is %s, which is no processor of %s", ir->cpu, triple);
    return FAIL("its functions name no \"target-cpu\"; say which with --targets %s",
                tools->example_target);
}

bool finish_ir(const void *context, const char *origin, span bytes, pieces *out) {
    const finish_options *options = context;
    job step = {.output = options->output};
    ir_module ir;
    build_targets targets = {0};
    if (span_starts(bytes, "BC\xc0\xde") && !disassemble(&step, bytes, &bytes))
        return FAIL_IN(origin);
    if (span_starts(bytes, "\xef\xbb\xbf"))
        bytes = (span){bytes.data + 3, bytes.size - 3};
    bytes.data = span_str(bytes);
    TRY(ir_parse(origin, bytes, &ir));
    if (!choose_targets(&ir, options->targets, &targets))
        return FAIL_IN(origin);
    EACH(i, targets) {
        const build_target *target = &targets.at[i];
        recipe_draft draft = draft_from_environment();
        span finished;
        step.source = file_temporary(step.output, ".ll");
        step.target = target->target;
        step.target_name = target->name;
        if (!toolchain_of(step.target.vendor)->finish_llvm(&draft, &step, target, bytes, &finished))
            return FAIL_IN(origin);
        PUSH(*out, finished);
    }
    return true;
}
