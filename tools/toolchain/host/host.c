/* The CPU. The "IR" is the preprocessed source, lowered to plain C++, with an entry point added for
 * each kernel. Only a compiler knows which templates became kernels, so the front end compiles once
 * to find out. The image is a shared object that includes the executor. */
#include "toolchain.h"

#include "declared.h"
#include "hip/hip_find.h"
#include "host_constructors.h"
#include "host_entries.h"
#include "lower.h"
#include "platform_find.h"
#include "portable/portable.h"

static bool find_compiler(recipe_draft *draft, const build_target *target, strings *out,
                          const char **out_version, const char **out_executor) {
    const char *tool;
    strings candidates;
    TRY(platform_find_host(draft, &candidates, out_executor));
    if (recipe_command(draft, "CXX", candidates, out, &tool) &&
        recipe_version(draft, *out, true, out_version))
        return true;
    return FAIL("host needs a C++ compiler: %s.\nInstall g++ 11 or later, or set CXX.\n%s",
                fail_message(), toolchain_skip_hint(target));
}

/* Kernels pun types and narrow values freely, and nvcc lets them. */
static strings code_flags(recipe_draft *draft) {
    strings flags = {0};
    strings_add(&flags, STRINGS("-std=gnu++17", "-O2", "-fPIC", "-fvisibility=hidden",
                                "-fno-strict-aliasing", "-ffunction-sections", "-fdata-sections",
                                "-Wno-attributes", "-Wno-narrowing", "-Wno-psabi"));
    strings_add(&flags, toolchain_code_flags(draft, "host_flags"));
    return flags;
}

static bool configure_front(recipe_draft *draft, const build_target *target) {
    strings compiler, preprocess = {0};
    const char *version, *executor;
    TRY(find_compiler(draft, target, &compiler, &version, &executor));
    strings_add(&preprocess, compiler);
    strings_add(&preprocess, STRINGS("-E", "-x", "c++", "-std=gnu++17"));
    TRY(portable_add_flags(draft, &portable_host, &preprocess));
    const char *hip_headers = hip_find_headers(draft);
    if (hip_headers) {
        strings_add(&preprocess, STRINGS("-idirafter", hip_headers, "-DKILN_HIP_HEADERS"));
        recipe_put(draft, "vendor-headers", STRINGS(str_format("%s/hip", hip_headers)));
    }
    bool clang = strstr(version, "clang");
    recipe_put(draft, "constinit",
               STRINGS(clang ? "__attribute__((require_constant_initialization))" : "__constinit"));
    TRY(toolchain_add_flags(draft, "host_flags", &preprocess));
    recipe_put(draft, "preprocess", preprocess);
    toolchain_record_search_path(draft, preprocess);
    strings_add(&compiler, code_flags(draft));
    strings_add(&compiler, STRINGS("-O0", "-gdwarf-4", "-fno-lto", "-c"));
    /* Otherwise a class with virtual functions is only declared, and its fields are unknown. */
    PUSH(compiler, clang ? "-fstandalone-debug" : "-femit-class-debug-always");
    recipe_put(draft, "survey", compiler);
    return true;
}

static void put_link(recipe_draft *draft, strings compiler, const char *executor) {
    /* With these, the compiler links in a constructor that changes the floating-point mode. */
    static const char mode_flags[] = " -Ofast -ffast-math -funsafe-math-optimizations -mdaz-ftz "
                                     "-mpc32 -mpc64 -mpc80 -ffp-model=fast -ffp-model=aggressive ";
    strings linker = {0};
    EACH(i, compiler)
        if (!span_in(str_span(compiler.at[i]), mode_flags))
            PUSH(linker, compiler.at[i]);
    recipe_put(draft, "linker", linker);
    /* Only what kernels reach is kept, so the source's host code need not link. */
    recipe_put(draft, "link",
               STRINGS(executor, "-shared", "-pthread",
                       "-Wl,--gc-sections,--no-undefined,--build-id=none", "-Xlinker",
                       str_format("--version-script=%s/share/kiln/include/host/exports.map",
                                  process_prefix())));
}

static bool configure_assemble(recipe_draft *draft, const build_target *target) {
    strings compiler, flags = code_flags(draft);
    const char *version, *executor;
    span bytes;
    TRY(find_compiler(draft, target, &compiler, &version, &executor));
    TRY(file_read(executor, &bytes));
    strings_add(&compiler, flags);
    /* The survey has already shown the warnings. */
    PUSH(compiler, toolchain_note_werror(draft) ? "-Werror" : "-w");
    recipe_put(draft, "identity",
               STRINGS(str_slice(version, version + strcspn(version, "\n")),
                       kiln_hash_hex(kiln_hash_bytes(bytes.data, bytes.size)).text));
    recipe_put(draft, "flags", flags);
    recipe_put(draft, "assemble", compiler);
    put_link(draft, compiler, executor);
    return true;
}

static const char *survey_path(const char *ir_path) {
    return str_format("%s.o", ir_path);
}

