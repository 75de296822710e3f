/* A 64-bit little-endian ELF file, with every section and symbol checked against its bounds. */
#ifndef IMAGE_ELF_FILE_H
#define IMAGE_ELF_FILE_H

#include "cursor.h"
#include "fail.h"

#include <elf.h>

typedef struct {
    const char *name;
    Elf64_Shdr header;
    span bytes; /* empty for a section that takes no room in the file */
} elf_section;

typedef struct {
    const char *name;
    Elf64_Sym entry;
    const elf_section *section; /* NULL if it is undefined or absolute */
} elf_symbol;

typedef struct {
    Elf64_Ehdr header;
    VEC(elf_section) sections;
    VEC(elf_symbol) symbols; /* .symtab, or .dynsym in a stripped file */
    uint64_t name_budget;    /* for the parser */
} elf_file;

bool elf_parse(span bytes, elf_file *out);

/* Empty if there is no such section. */
span elf_section_bytes(const elf_file *file, const char *name);

/* The symbol's initial contents; empty if the file does not hold them. */
span elf_symbol_bytes(const elf_file *file, const elf_symbol *symbol);

/* The contents of the first note with this owner and type, or empty. */
span elf_note(const elf_file *file, const char *owner, uint32_t kind);

static inline bool elf_symbol_is(const elf_symbol *symbol, unsigned kind) {
    return symbol->section && ELF64_ST_TYPE(symbol->entry.st_info) == kind;
}

#endif
