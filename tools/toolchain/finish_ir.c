#include "finish_ir.h"

#include "hip/hip_find.h"
#include "ir.h"
#include "scratch.h"

#include <stdlib.h>

#define NVIDIA_TRIPLE "--target=nvptx64-nvidia-cuda"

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

/* Records the newest clang as the command "clang". Any that has the AMD back end knows gfx900. */
static bool find_clang(job *step) {
    recipe_draft draft = draft_from_environment();
    const char *clang = hip_find_back_end(&draft, &(build_target){.target.processor = "gfx900"});
    if (!clang)
        return FAIL("LLVM IR needs clang 15 or later, and there is none; install clang-19 and "
                    "lld-19, or set KILN_CLANG");
    recipe_put(&draft, "clang", STRINGS(clang, "-Wno-unused-command-line-argument", "-S"));
    step->recipe = record_parse(buf_span(&draft.text));
    return true;
}

/* clang gives bitcode the triple of its command line, so each is tried, and a change refused. */
static bool disassemble(job *step, span bitcode, span *out) {
    const char *path = file_temporary(step->output, ".bc");
    strings triples = STRINGS(NVIDIA_TRIPLE, "--target=amdgcn-amd-amdhsa");
    TRY(file_write(path, bitcode) && find_clang(step));
    EACH(i, triples)
        if (job_produce(step, "clang",
                        STRINGS(triples.at[i], "-nogpulib", "-Werror=override-module", "-emit-llvm",
                                "-Xclang", "-disable-llvm-passes", path),
                        ".ll", true, out))
            return true;
    return false;
}

static bool choose_targets(const ir_module *ir, build_targets offered, build_targets *out) {
    bool nvidia = ir->target && str_starts(ir->target, "nvptx64");
    if (ir->target && !nvidia && !str_starts(ir->target, "amdgcn"))
        return FAIL("its triple is %s; generate it for amdgcn-amd-amdhsa or "
                    "nvptx64-nvidia-cuda",
                    ir->target);
    if (ir->cpu)
        return settings_parse_targets(ir->cpu, out);
    EACH(i, offered)
        if (offered.at[i].target.vendor == (nvidia ? KILN_VENDOR_CUDA : KILN_VENDOR_HIP))
            PUSH(*out, offered.at[i]);
    return out->count || FAIL("its functions name no \"target-cpu\"; say which with --targets %s",
                              nvidia ? "compute_80" : "gfx942");
}

static bool assemble(job *step, const build_target *target, span ir, span *out) {
    step->source = file_temporary(step->output, ".ll");
    TRY(target->target.vendor != KILN_VENDOR_HIP ||
        scratch_plan_llvm(step->source, (span){span_str(ir), ir.size}, false, &ir));
    TRY(file_write(step->source, ir));
    step->target = target->target;
    step->target_name = target->name;
    if (target->target.vendor == KILN_VENDOR_CUDA) {
        step->target.ptx = false;
        const char *processor = str_format("-march=%s", kiln_target_name(&step->target).text);
        return find_clang(step) &&
               job_produce(step, "clang",
                           STRINGS(NVIDIA_TRIPLE, processor, "-O3", "-Wno-override-module",
                                   "-Wno-unknown-cuda-version", step->source),
                           ".ptx", false, out);
    }
    recipe_draft draft = draft_from_environment();
    TRY(hip_toolchain.configure_assemble(&draft, target));
    step->recipe = record_parse(buf_span(&draft.text));
    return hip_toolchain.assemble(step, step->source, out);
}

bool finish_ir(const void *context, const char *origin, span bytes, pieces *out) {
    const finish_options *options = context;
    job step = {.output = options->output};
    ir_module ir;
    build_targets targets = {0};
    if (span_starts(bytes, "BC\xc0\xde"))
        TRY(disassemble(&step, bytes, &bytes) || FAIL_IN(origin));
    if (span_starts(bytes, "\xef\xbb\xbf"))
        bytes = (span){bytes.data + 3, bytes.size - 3};
    TRY(ir_parse(origin, (span){span_str(bytes), bytes.size}, &ir));
    TRY(choose_targets(&ir, options->targets, &targets) || FAIL_IN(origin));
    EACH(i, targets) {
        span finished;
        TRY(assemble(&step, &targets.at[i], bytes, &finished) || FAIL_IN(origin));
        PUSH(*out, finished);
    }
    return true;
}
