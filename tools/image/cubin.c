/* NVIDIA documents little of a cubin's layout. What is read here was measured on ptxas 12 and 13,
 * and the tests hold it against cuobjdump. */
#include "image.h"

#include <stdlib.h>

enum {
    NEW_ABI = 8,
    OLD_ABI_ARCH_SPECIFIC = 0x800,
    NEW_ABI_ARCH_SPECIFIC = 0x8,
    KERNEL_ENTRY = 0x10
};
enum { FORMAT_SIZED = 4 };
enum {
    INFO_PARAM = 0x17,
    INFO_API_VERSION = 0x37,
    INFO_LARGE_PARAM = 0x45,
    COMPAT_ARCH_SPECIFIC = 0x09
};
enum { MOST_PARAMETERS = 32764 };

bool cubin_next_attribute(cursor *in, cubin_attribute *out) {
    if (!cursor_more(in))
        return false;
    uint64_t format = cursor_little(in, 1);
    out->id = (unsigned)cursor_little(in, 1);
    out->value = cursor_bytes(in, format == FORMAT_SIZED ? cursor_little(in, 2) : 2);
    return !in->overrun;
}

static char find_suffix(const elf_file *file, unsigned number) {
    if (number < 90) /* the same flag meant something else on older GPUs */
        return 0;
    bool new_abi = file->header.e_ident[EI_ABIVERSION] >= NEW_ABI;
    if (file->header.e_flags & (new_abi ? NEW_ABI_ARCH_SPECIFIC : OLD_ABI_ARCH_SPECIFIC))
        return 'a';
    cursor in = cursor_at(elf_section_bytes(file, ".nv.compat"), 0);
    for (cubin_attribute next; cubin_next_attribute(&in, &next);)
        if (next.id == COMPAT_ARCH_SPECIFIC && next.value.size && *next.value.data)
            return 'a';
    /* An 'f' shows only in the command line that ptxas records. */
    span tool = elf_section_bytes(file, ".note.nv.tkinfo");
    const char *family = str_format("sm_%uf", number);
    return memmem(tool.data, tool.size, family, strlen(family)) ? 'f' : 0;
}

static bool read_kernel(span info, image_symbol *kernel, unsigned *toolkit) {
    cursor in = cursor_at(info, 0);
    for (cubin_attribute next; cubin_next_attribute(&in, &next);) {
        cursor value = cursor_at(next.value, 0);
        uint64_t first = cursor_little(&value, 4);
        if (next.id == INFO_API_VERSION)
            *toolkit = (unsigned)first;
        if (next.id != INFO_PARAM && next.id != INFO_LARGE_PARAM)
            continue;
        uint64_t ordinal = cursor_little(&value, 2), offset = cursor_little(&value, 2),
                 word = cursor_little(&value, 4);
        if (value.overrun || ordinal >= MOST_PARAMETERS || ordinal > info.size)
            return false;
        while (kernel->params.count <= ordinal)
            PUSH(kernel->params, (kiln_param_record){0});
        kernel->params.at[ordinal] = (kiln_param_record){
            (uint32_t)offset, (uint32_t)(next.id == INFO_PARAM ? word >> 18 : word & 0xffff)};
    }
    EACH(i, kernel->params)
        if (kernel->params.at[i].size == 0)
            return false;
    return !in.overrun;
}

static bool is_user_data(const char *section) {
    return str_starts(section, ".nv.global") || str_equal(section, ".nv.constant3");
}

bool cubin_read(const elf_file *file, image *out) {
    bool new_abi = file->header.e_ident[EI_ABIVERSION] >= NEW_ABI;
    out->target.number = file->header.e_flags >> (new_abi ? 8 : 0) & 0xff;
    out->target.suffix = find_suffix(file, out->target.number);
    if (out->target.number < 10)
        return FAIL("its ELF flags (0x%x) name no architecture", file->header.e_flags);
    map sections = {0};
    EACH(i, file->sections)
        map_put(&sections, file->sections.at[i].name, &file->sections.at[i]);
    unsigned toolkit = new_abi ? 0 : file->header.e_version; /* 10 * major + minor */
    EACH(i, file->symbols) {
        const elf_symbol *symbol = &file->symbols.at[i];
        if (elf_symbol_is(symbol, STT_OBJECT) && is_user_data(symbol->section->name))
            image_add_global(out, symbol->name);
        if (!elf_symbol_is(symbol, STT_FUNC) || !(symbol->entry.st_other & KERNEL_ENTRY))
            continue;
        image_symbol kernel = {.symbol = symbol->name};
        const elf_section *info = map_get(&sections, str_format(".nv.info.%s", symbol->name));
        if (!info || !read_kernel(info->bytes, &kernel, &toolkit))
            return FAIL("the parameter table of kernel '%s' is missing or damaged", symbol->name);
        PUSH(out->kernels, kernel);
    }
    /* A cubin needs a driver of its toolkit's major version. */
    out->record.min_driver = toolkit % 1000 / 10 * 1000;
    return true;
}
