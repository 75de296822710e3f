#include "host_entries.h"

#include "format.h"
#include "host/kiln_host_abi.h"
#include "names.h"
#include "scratch.h"

enum { SECTION_RETAINED = 1 << 21 };

bool host_is_marked(const elf_symbol *symbol, unsigned kind) {
    return elf_symbol_is(symbol, kind) && (symbol->section->header.sh_flags & SECTION_RETAINED) &&
           !strchr(symbol->name, '.') && !str_starts(symbol->name, "_ZZ");
}

static void export_as(buffer *out, const char *declaration, const char *prefix,
                      const char *symbol) {
    buf_format(out, "extern __attribute__((visibility(\"default\"))) %s __asm__(\"%s%s\");\n",
               declaration, prefix, symbol);
}

/* Returns what a thread does before the kernel. The scratch's address follows the arguments. */
static const char *write_scratch(const program *plan, const char *symbol, const char *weak,
                                 size_t number, buffer *out) {
    const routine *user = program_user(plan, symbol);
    if (!user)
        return "";
    const char *note = scratch_note(plan, user, (const char[]){KILN_HIDDEN_SCRATCH, 0});
    const char *variable =
        str_format("const unsigned char kiln_note%zu[%zu]", number, strlen(note));
    export_as(out, str_format("%s%s", weak, variable), SCRATCH_NOTE_PREFIX, symbol);
    buf_format(out, "%s = {%s};\n", variable, scratch_note_numbers(note));
    return str_format("::kiln::detail::enter_kernel(args[kiln_kernel%zu::describe().count], %u); ",
                      number, (unsigned)scratch_stride(user));
}

/* A template's instance may be in several files of one link. */
static const char *weakness(const elf_symbol *symbol) {
    return ELF64_ST_BIND(symbol->entry.st_info) > STB_GLOBAL ? "__attribute__((weak)) " : "";
}

/* Declares the type kiln_kernel<number>, and gives an expression for the kernel's address. */
static const char *write_kernel(survey *found, const elf_symbol *symbol, size_t number,
                                buffer *out) {
    symbol_name name = name_of_symbol(symbol->name);
    const char *address;
    if (!*name.parameters) {
        const die *function = type_reader_function(&found->reader, &found->file, symbol);
        address =
            str_format("&::%s", function ? dwarf_qualified_name(&found->reader.debug, function)
                                         : symbol->name);
    } else if (strpbrk(name.source, "&({")) {
        /* A template argument that is a function does not demangle to C++, so go by the symbol. */
        buf_format(out, "extern \"C\" void kiln_function%zu() __asm__(\"%s\");\n", number,
                   symbol->name);
        address = str_format("(void (*)%s)&kiln_function%zu", name.parameters, number);
    } else {
        address = str_format("static_cast<void (*)%s>(&::%s)", name.parameters, name.source);
    }
    buf_format(out, "using kiln_kernel%zu = ::kiln_host::kernel<decltype(%s)>;\n", number, address);
    return address;
}

static bool write_entry(survey *found, const program *plan, const elf_symbol *symbol, size_t number,
                        buffer *out) {
    symbol_name name = name_of_symbol(symbol->name);
    if (strpbrk(name.parameters, "{$"))
        return FAIL(
            "kernel '%s' takes a lambda, whose type host cannot name; pass a struct with an "
            "operator() instead",
            name.base);
    const char *address = write_kernel(found, symbol, number, out);
    const char *entry = str_format("int kiln_entry%zu(kiln_host_launch *launch)", number);
    const char *params = str_format("const kiln_kernel%zu::layout kiln_params%zu", number, number);
    const char *weak = weakness(symbol);
    const char *setup = write_scratch(plan, symbol->name, weak, number, out);
    const char *body =
        str_format("[](void **args) { %skiln_kernel%zu::call(%s, args); }", setup, number, address);
    export_as(out, str_format("%s%s", weak, entry), KILN_HOST_ENTRY_PREFIX, symbol->name);
    export_as(out, str_format("%s%s", weak, params), KILN_HOST_PARAMS_PREFIX, symbol->name);
    buf_format(out,
               "%s { return kiln_host_run(launch, %s); }\n%s = "
               "kiln_kernel%zu::describe();\n",
               entry, body, params, number);
    return true;
}

static void write_global(const char *symbol, const char *name, size_t number, buffer *out) {
    const char *global = str_format("const kiln_host_global kiln_global%zu", number);
    /* Two files of one link may each have a static variable of this name. */
    export_as(out, str_format("__attribute__((weak)) %s", global), KILN_HOST_GLOBAL_PREFIX, symbol);
    buf_format(out, "%s = {(const void *)&::%s, sizeof(::%s)};\n", global, name, name);
}

bool host_write_entries(survey *found, buffer *out) {
    program plan;
    TRY(scratch_plan_object(&found->file, &plan));
    buf_text(out, "\n# 1 \"<kiln's entry points>\"\n");
    EACH(i, found->file.symbols) {
        const elf_symbol *symbol = &found->file.symbols.at[i];
        if (host_is_marked(symbol, STT_FUNC))
            TRY(write_entry(found, &plan, symbol, i, out));
        else if (host_is_marked(symbol, STT_OBJECT))
            write_global(symbol->name, name_of_symbol(symbol->name).source, i, out);
    }
    return true;
}

void host_write_stamp(kiln_hash fingerprint, buffer *out) {
    static const char stamp[] = "const unsigned char kiln_stamp[16]";
    export_as(out, stamp, KILN_STAMP_SYMBOL, "");
    buf_format(out, "%s = {", stamp);
    for (size_t i = 0; i < sizeof fingerprint.bytes; i++)
        buf_format(out, "%u,", fingerprint.bytes[i]);
    buf_text(out, "};\n");
    write_global(KILN_STAMP_SYMBOL, "kiln_stamp", SIZE_MAX, out);
}
