/* AMD: hipcc or clang to LLVM IR, then the AMDGPU back end and lld to a code object. */
#include "toolchain.h"

#include "clang.h"
#include "declared.h"
#include "hip_find.h"
#include "image.h"
#include "scratch.h"

#define IR_SOURCES " ll bc "

enum { MOST_ERRORS = 20 };

static bool is_ir_source(const job *step) {
    return span_in(str_span(path_extension(step->source)), IR_SOURCES);
}

/* Writes the commands "<role>" and "<role>-link", and what identifies them for the fingerprint. */
static bool put_back_end(recipe_draft *draft, const char *role, const char *clang, strings flags) {
    const char *real = path_real(clang), *compiler_version, *linker_version;
    TRY(recipe_version(draft, STRINGS(clang), true, &compiler_version));
    unsigned major = recipe_parse_version(compiler_version, "clang version ") / 1000;
    strings linkers = STRINGS(str_format("%s/ld.lld", path_folder(real)),
                              str_format("ld.lld-%u", major), "ld.lld");
    const char *linker = NULL;
    for (size_t i = 0; !linker && i < linkers.count; i++)
        linker = recipe_program(draft, linkers.at[i]);
    if (!linker)
        return FAIL("%s needs ld.lld to link code objects; install lld-%u", clang, major);
    TRY(recipe_version(draft, STRINGS(linker), true, &linker_version));
    recipe_put(draft, role, STRINGS(clang));
    recipe_put(draft, role, flags);
    recipe_put(draft, "cacheable", STRINGS(role));
    recipe_put(draft, str_format("%s-link", role), STRINGS(linker, "-shared", "--no-undefined"));
    recipe_put(
        draft, str_equal(role, "assemble-ir") ? "identity-ir" : "identity",
        STRINGS(str_slice(compiler_version, compiler_version + strcspn(compiler_version, "\n")),
                linker_version));
    return true;
}

static strings back_end_flags(recipe_draft *draft, const build_target *target, bool plain) {
    strings flags = {0}, user = toolchain_code_flags(draft, "hip_flags");
    strings_add(&flags, STRINGS("--target=amdgcn-amd-amdhsa", str_format("-mcpu=%s", target->name),
                                "-nogpulib", "-O3", "-Wno-override-module",
                                "-Wno-unused-command-line-argument"));
    strings_add(&flags, hip_version_flags(target, plain, true));
    EACH(i, user) {
        if (str_equal(user.at[i], "-mllvm") && i + 1 < user.count) {
            PUSH(flags, user.at[i++]);
            PUSH(flags, user.at[i]);
        } else if (str_starts(user.at[i], "-m") || str_starts(user.at[i], "-O") ||
                   str_starts(user.at[i], "-Rpass") || str_starts(user.at[i], "-ffp-contract")) {
            PUSH(flags, user.at[i]);
        }
    }
    return flags;
}

/* The front end has optimized already, and a second round would only change the code. */
static strings after_front_end(strings flags) {
    strings all = {0};
    strings_add(&all, flags);
    strings_add(&all, STRINGS("-Xclang", "-disable-llvm-passes"));
    return all;
}

static bool configure_front(recipe_draft *draft, const build_target *target) {
    hip_compiler compiler;
    TRY(hip_find_compiler(draft, target, &compiler));
    TRY(recipe_require(draft, "min_hip", compiler.command.at[0], compiler.release));
    const char *headers = str_format("%s/share/kiln/include", process_prefix());
    /* The compilation unit's id and folder would tie the IR to where the project is. */
    strings_add(&compiler.command,
                STRINGS("-S", "-emit-llvm", "-O3", "-std=c++17", "-fuse-cuid=none",
                        "-fdebug-compilation-dir=.", "-I", str_format("%s/hip", headers), "-I",
                        str_format("%s/empty", headers), "-include", "kiln_hip.h"));
    if (toolchain_is_relocatable(draft))
        PUSH(compiler.command, "-fgpu-rdc");
    TRY(toolchain_add_flags(draft, "hip_flags", &compiler.command));
    recipe_put(draft, "compile", compiler.command);
    recipe_put(draft, "cacheable", STRINGS("compile"));
    return put_back_end(draft, "assemble", compiler.clang,
                        after_front_end(back_end_flags(draft, target, compiler.plain)));
}

/* A library of .ll files needs no ROCm, so a missing HIP compiler is the front recipe's to report.
 */
static bool configure_assemble(recipe_draft *draft, const build_target *target) {
    hip_compiler compiler;
    bool compiles = hip_find_compiler(draft, target, &compiler);
    const char *why = span_str(str_span(fail_message())),
               *newest = clang_find_back_end(draft, target->target.processor);
    if (!compiles && !newest)
        return FAIL("%s", why);
    strings flags = back_end_flags(draft, target, compiles && compiler.plain);
    recipe_put(draft, "flags", flags);
    if (toolchain_note_werror(draft))
        PUSH(flags, "-Werror");
    TRY(!compiles || put_back_end(draft, "assemble", compiler.clang, after_front_end(flags)));
    return put_back_end(draft, "assemble-ir", newest ? newest : compiler.clang, flags);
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

static bool compile(const job *step, const char *depfile, span *out) {
    return job_produce(step, "compile", source_arguments(step, STRINGS("-MD", "-MF", depfile)),
                       ".ll", false, out);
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
    const char *role = is_ir_source(step) ? "assemble-ir" : "assemble",
               *object = file_temporary(step->output, ".o");
    /* The back end must see a whole program to count registers, so objects are bitcode. */
    if (step->relocatable)
        return job_produce(step, role, STRINGS("-c", "-emit-llvm", "-x", "ir", ir_path), ".bc",
                           false, out);
    TRY(job_run(step, role, STRINGS("-c", "-x", "ir", ir_path, "-o", object), false));
    TRY(job_produce(step, str_format("%s-link", role), STRINGS(object), ".hsaco", false, out));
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
