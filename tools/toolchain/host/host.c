/* The CPU. The "IR" is the preprocessed source, lowered to plain C++, with an entry point added for
 * each kernel. Only a compiler knows which templates became kernels, so the front end compiles once
 * to find out. The image is a shared object that includes the executor. */
#include "toolchain.h"

#include "declared.h"
#include "format.h"
#include "host/kiln_host_abi.h"
#include "lower.h"
#include "names.h"
#include "platform_find.h"
#include "scratch.h"

enum { SECTION_RETAINED = 1 << 21 };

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

/* Kernels pun types freely, and nvcc lets them. */
static strings code_flags(recipe_draft *draft) {
    strings flags = {0};
    strings_add(&flags, STRINGS("-std=gnu++17", "-O2", "-fPIC", "-fvisibility=hidden",
                                "-fno-strict-aliasing", "-ffunction-sections", "-fdata-sections",
                                "-Wno-attributes", "-Wno-psabi"));
    strings_add(&flags, toolchain_code_flags(draft, "host_flags"));
    return flags;
}

static bool configure_front(recipe_draft *draft, const build_target *target) {
    strings compiler, preprocess = {0};
    const char *version, *executor;
    TRY(find_compiler(draft, target, &compiler, &version, &executor));
    strings_add(&preprocess, compiler);
    strings_add(&preprocess,
                STRINGS("-E", "-x", "c++", "-std=gnu++17", "-I",
                        str_format("%s/share/kiln/include/host", process_prefix()), "-I",
                        str_format("%s/share/kiln/include/empty", process_prefix()), "-include",
                        "kiln_host.h"));
    TRY(toolchain_add_flags(draft, "host_flags", &preprocess));
    recipe_put(draft, "preprocess", preprocess);
    strings_add(&compiler, code_flags(draft));
    strings_add(&compiler, STRINGS("-O0", "-gdwarf-4", "-fno-lto", "-c"));
    recipe_put(draft, "survey", compiler);
    return true;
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
    /* Only what kernels reach is kept, so the source's host code need not link. */
    recipe_put(draft, "link",
               STRINGS(executor, "-shared", "-pthread",
                       "-Wl,--gc-sections,--no-undefined,--build-id=none", "-Xlinker",
                       str_format("--version-script=%s/share/kiln/include/host/exports.map",
                                  process_prefix())));
    return true;
}

typedef struct {
    elf_file file;
    type_reader reader;
} survey;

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

static bool is_marked(const elf_symbol *symbol, unsigned kind) {
    return elf_symbol_is(symbol, kind) && (symbol->section->header.sh_flags & SECTION_RETAINED) &&
           !strchr(symbol->name, '.') && !str_starts(symbol->name, "_ZZ");
}

static void export_as(buffer *out, const char *declaration, const char *prefix,
                      const char *symbol) {
    buf_format(out, "extern __attribute__((visibility(\"default\"))) %s __asm__(\"%s%s\");\n",
               declaration, prefix, symbol);
}

/* Returns the function that each thread runs. The scratch's address follows the arguments. */
static const char *write_scratch(const program *plan, const char *symbol, const char *weak,
                                 size_t number, buffer *out) {
    const routine *user = program_user(plan, symbol);
    if (!user)
        return str_format("kiln_kernel%zu::call", number);
    const char *note = scratch_note(plan, user, (const char[]){KILN_HIDDEN_SCRATCH, 0});
    const char *variable =
        str_format("const unsigned char kiln_note%zu[%zu]", number, strlen(note));
    export_as(out, str_format("%s%s", weak, variable), SCRATCH_NOTE_PREFIX, symbol);
    buf_format(out, "%s = {%s};\n", variable, scratch_note_numbers(note));
    return str_format(
        "[](void **args) { ::kiln::detail::enter_kernel(args[kiln_kernel%zu::describe().count], "
        "%u); kiln_kernel%zu::call(args); }",
        number, (unsigned)scratch_stride(user), number);
}

/* A template's instance may be in several files of one link. */
static const char *weakness(const elf_symbol *symbol) {
    return ELF64_ST_BIND(symbol->entry.st_info) > STB_GLOBAL ? "__attribute__((weak)) " : "";
}

