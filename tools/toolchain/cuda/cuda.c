/* NVIDIA: nvcc to PTX, ptxas to a cubin. */
#include "toolchain.h"

#include "clang.h"
#include "cuda_errors.h"
#include "cuda_find.h"
#include "cuda_front.h"
#include "image.h"
#include "scratch.h"

static bool import(const job *step, span *out) {
    ir_module ptx;
    kiln_target written = {0};
    const char *why = NULL;
    TRY(ir_read_source(step->source, out) && ir_parse(step->source, *out, &ptx));
    if (ptx.language != LANGUAGE_PTX || !ptx.target || !kiln_target_parse(ptx.target, &written))
        return FAIL("it is not PTX with a .target directive");
    written.ptx = true;
    if (!kiln_target_rank(&written, &step->target, &why))
        return FAIL(
            "its .target is %s (%s); remove the target, or generate the PTX for the oldest one",
            ptx.target, why);
    /* ptxas refuses any byte outside ASCII, even in a comment or a byte order mark. */
    char *ascii = span_str(*out);
    for (size_t i = 0; i < out->size; i++)
        ascii[i] = (char)(ascii[i] & 0x80 ? ' ' : ascii[i]);
    out->data = ascii;
    return true;
}

static bool assemble(const job *step, const char *ir_path, span *out) {
    return step->target.ptx ? file_read(ir_path, out)
                            : job_produce(step, "assemble", STRINGS(ir_path), ".cubin", false, out);
}

static bool link_objects(const job *step, strings inputs, span *out) {
    return job_produce(step, "device-link", inputs, ".cubin", false, out);
}

static bool prepare(const job *step, const char *ir_path, prepared_ir *out) {
    return prepare_ir(step, ir_path, scratch_plan_ptx, out);
}

static const char *empty_ir(const prepared_ir *beside) {
    return str_format(".version %u.%u\n.target %s\n.address_size 64\n", beside->module.version / 10,
                      beside->module.version % 10, beside->module.target);
}

/* nvlink reads cubins, fatbins and host objects, and says so itself if a file is none of them. */
static bool takes_library(span bytes) {
    return !image_is_llvm(bytes);
}

/* sm_NN and compute_NN have one front-end command, so they always share it. `family` and `all` give
 * a plain cubin the PTX of an older plain target, in its major version or in any. */
static bool can_lead(const kiln_target *leader, const kiln_target *follower, share_level share) {
    if (leader->suffix != follower->suffix)
        return false;
    if (leader->number == follower->number)
        return true;
    if (follower->suffix || follower->ptx || leader->number > follower->number)
        return false;
    return share == SHARE_ALL ||
           (share == SHARE_FAMILY && leader->number / 10 == follower->number / 10);
}

static strings editor_command(records recipe, const char *source) {
    (void)source;
    return record_values(recipe, "compile");
}

/* NVIDIA's own tools take no LLVM IR of this kind, so clang makes the PTX. */
static bool finish_llvm(recipe_draft *draft, job *step, const build_target *target, span ir,
                        span *out) {
    kiln_target processor = target->target;
    processor.ptx = false;
    TRY(clang_configure_any(draft));
    step->recipe = record_parse(buf_span(&draft->text));
    TRY(file_write(step->source, ir));
    return job_produce(step, "clang",
                       STRINGS("--target=nvptx64-nvidia-cuda",
                               str_format("-march=%s", kiln_target_name(&processor).text), "-O3",
                               "-Wno-override-module", "-Wno-unknown-cuda-version", step->source),
                       ".ptx", false, out);
}

const toolchain cuda_toolchain = {
    .vendor = KILN_VENDOR_CUDA,
    .sources = " cu ",
    .ir_sources = " ptx ",
    .environment = " CUDA_HOME CUDA_PATH NVCC_CCBIN NVCC_PREPEND_FLAGS NVCC_APPEND_FLAGS ",
    .example_target = "compute_80",
    .ir_extension = "ptx",
    .object_extension = ".cubin",
    .configure_front = cuda_configure_front,
    .configure_assemble = cuda_configure_assemble,
    .list_architectures = cuda_list_architectures,
    .can_lead = can_lead,
    .compile = cuda_compile,
    .import = import,
    .declare = cuda_declare,
    .prepare = prepare,
    .stamp = prepare_stamp,
    .split = ptx_split,
    .assemble = assemble,
    .locate_errors = cuda_locate_errors,
    .link = link_objects,
    .empty_ir = empty_ir,
    .takes_library = takes_library,
    .editor_command = editor_command,
    .editor_order = 2,
    .llvm_triple = "nvptx64-nvidia-cuda",
    .finish_llvm = finish_llvm,
};
