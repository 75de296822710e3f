/* Splits a binary's segments around the addresses that it no longer needs. */
#ifndef SHRINK_SEGMENTS_H
#define SHRINK_SEGMENTS_H

#include "binary.h"

typedef struct {
    uint64_t start, end;
} byte_range;

typedef VEC(byte_range) byte_ranges;

typedef struct {
    segment_list segments; /* the loaded ones have their new offsets, the others their old ones */
    byte_ranges removed;   /* from the old file, in order; each is a whole number of pages */
    uint64_t page;
    uint64_t start, end; /* of the addresses that the file takes */
} segment_plan;

/* `live` is the addresses of the sections that stay, in order, and `vacated` those that were given
 * up. The first `front_size` bytes of the file will hold its headers. */
bool segments_plan(const binary *file, uint64_t front_size, byte_ranges live, byte_ranges vacated,
                   segment_plan *out);

/* Where a byte of the old file is in the new one. */
uint64_t segments_offset(const segment_plan *plan, uint64_t old_offset);

/* Adds a segment whose addresses are above all the others'. */
void segments_add_load(segment_plan *plan, Elf64_Phdr load);

#endif
