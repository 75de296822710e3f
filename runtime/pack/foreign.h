/* Finds the packs in a COFF or Mach-O object, or in a Windows or macOS program or library. Linux's
 * loader does without this; the command has it everywhere. */
#ifndef KILN_FOREIGN_H
#define KILN_FOREIGN_H

#include "container.h"

#define KILN_MACHO_SEGMENT "__TEXT"
#define KILN_MACHO_SECTION "__kiln"

enum { KILN_COFF_X86_64 = 0x8664, KILN_COFF_AARCH64 = 0xaa64 };
#define KILN_MACHO_MAGIC 0xfeedfacfU
enum { KILN_MACHO_SEGMENT_COMMAND = 0x19 };

typedef struct {
    uint16_t machine, section_count;
    uint32_t time, symbols, symbol_count;
    uint16_t optional_size, flags;
} kiln_coff_header;

typedef struct {
    char name[8];
    uint32_t virtual_size, address, size, offset, relocations, lines;
    uint16_t relocation_count, line_count;
    uint32_t flags;
} kiln_coff_section;

typedef struct {
    uint32_t magic, cpu, subtype, kind, command_count, commands_size, flags, reserved;
} kiln_macho_header;

typedef struct {
    uint32_t command, size;
    char name[16];
    uint64_t address, memory_size, offset, file_size;
    uint32_t most_access, access, section_count, flags;
} kiln_macho_segment;

typedef struct {
    char name[16], segment[16];
    uint64_t address, size;
    uint32_t offset, align, relocations, relocation_count, flags, reserved[3];
} kiln_macho_section;

bool kiln_foreign_is(const void *bytes, size_t size);

/* As kiln_container_walk, for bytes that kiln_foreign_is accepts. */
kiln_status kiln_foreign_walk(const void *bytes, size_t size, kiln_pack_visitor visit,
                              void *context);

#endif
