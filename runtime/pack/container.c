#include "container.h"

#ifndef _WIN32
#include <elf.h>
#endif
#ifndef __ELF__
#include "foreign.h"
#endif

/* Packs follow each other by their sizes. Only a section that the linker shares with other large
 * data has to be searched for them. */
kiln_status kiln_container_walk_run(const char *bytes, uint64_t size, bool shared,
                                    kiln_pack_visitor visit, void *context) {
    uint64_t at = 0;
    do {
        const kiln_pack_header *pack = (const void *)(bytes + at);
        if (shared && (size - at < sizeof *pack ||
                       memcmp(pack->magic, KILN_PACK_MAGIC, sizeof pack->magic) != 0)) {
            at += _Alignof(kiln_pack_header); /* the section itself may be aligned no better */
            continue;
        }
        KILN_TRY(kiln_view_check_header(pack, size - at));
        KILN_TRY(visit(context, pack));
        at += pack->size;
    } while (at < size);
    return KILN_OK;
}

#ifndef _WIN32
static bool name_starts(const char *names, uint64_t size, uint32_t offset, const char *prefix,
                        size_t length) {
    return kiln_container_fits(offset, length, size) && memcmp(names + offset, prefix, length) == 0;
}

static kiln_status walk_elf(const char *bytes, size_t size, kiln_pack_visitor visit,
                            void *context) {
    static const char malformed[] = "not a whole 64-bit ELF file with section headers";
    const Elf64_Ehdr *header = (const void *)bytes;
    if (size < sizeof *header || header->e_ident[EI_CLASS] != ELFCLASS64 || !header->e_shoff ||
        header->e_shoff % 8 || !kiln_container_fits(header->e_shoff, sizeof(Elf64_Shdr), size))
        return KILN_FAIL(KILN_ERROR_DAMAGED, malformed);
    const Elf64_Shdr *sections = (const void *)(bytes + header->e_shoff);
    uint64_t count = header->e_shnum ? header->e_shnum : sections->sh_size;
    uint32_t table = header->e_shstrndx == SHN_XINDEX ? sections->sh_link : header->e_shstrndx;
    if (count > (size - header->e_shoff) / sizeof *sections || table >= count ||
        !kiln_container_fits(sections[table].sh_offset, sections[table].sh_size, size))
        return KILN_FAIL(KILN_ERROR_DAMAGED, malformed);
    const char *names = bytes + sections[table].sh_offset;
    uint64_t names_size = sections[table].sh_size;
    for (const Elf64_Shdr *section = sections; section < sections + count; section++) {
        bool own =
            name_starts(names, names_size, section->sh_name, KILN_SECTION, sizeof KILN_SECTION);
        bool shared = name_starts(names, names_size, section->sh_name, KILN_LARGE_SECTION,
                                  sizeof KILN_LARGE_SECTION - 1);
        if (section->sh_type != SHT_PROGBITS || !(own || (shared && section->sh_offset % 8 == 0)))
            continue;
        if (section->sh_offset % 8 ||
            !kiln_container_fits(section->sh_offset, section->sh_size, size))
            return KILN_FAIL(KILN_ERROR_DAMAGED, malformed);
        KILN_TRY(kiln_container_walk_run(bytes + section->sh_offset, section->sh_size, shared,
                                         visit, context));
    }
    return KILN_OK;
}
#endif

kiln_status kiln_container_walk(const void *bytes, size_t size, kiln_pack_visitor visit,
                                void *context) {
#ifndef _WIN32
    if (size >= SELFMAG && memcmp(bytes, ELFMAG, SELFMAG) == 0)
        return walk_elf(bytes, size, visit, context);
#endif
#ifndef __ELF__
    if (kiln_foreign_is(bytes, size))
        return kiln_foreign_walk(bytes, size, visit, context);
#endif
    return kiln_container_walk_run(bytes, size, false, visit, context);
}
