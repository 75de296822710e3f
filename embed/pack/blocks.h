/* Chooses which images are coded together. */
#ifndef EMBED_BLOCKS_H
#define EMBED_BLOCKS_H

#include "levels.h"
#include "parts.h"

typedef VEC(image *) image_list;

typedef struct {
    image_list images; /* in the order in which they are coded */
    uint64_t bytes;
    const encoding *method;
} planned_block;

typedef struct {
    image *copy;
    const image *original; /* in the same file, and in some block */
} duplicate;

typedef struct {
    VEC(planned_block) blocks;
    VEC(duplicate) duplicates;
} block_plan;

/* No block has images of two groups. Each image must have its size, hash and module's number. */
block_plan blocks_plan(const library *lib, target_groups groups, const level_settings *level);

#endif
