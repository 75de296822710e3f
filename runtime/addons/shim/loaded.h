/* A program or library as the dynamic linker has loaded it. The linker has already relied on all
 * that is read here. */
#ifndef KILN_SHIM_LOADED_H
#define KILN_SHIM_LOADED_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const Elf64_Rela *rows;
    size_t count;
} kiln_relocations;

typedef struct {
    const char *path; /* empty for the program */
    uintptr_t base, begin, end;
    uintptr_t relro_begin, relro_end; /* what became read-only once it was relocated */
    const Elf64_Dyn *dynamic;
    const Elf64_Sym *symbols;
    const char *strings;
    const Elf64_Versym *versions;
    const Elf64_Verneed *needed_versions;
    bool defines_versions;
    kiln_relocations relocations[2]; /* the PLT's, and the others that have a symbol */
} kiln_loaded;

/* A function that the binary imports, and the slot of its global offset table for it. */
typedef struct {
    const char *name;
    size_t symbol;
    uintptr_t *slot;
} kiln_loaded_import;

void kiln_loaded_read(const struct dl_phdr_info *info, kiln_loaded *out);
bool kiln_loaded_find(uintptr_t address, kiln_loaded *out);

static inline bool kiln_loaded_holds(const kiln_loaded *loaded, uintptr_t address) {
    return address >= loaded->begin && address < loaded->end;
}

/* The first needed library whose name starts so, or NULL. */
const char *kiln_loaded_needs(const kiln_loaded *loaded, const char *prefix);

/* *position starts at 0. False after the last import. */
bool kiln_loaded_next_import(const kiln_loaded *loaded, size_t *position, kiln_loaded_import *out);

/* The symbol version that an import asks for, or NULL. */
const char *kiln_loaded_version(const kiln_loaded *loaded, const kiln_loaded_import *import);

#endif