static bool read_survey(const char *ir_path, survey *out) {
    span bytes;
    *out = (survey){0};
    TRY(file_read(survey_path(ir_path), &bytes) && elf_parse(bytes, &out->file) &&
        dwarf_from_elf(&out->file, &out->reader.debug));
    type_reader_index(&out->reader);
    return true;
}

static bool run_survey(const job *step, strings source, const char *depfile, span *out_lowered) {
    strings arguments = {0};
    span preprocessed;
    const char *unit = file_temporary(step->output, ".ii"),
               *object = file_temporary(step->output, ".o");
    strings_add(&arguments, STRINGS("-MD", "-MF", depfile));
    strings_add(&arguments, source);
    TRY(job_produce(step, "preprocess", arguments, ".ii", false, &preprocessed));
    TRY(lower_cuda(step->source, preprocessed, record_value(step->recipe, "constinit"),
                   out_lowered));
    TRY(file_write(unit, *out_lowered));
    TRY(job_run(step, "survey", STRINGS(unit, "-o", object), false));
    return file_rename(object, survey_path(step->output));
}

static bool compile(const job *step, const char *depfile, span *out) {
    strings source = {0};
    span lowered;
    survey found;
    buffer text = {0};
    if (str_equal(path_extension(step->source), "hip"))
        PUSH(source, "-DKILN_HIP_SOURCE");
    PUSH(source, step->source);
    if (!run_survey(step, source, depfile, &lowered))
        return portable_explain_failure(step, "preprocess", source);
    TRY(portable_warn_of_vanished_code(step, depfile));
    buf_add(&text, lowered.data, lowered.size);
    TRY(read_survey(step->output, &found));
    TRY(host_write_entries(&found, &text));
    *out = buf_span(&text);
    return true;
}

static bool add_stamp(const job *step, span ir, kiln_hash fingerprint, span *out) {
    (void)step;
    buffer text = {0};
    buf_add(&text, ir.data, ir.size);
    host_write_stamp(fingerprint, &text);
    *out = buf_span(&text);
    return true;
}

static bool link_objects(const job *step, strings inputs, span *out) {
    strings arguments = {0};
    strings_add(&arguments, inputs);
    strings_add(&arguments, record_values(step->recipe, "link"));
    return job_produce(step, "linker", arguments, ".so", false, out);
}

static bool assemble(const job *step, const char *ir_path, span *out) {
    span compiled;
    TRY(job_produce(step, "assemble", STRINGS("-fno-lto", "-c", ir_path), ".o", false, &compiled));
    TRY(host_drop_constructors(compiled, out));
    if (step->relocatable)
        return true;
    const char *object = file_temporary(step->output, ".o");
    TRY(file_write(object, *out));
    if (link_objects(step, STRINGS(object), out))
        return true;
    return FAIL("%s.\nIf a kernel calls a __device__ function of another file, link the two files "
                "with <name>.relocatable.",
                fail_message());
}

static bool declare(const job *step, const char *ir_path, signatures *out) {
    (void)step;
    survey found;
    TRY(read_survey(ir_path, &found));
    EACH(i, found.file.symbols) {
        const elf_symbol *symbol = &found.file.symbols.at[i];
        const die *function = host_is_marked(symbol, STT_FUNC)
                                  ? type_reader_function(&found.reader, &found.file, symbol)
                                  : NULL;
        if (function)
            PUSH(*out, signature_of_function(&found.reader, function, symbol->name));
    }
    return true;
}

static bool prepare(const job *step, const char *ir_path, prepared_ir *out) {
    strings flags = record_values(step->recipe, "flags");
    TRY(file_read(ir_path, &out->text));
    out->hash = kiln_hash_bytes(out->text.data, out->text.size);
    EACH(i, flags)
        if (str_starts(flags.at[i], "-g")) /* then line numbers are part of the image */
            return true;
    return lower_hash_tokens(step->source, out->text, &out->hash);
}

static const char *empty_ir(const prepared_ir *beside) {
    (void)beside;
    return "struct kiln_host_global { const void *address; decltype(sizeof 0) size; };\n";
}

static strings editor_command(records recipe, const char *source) {
    strings argv = record_values(recipe, "preprocess");
    EACH(i, argv)
        if (str_equal(argv.at[i], "-E"))
            argv.at[i] = "-c";
    PUSH(argv, "-DKILN_EDITOR");
    if (str_equal(path_extension(source), "hip"))
        PUSH(argv, "-DKILN_HIP_SOURCE");
    return argv;
}

const toolchain host_toolchain = {
    .vendor = KILN_VENDOR_HOST,
    .sources = " cu hip ",
    .ir_sources = " ",
    .environment = " CUDA_HOME CUDA_PATH ROCM_PATH HIP_PATH ",
    .example_target = "host",
    .ir_extension = "ii",
    .object_extension = ".o",
    .configure_front = configure_front,
    .configure_assemble = configure_assemble,
    .compile = compile,
    .declare = declare,
    .prepare = prepare,
    .stamp = add_stamp,
    .assemble = assemble,
    .link = link_objects,
    .empty_ir = empty_ir,
    .editor_command = editor_command,
    .editor_order = 0, /* its command needs no vendor's paths */
};
