/* NVIDIA: nvcc to PTX, ptxas to a cubin. */
#include "cuda_find.h"

#include "declared.h"

#include <stdio.h>

static const char *quick_types_path(const char *ir_path) {
    return str_format("%s.types", ir_path);
}

/* ccache takes `-ptx` only along with `-c`, with which sccache would write a host object instead.
 */
static bool run_front_end(const job *step, strings arguments, bool quiet, span *out) {
    strings all = {0};
    if (job_is_behind(step, "ccache") &&
        !strings_have(record_values(step->recipe, "compile"), "rtc"))
        PUSH(all, "-c");
    strings_add(&all, arguments);
    return job_produce(step, "compile", all, ".ptx", quiet, out);
}

static bool compile(const job *step, const char *depfile, span *out) {
    strings arguments = {0};
    const char *lowered = file_temporary(step->output, ".gpu");
    PUSH(arguments, step->source);
    /* nvcc's own -MD preprocesses a second time, for the host, which adds half to a small file. The
     * lowered C is for types/lowered.c; cicc writes it only along with two other files. A compiler
     * cache would keep neither side effect, so it gets the plain command. */
    bool direct = !step->launcher.count && *record_value(step->recipe, "direct");
    strings_add(&arguments, direct ? STRINGS("-Xcompiler", str_format("-MD,-MF,%s", depfile))
                                   : STRINGS("-MD", "-MF", depfile));
    if (direct && step->types_follow)
        strings_add(
            &arguments,
            STRINGS("-Xcicc",
                    str_format("--gen_device_file_name,%s,--gen_c_file_name,%s,--stub_file_name,%s",
                               lowered, file_temporary(step->output, ".c"),
                               file_temporary(step->output, ".c"))));
    span text;
    ir_module ptx;
    signatures simple = {0};
    remove(quick_types_path(step->output));
    TRY(run_front_end(step, arguments, false, &text) &&
        ptx_stabilize(step->source, text, true, out));
    if (file_read(lowered, &text) && ir_parse(step->source, *out, &ptx) &&
        signatures_of_lowered_c(text, &ptx, &simple))
        return file_write(quick_types_path(step->output), signatures_write(simple));
    return true;
}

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

static bool declare(const job *step, const char *ir_path, signatures *out) {
    if (file_exists(quick_types_path(ir_path)))
        return signatures_read(quick_types_path(ir_path), out);
    span text;
    ir_module ptx;
    type_reader reader = {0};
    /* Some inline assembly compiles only with the optimizer, which debugging alone turns off. The
     * flag is spelled out because ccache takes -G to have a value. */
    TRY(run_front_end(step, STRINGS("--device-debug", step->source), true, &text) ||
        run_front_end(step, STRINGS("--device-debug", "-dopt=on", step->source), true, &text));
    TRY(ptx_stabilize(step->source, text, false, &text));
    TRY(ir_parse(step->source, text, &ptx) && dwarf_from_ptx(&ptx, &reader.debug));
    type_reader_index(&reader);
    signatures_of_ir(&ptx, &reader, NULL, out);
    return true;
}

static bool link_objects(const job *step, strings inputs, span *out) {
    return job_produce(step, "device-link", inputs, ".cubin", false, out);
}

const toolchain cuda_toolchain = {
    "ptx",   cuda_configure_front, cuda_configure_assemble, compile, import, assemble,
    declare, link_objects};
