#include "elf_sections.h"

#include "little_endian.h"

#include <stdlib.h>

enum { EM_CUDA = 190, EM_AMDGPU = 224, EI_ABIVERSION = 8 };
enum { SHF_ALLOC = 2, SHF_EXECINSTR = 4 };
enum {
    SHT_PROGBITS = 1,
    SHT_SYMTAB = 2,
    SHT_STRTAB = 3,
    SHT_RELA = 4,
    SHT_NOBITS = 8,
    SHT_REL = 9,
    SHT_DYNSYM = 11,
    SHT_CUDA_INFO = 0x70000000,
    SHT_CUDA_CAPMERC = 0x70000016,
    SHT_CUDA_MERCURY_RELA = 0x70000082,
    SHT_CUDA_MERCURY_INFO = 0x70000083,
    SHT_CUDA_MERCURY_SYMTAB = 0x70000085,
};

bool kiln_elf_read_header(const uint8_t *image, size_t size, uint32_t count,
                          kiln_elf_layout *layout) {
    if (size < KILN_ELF_HEADER_BYTES || size > UINT32_MAX || memcmp(image, "\177ELF\2\1", 6) != 0)
        return false;
    uint64_t headers = kiln_load64(image + KILN_E_SHOFF);
    if (headers < KILN_ELF_HEADER_BYTES || headers > size)
        return false;
    if (count == 0 || count > (size - headers) / KILN_ELF_SECTION_HEADER_BYTES)
        return false;
    *layout = (kiln_elf_layout){
        .headers = (uint32_t)headers,
        .names = kiln_load16(image + KILN_E_SHSTRNDX),
        .count = count,
    };
    switch (kiln_load16(image + KILN_E_MACHINE)) {
    case EM_CUDA:
        layout->machine = KILN_MACHINE_NVIDIA;
        /* ABI version 8 moved the SM to the second byte of the flags. */
        layout->architecture = image[KILN_E_FLAGS + (image[EI_ABIVERSION] >= 8)];
        return true;
    case EM_AMDGPU:
        layout->machine = KILN_MACHINE_AMD;
        layout->architecture = image[KILN_E_FLAGS];
        return true;
    default:
        return false;
    }
}

static kiln_section_kind kind_of(const uint8_t *header) {
    uint64_t flags = kiln_load64(header + KILN_SH_FLAGS);
    switch (kiln_load32(header + KILN_SH_TYPE)) {
    case SHT_NOBITS:
        return KILN_SECTION_UNCLAIMED;
    case SHT_PROGBITS:
        if (flags & SHF_EXECINSTR)
            return KILN_SECTION_CODE;
        return flags & SHF_ALLOC ? KILN_SECTION_OTHER : KILN_SECTION_UNLOADED;
    case SHT_STRTAB:
        return KILN_SECTION_STRINGS;
    case SHT_SYMTAB:
    case SHT_DYNSYM:
    case SHT_CUDA_MERCURY_SYMTAB:
        return KILN_SECTION_SYMBOLS;
    case SHT_REL:
        return KILN_SECTION_REL;
    case SHT_RELA:
    case SHT_CUDA_MERCURY_RELA:
        return KILN_SECTION_RELA;
    case SHT_CUDA_INFO:
    case SHT_CUDA_MERCURY_INFO:
        return KILN_SECTION_ATTRIBUTES;
    case SHT_CUDA_CAPMERC:
        return KILN_SECTION_CAPSULE;
    default:
        return KILN_SECTION_OTHER;
    }
}

bool kiln_elf_claim_sections(const uint8_t *image, size_t size, kiln_elf_layout *layout) {
    layout->sections = calloc(layout->count, sizeof *layout->sections);
    if (!layout->sections)
        return false;
    uint64_t headers_end =
        layout->headers + (uint64_t)layout->count * KILN_ELF_SECTION_HEADER_BYTES;
    uint64_t claimed_end = KILN_ELF_HEADER_BYTES;
    const uint8_t *header = image + layout->headers;
    for (uint32_t i = 0; i < layout->count; i++, header += KILN_ELF_SECTION_HEADER_BYTES) {
        uint64_t offset = kiln_load64(header + KILN_SH_OFFSET);
        uint64_t bytes = kiln_load64(header + KILN_SH_SIZE);
        kiln_section_kind kind = kind_of(header);
        if (kind == KILN_SECTION_UNCLAIMED || bytes == 0)
            continue;
        if (offset < claimed_end || offset > size || bytes > size - offset)
            continue;
        if (offset < headers_end && offset + bytes > layout->headers)
            continue;
        claimed_end = offset + bytes;
        layout->sections[i] = (kiln_section){
            .kind = kind,
            .offset = (uint32_t)offset,
            .size = (uint32_t)bytes,
            .link = kiln_load32(header + KILN_SH_LINK),
        };
    }
    return true;
}
