/* The sections of a cubin or an AMD code object, as the layout step sees them.
 *
 * Real images have sections that overlap: from sm_100 on, `.nv.merc.nv.global.init` is the same
 * bytes as `.nv.global.init`. A step that rewrote both could not be undone. So sections are taken
 * in the order of their headers, and one is *claimed* only if it lies inside the image, after the
 * last claimed section, and clear of the ELF header and the section headers. The layout step
 * touches claimed sections alone, and copies all other bytes.
 *
 *     section   bytes        claimed
 *     .symtab   100 to 148   yes
 *     .text     256 to 512   yes
 *     .alias    256 to 512   no: it starts before 512
 */
#ifndef KILN_ELF_SECTIONS_H
#define KILN_ELF_SECTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    KILN_ELF_HEADER_BYTES = 64,
    KILN_ELF_SECTION_HEADER_BYTES = 64,
    KILN_ELF_SYMBOL_BYTES = 24,
};

/* Positions in the ELF header, a section header and a symbol, under the ELF specification's names.
 */
enum { KILN_E_MACHINE = 18, KILN_E_SHOFF = 40, KILN_E_FLAGS = 48, KILN_E_SHNUM = 60 };
enum { KILN_E_SHSTRNDX = 62 };
enum { KILN_SH_NAME = 0, KILN_SH_TYPE = 4, KILN_SH_FLAGS = 8, KILN_SH_OFFSET = 24 };
enum { KILN_SH_SIZE = 32, KILN_SH_LINK = 40, KILN_SH_INFO = 44, KILN_SH_ADDRALIGN = 48 };
enum { KILN_ST_NAME = 0, KILN_ST_INFO = 4, KILN_ST_SHNDX = 6, KILN_ST_VALUE = 8 };
enum { KILN_ST_SIZE = 16 };

typedef enum {
    KILN_SECTION_UNCLAIMED,
    KILN_SECTION_OTHER,
    KILN_SECTION_CODE,
    KILN_SECTION_CAPSULE, /* .nv.capmerc.text.*: notes on the instructions of one code section */
    KILN_SECTION_STRINGS,
    KILN_SECTION_SYMBOLS,
    KILN_SECTION_REL,
    KILN_SECTION_RELA,
    KILN_SECTION_ATTRIBUTES, /* .nv.info* */
    KILN_SECTION_UNLOADED,   /* debugging data */
} kiln_section_kind;

typedef struct {
    kiln_section_kind kind;
    uint32_t offset, size; /* zero if unclaimed */
    uint32_t link;
} kiln_section;

typedef enum { KILN_MACHINE_NVIDIA, KILN_MACHINE_AMD } kiln_machine;

typedef struct {
    kiln_machine machine;
    uint32_t architecture; /* the SM's number, or AMD's EF_AMDGPU_MACH */
    uint32_t headers;      /* the offset of the section headers */
    uint32_t names;        /* the index of the section that holds the sections' names */
    uint32_t count;
    kiln_section *sections; /* malloc'ed */
} kiln_elf_layout;

/* Fills in all but `sections`. False unless the image is a 64-bit ELF file for one of the two
 * machines, under 4 GiB, with room for `count` section headers. Reads the first 64 bytes. */
bool kiln_elf_read_header(const uint8_t *image, size_t size, uint32_t count,
                          kiln_elf_layout *layout);

/* Fills in `sections` from the section headers. False if there is no memory. */
bool kiln_elf_claim_sections(const uint8_t *image, size_t size, kiln_elf_layout *layout);

#endif
