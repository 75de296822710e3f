/* AMD: hipcc or clang to LLVM IR, then the AMDGPU back end and lld to a code object. */
#include "toolchain.h"

#include "declared.h"
#include "hip_flags.h"
#include "image.h"
#include "portable/portable.h"
#include "scratch.h"

#define IR_SOURCES " ll bc "

enum { MOST_ERRORS = 20, FIRST_CLANG_THAT_DROPS_DEPFILES = 21 };

static bool is_ir_source(const job *step) {
    return span_in(str_span(path_extension(step->source)), IR_SOURCES);
}

typedef struct {
    const char *name;     /* of the command; its linker's is "<name>-link" */
    const char *identity; /* the key of what stands for both in a fingerprint */
    bool optimizes;       /* not after a front end: a second round would only change the code */
} back_end_role;

static const back_end_role for_compiled = {.name = "assemble", .identity = "identity"};
static const back_end_role for_imported = {
    .name = "assemble-ir", .identity = "identity-ir", .optimizes = true};

static void put_back_end(recipe_draft *draft, const back_end_role *role, const found_clang *clang,
                         strings flags, strings linker_flags) {
    recipe_put(draft, role->name, STRINGS(clang->path));
    recipe_put(draft, role->name, flags);
    if (!role->optimizes)
        recipe_put(draft, role->name, STRINGS("-Xclang", "-disable-llvm-passes"));
    recipe_put(draft, "cacheable", STRINGS(role->name));
    recipe_put(draft, str_format("%s-link", role->name),
               STRINGS(clang->linker, "-shared", "--no-undefined"));
    recipe_put(draft, str_format("%s-link-flags", role->name), linker_flags);
    recipe_put(draft, role->identity, STRINGS(clang->version, clang->linker_version));
}

static strings back_end_flags(const build_target *target, bool plain, strings user) {
    strings flags = {0};
    strings_add(&flags, STRINGS("--target=amdgcn-amd-amdhsa", str_format("-mcpu=%s", target->name),
                                "-nogpulib", "-O3", "-Wno-override-module",
                                "-Wno-unused-command-line-argument"));
    strings_add(&flags, hip_version_flags(target, plain, true));
    strings_add(&flags, user);
    return flags;
}

static bool configure_front(recipe_draft *draft, const build_target *target) {
    hip_compiler compiler;
    library_flags flags;
    TRY(hip_find_compiler(draft, target, &compiler));
    TRY(recipe_require(draft, "min_hip", compiler.command.at[0], compiler.release));
    TRY(hip_read_flags(draft, &flags));
    /* The compilation unit's id and folder would tie the IR to where the project is. */
    strings_add(&compiler.command, STRINGS("-S", "-emit-llvm", "-O3", "-std=c++17",
                                           "-fuse-cuid=none", "-fdebug-compilation-dir=."));
    TRY(portable_add_flags(draft, &portable_amd, &compiler.command));
    if (toolchain_is_relocatable(draft))
        PUSH(compiler.command, "-fgpu-rdc");
    TRY(flags_add_to_front_end(draft, &flags, &compiler.command));
    recipe_put(draft, "compile", compiler.command);
    recipe_put(draft, "cacheable", STRINGS("compile"));
    if (compiler.clang.major >= FIRST_CLANG_THAT_DROPS_DEPFILES)
        recipe_put(draft, "list-headers", compiler.command);
    toolchain_record_search_path(draft, compiler.command);
    /* This back end only makes the object from which `declare` reads types. */
    strings needed = {0};
    EACH(i, flags.options)
        if (flags.options.at[i].role == ROLE_BACK_END)
            strings_add(&needed, flags.options.at[i].words);
    put_back_end(draft, &for_compiled, &compiler.clang,
                 back_end_flags(target, compiler.plain, needed), (strings){0});
    return true;
}

/* The linker's flags, for a fingerprint. Its optimizer works only on relocatable code. */
static strings linker_identity(recipe_draft *draft, strings flags) {
    strings kept = {0};
    EACH(i, flags) {
        bool optimizer = str_starts(flags.at[i], "-plugin-opt") || str_starts(flags.at[i], "--lto");
        if (!optimizer || toolchain_is_relocatable(draft))
            PUSH(kept, flags.at[i]);
    }
    return kept;
}

/* A library of .ll files needs no ROCm, so a missing HIP compiler is the front recipe's to report.
 */
