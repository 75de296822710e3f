/* From a block's stored bytes to the bytes that a driver may see. Only runtime/pack uses this. */
#ifndef KILN_MEMBERS_H
#define KILN_MEMBERS_H

#include "view.h"

/* The first image that has the bytes of a block's member. */
static inline const kiln_image_record *
kiln_member_image(const kiln_view *view, const kiln_block_record *block, uint32_t position) {
    return kiln_view_image(view, kiln_view_member(view, block->first_member + position)->image);
}

/* An output for each of the block's members, with its size and no bytes. NULL if memory is short.
 */
kiln_block_output *kiln_members_list(const kiln_view *view, const kiln_block_record *block);

/* Frees the list, and the bytes of each output. */
void kiln_members_free(const kiln_block_record *block, kiln_block_output *outputs);

/* Checks the stored bytes, decodes the members whose outputs have bytes, checks each, and ends it
 * with a NUL. The message does not say which image it is about. */
kiln_status kiln_members_decode(const kiln_view *view, const kiln_block_record *block,
                                const kiln_block_output *outputs);

#endif
