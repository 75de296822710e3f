#include "elf_split.h"

#include "layout/elf_tables.h"
#include "layout/little_endian.h"

#include <stdlib.h>

static bool read_layout(const uint8_t *image, size_t size, kiln_elf_layout *layout) {
    if (!kiln_elf_read_header(image, size, 1, layout))
        return false;
    /* From 65,280 sections on, the count is in the first section header. */
    uint32_t count = kiln_load16(image + KILN_E_SHNUM);
    if (count == 0)
        count = kiln_load32(image + layout->headers + KILN_SH_SIZE);
    if (!kiln_elf_read_header(image, size, count, layout))
        return false;
    return kiln_elf_claim_sections(image, size, layout);
}

static void append(elf_pieces *out, const uint8_t *bytes, size_t size) {
    memcpy(out->tables + out->tables_size, bytes, size);
    out->tables_size += size;
}

static bool gather_tables(uint8_t *copy, size_t size, kiln_elf_cut cut, elf_pieces *out) {
    const kiln_elf_layout *layout = &out->layout;
    if (!kiln_elf_rewrite_sections(copy, layout, KILN_TO_DIFFERENCES))
        return false;
    if (!kiln_elf_rewrite_headers(copy, layout, KILN_TO_DIFFERENCES))
        return false;
    out->tables = malloc(KILN_ELF_COUNT_BYTES + size);
    if (!out->tables)
        return false;
    kiln_store32(out->tables, layout->count);
    out->tables_size = KILN_ELF_COUNT_BYTES;
    append(out, copy, KILN_ELF_HEADER_BYTES);
    append(out, copy + layout->headers, (size_t)layout->count * KILN_ELF_SECTION_HEADER_BYTES);
    for (kiln_elf_walk walk = {0}; kiln_elf_next_kept(layout, size, cut, &walk);)
        append(out, copy + walk.range.offset, walk.range.size);
    return true;
}

bool elf_split(const uint8_t *image, size_t size, kiln_elf_cut cut, elf_pieces *out) {
    *out = (elf_pieces){0};
    if (!read_layout(image, size, &out->layout))
        return false;
    uint8_t *copy = malloc(size);
    if (!copy)
        return false;
    memcpy(copy, image, size);
    bool done = gather_tables(copy, size, cut, out);
    free(copy);
    return done;
}

void elf_pieces_free(elf_pieces *pieces) {
    free(pieces->layout.sections);
    free(pieces->tables);
    *pieces = (elf_pieces){0};
}