static bool configure_assemble(recipe_draft *draft, const build_target *target) {
    hip_compiler compiler;
    found_clang newest;
    library_flags given;
    bool compiles = hip_find_compiler(draft, target, &compiler);
    const char *why = span_str(str_span(fail_message()));
    if (!clang_find_back_end(draft, target->target.processor, hip_link_need(draft), &newest)) {
        if (!compiles)
            return FAIL("%s", why);
        newest = compiler.clang;
    }
    TRY(hip_read_flags(draft, &given));
    hip_later_flags user =
        hip_flags_after_front_end(compiles ? &compiler.clang : &newest, target, given.options);
    if (flags_is_first_of_vendor(draft, target))
        flags_warn(given.warnings);
    flags_warn(user.warnings);
    strings flags = back_end_flags(target, compiles && compiler.plain, user.code);
    recipe_put(draft, "flags", flags);
    recipe_put(draft, "flags", user.identity);
    recipe_put(draft, "flags", linker_identity(draft, user.linker));
    if (user.others.count) {
        strings_add(&flags, user.others);
        strings_add(&flags, STRINGS("-Wno-override-module", "-Wno-unused-command-line-argument"));
    }
    if (toolchain_note_werror(draft))
        PUSH(flags, "-Werror");
    if (compiles)
        put_back_end(draft, &for_compiled, &compiler.clang, flags, user.linker);
    put_back_end(draft, &for_imported, &newest, flags, user.linker);
    return true;
}

static strings source_arguments(const job *step, strings before) {
    strings arguments = {0};
    strings_add(&arguments, before);
    if (!str_equal(path_extension(step->source), "hip"))
        PUSH(arguments, "-DKILN_CUDA_SOURCE");
    if (job_is_behind(step, "sccache")) /* which caches nothing without it */
        PUSH(arguments, "-c");
    PUSH(arguments, step->source);
    return arguments;
}

/* From 21 on, clang's driver keeps -MD from the device's job, so that job is told directly. A
 * compiler cache would not keep the file, so behind one the headers are listed in a run of their
 * own.
 */
static bool compile(const job *step, const char *depfile, span *out) {
    strings listing = STRINGS("-MD", "-MF", depfile);
    strings told_directly = STRINGS("-Xclang", "-dependency-file", "-Xclang", depfile, "-Xclang",
                                    "-MT", "-Xclang", "out", "-Xclang", "-sys-header-deps");
    if (*record_value(step->recipe, "list-headers"))
        listing = told_directly;
    if (*record_value(step->recipe, "list-headers") && job_is_cached(step)) {
        strings arguments = source_arguments(step, told_directly);
        strings_add(&arguments, STRINGS("-E", "-o", "/dev/null"));
        TRY(job_run(step, "list-headers", arguments, true));
        listing = (strings){0};
    }
    if (!job_produce(step, "compile", source_arguments(step, listing), ".ll", false, out) ||
        !portable_refuse_inline_ptx(*out))
        return portable_explain_failure(step, "compile", source_arguments(step, (strings){0}));
    return portable_warn_of_vanished_code(step, depfile);
}

static bool import(const job *step, span *out) {
    ir_module ir;
    TRY(ir_read_source(step->source, out));
    if (span_starts(*out, "BC\xc0\xde")) {
        /* Bitcode for another triple would silently be given this one, so clang must object. */
        TRY(job_produce(step, "assemble-ir",
                        STRINGS("-Werror=override-module", "-S", "-emit-llvm", "-Xclang",
                                "-disable-llvm-passes", "-x", "ir", step->source),
                        ".ll", false, out));
    }
    TRY(ir_parse(step->source, *out, &ir));
    if (ir.language != LANGUAGE_LLVM || (ir.target && !str_starts(ir.target, "amdgcn")))
        return FAIL("it is not LLVM IR for amdgcn-amd-amdhsa");
    if (ir.cpu && !str_equal(ir.cpu, step->target.processor))
        return FAIL("its functions are for %s; remove the other AMD targets, or generate IR "
                    "without \"target-cpu\"",
                    ir.cpu);
    return true;
}

static bool refuse_spills(span code_object) {
    elf_file file;
    const char *kernel;
    TRY(elf_parse(code_object, &file) && hsaco_find_spills(&file, &kernel));
    return !kernel || FAIL("kernel '%s' spills registers to memory, and warnings are errors",
                           name_of_symbol(kernel).source);
}

static bool assemble(const job *step, const char *ir_path, span *out) {
    const char *role = is_ir_source(step) ? for_imported.name : for_compiled.name,
               *object = file_temporary(step->output, ".o");
    /* The back end must see a whole program to count registers, so objects are bitcode. */
    if (step->relocatable)
        return job_produce(step, role, STRINGS("-c", "-emit-llvm", "-x", "ir", ir_path), ".bc",
                           false, out);
    TRY(job_run(step, role, STRINGS("-c", "-x", "ir", ir_path, "-o", object), false));
    strings inputs = record_values(step->recipe, str_format("%s-link-flags", role));
    PUSH(inputs, object);
    TRY(job_produce(step, str_format("%s-link", role), inputs, ".hsaco", false, out));
    return !*record_value(step->recipe, "werror") || refuse_spills(*out);
}