static void write_entry(survey *found, const program *plan, const elf_symbol *symbol, size_t number,
                        buffer *out) {
    symbol_name name = name_of_symbol(symbol->name);
    const die *function = type_reader_function(&found->reader, &found->file, symbol);
    const char *address =
        *name.parameters
            ? str_format("static_cast<void (*)%s>(&::%s)", name.parameters, name.source)
            : str_format("&::%s", function ? dwarf_qualified_name(&found->reader.debug, function)
                                           : symbol->name);
    buf_format(out, "using kiln_kernel%zu = ::kiln_host::kernel<decltype(%s), %s>;\n", number,
               address, address);
    const char *entry = str_format("int kiln_entry%zu(kiln_host_launch *launch)", number);
    const char *params = str_format("const kiln_kernel%zu::layout kiln_params%zu", number, number);
    const char *weak = weakness(symbol),
               *body = write_scratch(plan, symbol->name, weak, number, out);
    export_as(out, str_format("%s%s", weak, entry), KILN_HOST_ENTRY_PREFIX, symbol->name);
    export_as(out, str_format("%s%s", weak, params), KILN_HOST_PARAMS_PREFIX, symbol->name);
    buf_format(out,
               "%s { return kiln_host_run(launch, %s); }\n%s = "
               "kiln_kernel%zu::describe();\n",
               entry, body, params, number);
}

static void write_global(const char *symbol, const char *name, size_t number, buffer *out) {
    const char *global = str_format("const kiln_host_global kiln_global%zu", number);
    /* Two files of one link may each have a static variable of this name. */
    export_as(out, str_format("__attribute__((weak)) %s", global), KILN_HOST_GLOBAL_PREFIX, symbol);
    buf_format(out, "%s = {(const void *)&::%s, sizeof(::%s)};\n", global, name, name);
}

static bool compile(const job *step, const char *depfile, span *out) {
    span preprocessed, lowered;
    survey found;
    const char *unit = file_temporary(step->output, ".ii"),
               *object = file_temporary(step->output, ".o");
    TRY(job_produce(step, "preprocess", STRINGS("-MD", "-MF", depfile, step->source), ".ii", false,
                    &preprocessed));
    TRY(lower_cuda(step->source, preprocessed, &lowered) && file_write(unit, lowered));
    TRY(job_run(step, "survey", STRINGS(unit, "-o", object), false) &&
        file_rename(object, survey_path(step->output)));
    program plan;
    TRY(read_survey(step->output, &found) && scratch_plan_object(&found.file, &plan));
    buffer text = {0};
    buf_add(&text, lowered.data, lowered.size);
    buf_text(&text, "\n# 1 \"<kiln's entry points>\"\n");
    EACH(i, found.file.symbols) {
        const elf_symbol *symbol = &found.file.symbols.at[i];
        if (is_marked(symbol, STT_FUNC))
            write_entry(&found, &plan, symbol, i, &text);
        else if (is_marked(symbol, STT_OBJECT))
            write_global(symbol->name, name_of_symbol(symbol->name).source, i, &text);
    }
    *out = buf_span(&text);
    return true;
}

static bool add_stamp(const job *step, span text, kiln_hash fingerprint, span *out_ir) {
    (void)step;
    static const char stamp[] = "const unsigned char kiln_stamp[16]";
    buffer out = {0};
    buf_add(&out, text.data, text.size);
    export_as(&out, stamp, KILN_STAMP_SYMBOL, "");
    buf_format(&out, "%s = {", stamp);
    for (size_t i = 0; i < sizeof fingerprint.bytes; i++)
        buf_format(&out, "%u,", fingerprint.bytes[i]);
    buf_text(&out, "};\n");
    write_global(KILN_STAMP_SYMBOL, "kiln_stamp", SIZE_MAX, &out);
    *out_ir = buf_span(&out);
    return true;
}

static bool link_objects(const job *step, strings inputs, span *out) {
    strings arguments = {0};
    strings_add(&arguments, inputs);
    strings_add(&arguments, record_values(step->recipe, "link"));
    return job_produce(step, "assemble", arguments, ".so", false, out);
}

static bool assemble(const job *step, const char *ir_path, span *out) {
    return step->relocatable
               ? job_produce(step, "assemble", STRINGS("-c", ir_path), ".o", false, out)
               : link_objects(step, STRINGS(ir_path), out);
}

static bool declare(const job *step, const char *ir_path, signatures *out) {
    (void)step;
    survey found;
    TRY(read_survey(ir_path, &found));
    EACH(i, found.file.symbols) {
        const elf_symbol *symbol = &found.file.symbols.at[i];
        const die *function = is_marked(symbol, STT_FUNC)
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
    (void)source;
    strings argv = record_values(recipe, "preprocess");
    EACH(i, argv)
        if (str_equal(argv.at[i], "-E"))
            argv.at[i] = "-c";
    PUSH(argv, "-DKILN_EDITOR");
    return argv;
}

const toolchain host_toolchain = {
    .vendor = KILN_VENDOR_HOST,
    .sources = " cu hip ",
    .ir_sources = " ",
    .environment = " ",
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
