/* A linked ELF shared library or program, as the dynamic linker sees it. Its bytes are a private
 * copy, which the functions here change in place. */
#ifndef SHRINK_BINARY_H
#define SHRINK_BINARY_H

#include "elf_file.h"
#include "processor.h"

/* glibc's header has this as SHT_RELR, from 2.36 on. */
enum { SECTION_PACKED_RELOCATIONS = 19 };

typedef VEC(Elf64_Dyn) dynamic_entries;
typedef VEC(Elf64_Phdr) segment_list;

typedef struct {
    span bytes;
    elf_file elf;
    const host_machine *machine;
    segment_list segments;
    const elf_section *dynamic_section, *symbol_section, *string_section;
    const elf_section *version_section; /* or NULL */
    dynamic_entries dynamic;            /* without the closing DT_NULL */
    VEC(elf_symbol) symbols;            /* the dynamic ones */
    VEC(Elf64_Rela) relocations;        /* sorted by the address that they change */
    bool has_packed_relocations;
} binary;

/* `bytes` must be writable. Every loaded section is then known to lie inside a segment. */
bool binary_parse(span bytes, binary *out);

/* NULL if there is none. */
const elf_section *binary_section(const binary *file, const char *name);
const Elf64_Dyn *binary_dynamic(const binary *file, int64_t tag);

/* A string of the dynamic string table, or "" for a wrong offset. */
const char *binary_string(const binary *file, uint64_t offset);

/* The file's bytes from an address to the end of its segment. Empty if it has none there. */
span binary_bytes_at(const binary *file, uint64_t address);

/* What a relocation stores, before the load address is added. 0 if that is in another file. */
uint64_t binary_relocation_target(const binary *file, const Elf64_Rela *relocation);

/* The pointer that is stored at an address, from its relocation if it has one. */
uint64_t binary_pointer(const binary *file, uint64_t address);

/* Overwrites bytes of the file. `place` must point into it. */
void binary_patch(binary *file, const char *place, const void *data, size_t size);

static inline bool section_is_loaded(const Elf64_Shdr *section) {
    return section->sh_flags & SHF_ALLOC;
}

#endif
