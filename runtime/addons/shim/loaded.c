#include "loaded.h"

#include <string.h>

#if defined(__x86_64__)
enum { JUMP_SLOT = R_X86_64_JUMP_SLOT, GLOBAL_DATA = R_X86_64_GLOB_DAT };
#else
enum { JUMP_SLOT = R_AARCH64_JUMP_SLOT, GLOBAL_DATA = R_AARCH64_GLOB_DAT };
#endif

enum { VERSION_INDEX_MASK = 0x7fff };

static void *pointer_to(uintptr_t address) {
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static uint64_t dynamic_value(const kiln_loaded *loaded, int64_t tag) {
    for (const Elf64_Dyn *row = loaded->dynamic; row && row->d_tag != DT_NULL; row++)
        if (row->d_tag == tag)
            return row->d_un.d_val;
    return 0;
}

/* The dynamic linker adds the base to some of these addresses, and not to others. */
static const void *dynamic_table(const kiln_loaded *loaded, int64_t tag) {
    uintptr_t address = dynamic_value(loaded, tag);
    if (!address)
        return NULL;
    return pointer_to(kiln_loaded_holds(loaded, address) ? address : loaded->base + address);
}

static void read_segments(const struct dl_phdr_info *info, kiln_loaded *out) {
    *out = (kiln_loaded){.path = info->dlpi_name, .base = info->dlpi_addr, .begin = UINTPTR_MAX};
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        uintptr_t begin = out->base + segment->p_vaddr, end = begin + segment->p_memsz;
        if (segment->p_type == PT_LOAD) {
            out->begin = begin < out->begin ? begin : out->begin;
            out->end = end > out->end ? end : out->end;
        } else if (segment->p_type == PT_DYNAMIC) {
            out->dynamic = pointer_to(begin);
        } else if (segment->p_type == PT_GNU_RELRO) {
            out->relro_begin = begin;
            out->relro_end = end;
        }
    }
}

static kiln_relocations relocations(const kiln_loaded *loaded, int64_t table_tag, int64_t size_tag,
                                    size_t skipped) {
    const Elf64_Rela *rows = dynamic_table(loaded, table_tag);
    size_t count = dynamic_value(loaded, size_tag) / sizeof *rows;
    if (!rows || skipped > count)
        return (kiln_relocations){0};
    return (kiln_relocations){.rows = rows + skipped, .count = count - skipped};
}

void kiln_loaded_read(const struct dl_phdr_info *info, kiln_loaded *out) {
    read_segments(info, out);
    out->symbols = dynamic_table(out, DT_SYMTAB);
    out->strings = dynamic_table(out, DT_STRTAB);
    out->versions = dynamic_table(out, DT_VERSYM);
    out->needed_versions = dynamic_table(out, DT_VERNEED);
    out->defines_versions = dynamic_value(out, DT_VERDEF) != 0;
    out->relocations[0] = relocations(out, DT_JMPREL, DT_PLTRELSZ, 0);
    out->relocations[1] = relocations(out, DT_RELA, DT_RELASZ, dynamic_value(out, DT_RELACOUNT));
}

typedef struct {
    uintptr_t address;
    kiln_loaded *out;
} search;

static int read_if_holder(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    search *wanted = context;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *segment = &info->dlpi_phdr[i];
        uintptr_t offset = wanted->address - (info->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && offset < segment->p_memsz) {
            kiln_loaded_read(info, wanted->out);
            return 1;
        }
    }
    return 0;
}

bool kiln_loaded_find(uintptr_t address, kiln_loaded *out) {
    return dl_iterate_phdr(read_if_holder, &(search){.address = address, .out = out});
}

const char *kiln_loaded_needs(const kiln_loaded *loaded, const char *prefix) {
    for (const Elf64_Dyn *row = loaded->dynamic; row && row->d_tag != DT_NULL; row++)
        if (row->d_tag == DT_NEEDED &&
            strncmp(loaded->strings + row->d_un.d_val, prefix, strlen(prefix)) == 0)
            return loaded->strings + row->d_un.d_val;
    return NULL;
}

bool kiln_loaded_next_import(const kiln_loaded *loaded, size_t *position, kiln_loaded_import *out) {
    const kiln_relocations *first = &loaded->relocations[0], *second = &loaded->relocations[1];
    while (*position < first->count + second->count) {
        size_t at = (*position)++;
        const Elf64_Rela *row =
            at < first->count ? &first->rows[at] : &second->rows[at - first->count];
        if (ELF64_R_TYPE(row->r_info) != JUMP_SLOT && ELF64_R_TYPE(row->r_info) != GLOBAL_DATA)
            continue;
        const Elf64_Sym *symbol = &loaded->symbols[ELF64_R_SYM(row->r_info)];
        if (symbol->st_shndx != SHN_UNDEF)
            continue;
        *out = (kiln_loaded_import){.name = loaded->strings + symbol->st_name,
                                    .symbol = ELF64_R_SYM(row->r_info),
                                    .slot = pointer_to(loaded->base + row->r_offset)};
        return true;
    }
    return false;
}

/* The version tables are chains of offsets, which end with 0. */
static const void *follow(const void *from, Elf64_Word offset) {
    return offset ? (const char *)from + offset : NULL;
}

const char *kiln_loaded_version(const kiln_loaded *loaded, const kiln_loaded_import *import) {
    if (!loaded->versions)
        return NULL;
    unsigned index = loaded->versions[import->symbol] & VERSION_INDEX_MASK;
    for (const Elf64_Verneed *file = loaded->needed_versions; file;
         file = follow(file, file->vn_next))
        for (const Elf64_Vernaux *version = follow(file, file->vn_aux); version;
             version = follow(version, version->vna_next))
            if (version->vna_other == index)
                return loaded->strings + version->vna_name;
    return NULL;
}
