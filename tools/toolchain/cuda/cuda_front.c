#include "cuda_front.h"

#include "declared.h"
#include "kernel_bodies.h"
#include "names.h"

#include <stdio.h>

/* With less PTX than this, a run with debug information costs little more than the parsing. */
enum { LEAST_PTX_WORTH_EMPTYING = 64 << 10 };

/* Whether nvcc itself is run, in a release whose undocumented options are known. */
static bool is_direct(const job *step) {
    return !step->launcher.count && *record_value(step->recipe, "direct");
}

static const char *quick_types_path(const char *ir_path) {
    return str_format("%s.types", ir_path);
}

/* ccache takes `-ptx` only along with `-c`, with which sccache would write a host object instead.
 */
static bool run_front_end(const job *step, strings arguments, bool quiet, span *out) {
    strings all = {0};
    if (job_is_behind(step, "ccache") && *record_value(step->recipe, "cacheable"))
        PUSH(all, "-c");
    strings_add(&all, arguments);
    return job_produce(step, "compile", all, ".ptx", quiet, out);
}

bool cuda_compile(const job *step, const char *depfile, span *out) {
    strings arguments = {0};
    const char *lowered = file_temporary(step->output, ".gpu");
    PUSH(arguments, step->source);
    /* nvcc's own -MD preprocesses a second time, for the host, which adds half to a small file. The
     * lowered C is for types/lowered.c; cicc writes it only along with two other files. A compiler
     * cache would keep neither side effect, so it gets the plain command. */
    bool direct = is_direct(step);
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

static bool read_debug_ptx(const job *step, span text, signatures *out) {
    ir_module ptx;
    type_reader reader = {0};
    TRY(ptx_stabilize(step->source, text, false, &text));
    TRY(ir_parse(step->source, text, &ptx));
    TRY(dwarf_from_ptx(&ptx, &reader.debug));
    type_reader_index(&reader);
    signatures_of_ir(&ptx, &reader, NULL, out);
    return true;
}

/* The job with the command "phase": the front end's, with this phase and no language. */
static job with_phase(const job *step, const char *phase) {
    strings line = record_values(step->recipe, "compile"), changed = {0};
    job copy = *step;
    PUSH(changed, "phase");
    EACH(i, line) {
        if (str_equal(line.at[i], "-x"))
            i++;
        else
            PUSH(changed, str_equal(line.at[i], "-ptx") ? phase : line.at[i]);
    }
    copy.recipe = (records){0};
    EACH(i, step->recipe)
        PUSH(copy.recipe, step->recipe.at[i]);
    PUSH(copy.recipe, changed);
    return copy;
}

static bool declares_every_kernel(signatures found, const ir_module *ptx) {
    map keys = {0};
    EACH(i, found)
        if (found.at[i]->from_source) /* nvcc leaves a large, unused parameter out of DWARF */
            map_tally(&keys, found.at[i]->key);
    EACH(i, ptx->symbols) {
        const ir_symbol *symbol = &ptx->symbols.at[i];
        if (symbol->kind == IR_KERNEL && symbol->defined &&
            !map_count(&keys, name_of_symbol(symbol->name).signature))
            return false;
    }
    return true;
}

/* Compiles the source with empty kernels; nvcc takes a .cup file as preprocessed. False where that
 * does not tell all: a kernel's body can instantiate another kernel, or a type that it points to.
 */
static bool declare_without_bodies(const job *step, const char *ir_path, signatures *out) {
    job preprocess = with_phase(step, "-E"), compile = with_phase(step, "-ptx");
    span text;
    ir_module ptx;
    signatures found = {0};
    TRY(file_read(ir_path, &text));
    if (!is_direct(step) || text.size < LEAST_PTX_WORTH_EMPTYING)
        return false;
    TRY(ir_parse(step->source, text, &ptx));
    TRY(job_produce(&preprocess, "phase", STRINGS("-x", "cu", step->source), ".ii", true, &text));
    TRY(kernel_bodies_remove(step->source, text, &text));
    const char *emptied = file_temporary(step->output, ".cup");
    TRY(file_write(emptied, text));
    TRY(job_produce(&compile, "phase", STRINGS("--device-debug", "-w", emptied), ".ptx", true,
                    &text));
    TRY(read_debug_ptx(step, text, &found));
    if (!declares_every_kernel(found, &ptx) || signatures_have_incomplete_type(found))
        return false;
    EACH(i, found)
        PUSH(*out, found.at[i]);
    return true;
}

bool cuda_declare(const job *step, const char *ir_path, signatures *out) {
    if (file_exists(quick_types_path(ir_path)))
        return signatures_read(quick_types_path(ir_path), out);
    if (declare_without_bodies(step, ir_path, out))
        return true;
    /* Some inline assembly compiles only with the optimizer, which debugging alone turns off. The
     * flag is spelled out because ccache takes -G to have a value. */
    span text;
    if (!run_front_end(step, STRINGS("--device-debug", step->source), true, &text))
        TRY(run_front_end(step, STRINGS("--device-debug", "-dopt=on", step->source), true, &text));
    return read_debug_ptx(step, text, out);
}
