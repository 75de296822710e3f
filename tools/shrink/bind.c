#include "bind.h"

#include "contract.h"
#include "imports.h"
#include "process.h"
#include "wrappers.h"

/* NVSHMEM finds this variable of each module through the runtime, from a library of its own. */
#define NVSHMEM_STATE "nvshmemi_device_state_d"

static bool is_import(const elf_symbol *symbol) {
    return symbol->entry.st_shndx == SHN_UNDEF && *symbol->name;
}

static bool check_static_shim(const elf_section *section) {
    kiln_shim_marker marker;
    cursor in = cursor_at(section->bytes, 0);
    cursor_copy(&in, &marker, sizeof marker);
    if (strncmp(marker.version, KILN_VERSION, sizeof marker.version) != 0)
        return FAIL("it was linked with the shim of kiln %.16s, and this is kiln " KILN_VERSION
                    "; link it again with `pkg-config --libs kiln-shrink`",
                    marker.version);
    return true;
}

static bool check_imports(const binary *file, shim_binding *out) {
    EACH(i, file->symbols) {
        const elf_symbol *symbol = &file->symbols.at[i];
        /* The static shim names every function that it stands in for, weakly. */
        bool weak = ELF64_ST_BIND(symbol->entry.st_info) == STB_WEAK;
        if (!is_import(symbol) || (weak && !out->shared_shim))
            continue;
        kiln_import_kind kind = kiln_shim_classify(symbol->name);
        if (kind == KILN_IMPORT_REFUSED)
            return FAIL("it registers device code through %s, which kiln " KILN_VERSION
                        " does not know; use a newer kiln, or build it with an older toolkit",
                        symbol->name);
        if (kind == KILN_IMPORT_EAGER && !out->eager_cause)
            out->eager_cause = str_format(
                "it calls %s, which may take a kernel without the shim seeing it", symbol->name);
    }
    return true;
}

bool bind_check(const binary *file, shim_binding *out) {
    const elf_section *marker = binary_section(file, KILN_SHIM_STATIC_SECTION);
    *out = (shim_binding){.shared_shim = !marker};
    if (marker)
        TRY(check_static_shim(marker));
    else if (!wrappers_import_runtime(file))
        return FAIL(
            "its CUDA or HIP runtime is linked statically, so kiln cannot get at its calls. "
            "Link it again with `pkg-config --libs kiln-shrink` (in CMake, call "
            "kiln_shrink(target)), or with `nvcc -cudart shared`");
    TRY(check_imports(file, out));
    const elf_section *constants = binary_section(file, ".rodata");
    if (!out->eager_cause && constants &&
        memmem(constants->bytes.data, constants->bytes.size, NVSHMEM_STATE, strlen(NVSHMEM_STATE)))
        out->eager_cause = "it uses NVSHMEM, which looks its variables up without the shim";
    return true;
}

static uint32_t add_string(buffer *table, const char *text) {
    uint32_t offset = (uint32_t)table->size;
    buf_add(table, text, strlen(text) + 1);
    return offset;
}

static void rename_import(binary *file, size_t number, buffer *table) {
    Elf64_Sym entry = file->symbols.at[number].entry;
    entry.st_name =
        add_string(table, str_format(KILN_SHIM_PREFIX "%s", file->symbols.at[number].name));
    binary_patch(file, file->symbol_section->bytes.data + number * sizeof entry, &entry,
                 sizeof entry);
    Elf64_Versym any = VER_NDX_GLOBAL;
    if (file->version_section)
        binary_patch(file, file->version_section->bytes.data + number * sizeof any, &any,
                     sizeof any);
}

static bool path_has(const char *path, const char *folder) {
    strings folders = str_split(str_replace(path, "${ORIGIN}", "$ORIGIN"), ":");
    return strings_have(folders, folder) || strings_have(folders, str_format("%s/", folder));
}

/* A file with no search path gets DT_RPATH. With DT_RUNPATH it would no longer find its libraries
 * through the DT_RPATH of the program that loads it. */
static void extend_search_path(const binary *file, const char *folder, buffer *table,
                               dynamic_entries *entries) {
    const Elf64_Dyn *old = binary_dynamic(file, DT_RUNPATH);
    if (!old)
        old = binary_dynamic(file, DT_RPATH);
    if (!old) {
        PUSH(*entries, (Elf64_Dyn){.d_tag = DT_RPATH, .d_un.d_val = add_string(table, folder)});
        return;
    }
    const char *path = binary_string(file, old->d_un.d_val);
    if (path_has(path, folder))
        return;
    uint32_t longer = add_string(table, str_format("%s%s%s", path, *path ? ":" : "", folder));
    EACH(i, *entries)
        if (entries->at[i].d_tag == old->d_tag)
            entries->at[i].d_un.d_val = longer;
}

void bind_to_shared_shim(binary *file, const char *folder, layout_request *request) {
    buffer table = {0};
    buf_add(&table, file->string_section->bytes.data, file->string_section->bytes.size);
    EACH(i, file->symbols)
        if (is_import(&file->symbols.at[i]) &&
            kiln_shim_classify(file->symbols.at[i].name) == KILN_IMPORT_RENAMED)
            rename_import(file, i, &table);
    /* After the other libraries, since a sanitizer's must be the first. */
    size_t place = 0;
    EACH(i, file->dynamic)
        if (file->dynamic.at[i].d_tag == DT_NEEDED)
            place = i + 1;
    dynamic_entries entries = {0};
    for (size_t i = 0; i <= file->dynamic.count; i++) {
        if (i == place)
            PUSH(entries, (Elf64_Dyn){.d_tag = DT_NEEDED,
                                      .d_un.d_val = add_string(&table, KILN_SHIM_SONAME)});
        if (i < file->dynamic.count)
            PUSH(entries, file->dynamic.at[i]);
    }
    extend_search_path(file, str_format("$ORIGIN%s%s", *folder ? "/" : "", folder), &table,
                       &entries);
    request->dynamic = entries;
    request->strings = buf_span(&table);
}

bool bind_read_shim(const host_machine *machine, span *out) {
    const char *path =
        str_format("%s/lib/kiln/%s/" KILN_SHIM_SONAME, process_prefix(), machine->name);
    if (!file_exists(path))
        return FAIL("it needs the shim for %s, and %s is missing; run kiln on such a machine, or "
                    "build kiln with `make CROSS=%s-linux` too, and install it",
                    machine->name, path, machine->name);
    return file_read(path, out);
}
