/* Cuts the images of a block into pieces, and decides for each its lane and the earlier pieces that
 * it is coded against (see runtime/codec/model/pieces.h). These choices are stored, so they may
 * change from release to release. */
#ifndef EMBED_BLOCK_PLAN_H
#define EMBED_BLOCK_PLAN_H

#include "encoders.h"
#include "layout/array.h"
#include "layout/elf_split.h"
#include "model/instruction.h"
#include "model/pieces.h"

enum { NO_PIECE = 0 }; /* piece 0 is a blank */

typedef struct {
    kiln_piece_kind kind; /* a kernel, a capsule, a function or bytes */
    uint32_t image, offset, size;
    uint64_t name;          /* a hash, or 0 */
    uint32_t references[2]; /* pieces in the same lane. A capsule's first is its kernel */
    bool is_copy;           /* of its first reference */
    uint32_t lane;
} planned_piece;

typedef struct {
    kiln_dialect dialect;
    elf_pieces elf; /* empty unless the image is an ELF file */
} planned_image;

typedef struct {
    const block_input *inputs;
    size_t image_count;
    planned_image *images;
    KILN_ARRAY(planned_piece) pieces; /* by image, then by offset */
    uint32_t lane_count;
} block_plan;

static inline const uint8_t *bytes_of_piece(const block_plan *plan, const planned_piece *piece) {
    return plan->inputs[piece->image].bytes + piece->offset;
}

/* cut_pieces.c. False if there is no memory, or an image is too large. Either way, free the plan.
 */
bool cut_pieces(const block_input *inputs, size_t count, block_plan *plan);
void free_block_plan(block_plan *plan);

/* relate_pieces.c. Deals the pieces to lanes, of which each has about `lane_bytes` of the largest
 * image, and finds their references.
 * False if there is no memory. */
bool relate_pieces(block_plan *plan, size_t lane_bytes);

#endif
