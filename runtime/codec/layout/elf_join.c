#include "elf_join.h"

#include "elf_tables.h"
#include "little_endian.h"

#include <stdlib.h>

static bool is_cut(kiln_section section, kiln_elf_cut cut) {
    if (section.kind == KILN_SECTION_CAPSULE)
        return cut == KILN_CUT_CODE_AND_CAPSULES;
    return section.kind == KILN_SECTION_CODE;
}

bool kiln_elf_next_kept(const kiln_elf_layout *layout, size_t image_size, kiln_elf_cut cut,
                        kiln_elf_walk *walk) {
    size_t start = walk->resume ? walk->resume : KILN_ELF_HEADER_BYTES;
    if (start >= image_size)
        return false;
    while (walk->next_section < layout->count && !is_cut(layout->sections[walk->next_section], cut))
        walk->next_section++;

    kiln_elf_range hole = {.offset = image_size};
    if (walk->next_section < layout->count) {
        hole.offset = layout->sections[walk->next_section].offset;
        hole.size = layout->sections[walk->next_section].size;
    }
    if (start <= layout->headers && layout->headers < hole.offset) {
        hole.offset = layout->headers;
        hole.size = (size_t)layout->count * KILN_ELF_SECTION_HEADER_BYTES;
    } else {
        walk->next_section++;
    }
    walk->range = (kiln_elf_range){.offset = start, .size = hole.offset - start};
    walk->resume = hole.offset + hole.size;
    return true;
}

static kiln_status join(const uint8_t *tables, size_t tables_size, kiln_elf_cut cut, uint8_t *image,
                        size_t image_size, kiln_elf_layout *layout) {
    size_t at = KILN_ELF_COUNT_BYTES + KILN_ELF_HEADER_BYTES;
    if (tables_size < at)
        return KILN_ERROR_DAMAGED;
    const uint8_t *header = tables + KILN_ELF_COUNT_BYTES;
    if (!kiln_elf_read_header(header, image_size, kiln_load32(tables), layout))
        return KILN_ERROR_DAMAGED;
    size_t headers_size = (size_t)layout->count * KILN_ELF_SECTION_HEADER_BYTES;
    if (headers_size > tables_size - at)
        return KILN_ERROR_DAMAGED;
    memcpy(image, header, KILN_ELF_HEADER_BYTES);
    memcpy(image + layout->headers, tables + at, headers_size);
    at += headers_size;
    if (!kiln_elf_rewrite_headers(image, layout, KILN_FROM_DIFFERENCES))
        return KILN_ERROR_MEMORY;
    if (!kiln_elf_claim_sections(image, image_size, layout))
        return KILN_ERROR_MEMORY;

    for (kiln_elf_walk walk = {0}; kiln_elf_next_kept(layout, image_size, cut, &walk);) {
        if (walk.range.size > tables_size - at)
            return KILN_ERROR_DAMAGED;
        memcpy(image + walk.range.offset, tables + at, walk.range.size);
        at += walk.range.size;
    }
    if (at != tables_size)
        return KILN_ERROR_DAMAGED;
    if (!kiln_elf_rewrite_sections(image, layout, KILN_FROM_DIFFERENCES))
        return KILN_ERROR_MEMORY;
    return KILN_OK;
}

kiln_status kiln_elf_join(const uint8_t *tables, size_t tables_size, kiln_elf_cut cut,
                          uint8_t *image, size_t image_size, kiln_elf_layout *layout) {
    *layout = (kiln_elf_layout){0};
    kiln_status status = join(tables, tables_size, cut, image, image_size, layout);
    if (status != KILN_OK) {
        free(layout->sections);
        *layout = (kiln_elf_layout){0};
    }
    return status;
}