static bool declare(const job *step, const char *ir_path, signatures *out) {
    (void)ir_path;
    const char *debug_ir = file_temporary(step->output, ".ll");
    span text, object;
    ir_module ir;
    elf_file file;
    type_reader reader = {0};
    TRY(job_run(step, "compile",
                source_arguments(step, STRINGS("-gdwarf-4", "-fstandalone-debug",
                                               "-DKILN_SCRATCH_UNPLANNED", "-o", debug_ir)),
                true));
    TRY(job_produce(step, "assemble", STRINGS("-c", "-x", "ir", debug_ir), ".o", true, &object));
    TRY(file_read(debug_ir, &text) && ir_parse(step->source, text, &ir));
    TRY(elf_parse(object, &file) && dwarf_from_elf(&file, &reader.debug));
    type_reader_index(&reader);
    signatures_of_ir(&ir, &reader, &file, out);
    return true;
}

/* With the newest linker, which reads older bitcode too. */
static bool link_objects(const job *step, strings inputs, span *out) {
    static const char *const features[KILN_FEATURE_COUNT] = {"sramecc", "xnack"};
    strings arguments = {0};
    strings_add(&arguments, STRINGS("-m", "elf64_amdgpu", "--lto-O3",
                                    str_format("-plugin-opt=mcpu=%s", step->target.processor)));
    for (size_t i = 0; i < KILN_FEATURE_COUNT; i++)
        if (step->target.features[i])
            PUSH(arguments,
                 str_format("-plugin-opt=-mattr=%c%s", step->target.features[i], features[i]));
    if (strstr(step->target_name, "-generic"))
        PUSH(arguments, "-plugin-opt=--amdhsa-code-object-version=6");
    strings_add(&arguments, record_values(step->recipe, "assemble-ir-link-flags"));
    strings_add(&arguments, inputs);
    TRY(job_produce(step, "assemble-ir-link", arguments, ".hsaco", false, out));
    return !*record_value(step->recipe, "werror") || refuse_spills(*out);
}

static bool prepare(const job *step, const char *ir_path, prepared_ir *out) {
    return prepare_ir(step, ir_path, scratch_plan_llvm, out);
}

static const char *empty_ir(const prepared_ir *beside) {
    (void)beside;
    return "target triple = \"amdgcn-amd-amdhsa\"\n";
}

/* clang knows the places itself, when one run goes all the way from the source to the object. */
static strings locate_errors(const job *step, const job *front) {
    strings argv = {0}, found = {0};
    if (front) {
        strings line = record_values(front->recipe, "compile");
        EACH(i, line)
            if (!span_in(str_span(line.at[i]), " -S -emit-llvm "))
                PUSH(argv, line.at[i]);
        strings_add(&argv, source_arguments(step, STRINGS("-c")));
    } else {
        argv = record_values(step->recipe, "assemble-ir");
        strings_add(&argv, STRINGS("-c", "-x", "ir", step->source));
    }
    strings_add(&argv, STRINGS("-o", file_temporary(step->output, ".o")));
    strings lines = str_split(job_messages(step, argv), "\n");
    for (size_t i = 0; i < lines.count && found.count < MOST_ERRORS; i++) {
        const char *error = strstr(lines.at[i], ": error: ");
        if (error && error > lines.at[i] && is_digit(error[-1]) && !str_starts(lines.at[i], "<") &&
            !str_starts(lines.at[i], "clang"))
            PUSH(found, lines.at[i]);
    }
    return found;
}

static strings editor_command(records recipe, const char *source) {
    strings argv = record_values(recipe, "compile");
    if (!str_equal(path_extension(source), "hip"))
        PUSH(argv, "-DKILN_CUDA_SOURCE");
    return argv;
}

static bool finish_llvm(recipe_draft *draft, job *step, const build_target *target, span ir,
                        span *out) {
    TRY(scratch_plan_llvm(step->source, ir, false, &ir));
    TRY(file_write(step->source, ir));
    TRY(configure_assemble(draft, target));
    step->recipe = record_parse(buf_span(&draft->text));
    return assemble(step, step->source, out);
}

const toolchain hip_toolchain = {
    .vendor = KILN_VENDOR_HIP,
    .sources = " cu hip ",
    .ir_sources = IR_SOURCES,
    .environment = " ROCM_PATH HIP_PATH HIP_CLANG_PATH HIP_DEVICE_LIB_PATH "
                   "HIPCC_COMPILE_FLAGS_APPEND CONDA_PREFIX ",
    .example_target = "gfx942",
    .ir_extension = "ll",
    .object_extension = ".o",
    .configure_front = configure_front,
    .configure_assemble = configure_assemble,
    .compile = compile,
    .import = import,
    .declare = declare,
    .prepare = prepare,
    .stamp = prepare_stamp,
    .assemble = assemble,
    .locate_errors = locate_errors,
    .link = link_objects,
    .empty_ir = empty_ir,
    .takes_library = image_is_llvm,
    .editor_command = editor_command,
    .editor_order = 1,
    .llvm_triple = "amdgcn-amd-amdhsa",
    .finish_llvm = finish_llvm,
};
