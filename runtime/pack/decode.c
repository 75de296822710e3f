/* Gets one image: from the spares, from the user's cache, or by decoding its block. */
#include "beside.h"
#include "cache.h"
#include "members.h"
#include "spares.h"

#include <stdlib.h>

_Atomic(const kiln_beside_table *) kiln_beside;

/* Only kiln_enable_extreme links the cache. */
#ifndef __APPLE__
#pragma weak kiln_cache_read
#pragma weak kiln_cache_write
#endif

static bool cache_is_linked(void) {
#ifdef __APPLE__
    return true;
#else
    return kiln_cache_read;
#endif
}

/* A device that needs one image of a block will probably need the others for its target. */
static void want_neighbours(const kiln_view *view, const kiln_block_record *block,
                            const kiln_image_record *image, kiln_block_output *outputs,
                            uint32_t end) {
    for (uint32_t i = 0; i < end; i++)
        if (!outputs[i].bytes && kiln_member_image(view, block, i)->target == image->target)
            outputs[i].bytes = malloc(outputs[i].size + KILN_BLOCK_SLACK);
}

static kiln_status decode_block(kiln_view *view, const kiln_block_record *block,
                                const kiln_image_record *image, bool slow, bool cached, void *out) {
    uint32_t position = image->member - block->first_member;
    kiln_block_output *outputs = kiln_members_list(view, block);
    if (!outputs)
        return KILN_NO_MEMORY();
    outputs[position].bytes = out;
    if (slow) {
        /* The earlier images are decoded anyway. The later ones are worth the wait to a program
         * that is back for more of the same block. */
        kiln_lock_acquire(&view->lock);
        bool again = view->last_slow_block == block;
        view->last_slow_block = block;
        kiln_lock_release(&view->lock);
        want_neighbours(view, block, image, outputs, again ? block->member_count : position);
    }
    kiln_status status = kiln_members_decode(view, block, outputs);
    for (uint32_t i = 0; status == KILN_OK && i < block->member_count; i++) {
        if (outputs[i].bytes && cached)
            kiln_cache_write(kiln_member_image(view, block, i)->content_hash, outputs[i].bytes,
                             outputs[i].size);
        if (outputs[i].bytes && i != position) {
            kiln_spares_keep(view, block->first_member + i, outputs[i].bytes, outputs[i].size);
            outputs[i].bytes = NULL;
        }
    }
    outputs[position].bytes = NULL;
    kiln_members_free(block, outputs);
    return status;
}

static kiln_status decode_here(kiln_view *view, const kiln_image_record *image, char *out) {
    const kiln_block_record *block =
        kiln_view_block(view, kiln_view_member(view, image->member)->block);
    const kiln_codec *codec = kiln_codec_find(block->codec);
    bool slow = codec && codec->slow;
    bool cached = codec && codec->cached && cache_is_linked() && !view->uncached;
    out[image->size] = 0;
    if (slow && kiln_spares_take(view, image->member, out))
        return KILN_OK;
    if (cached && kiln_cache_read(image->content_hash, out, image->size))
        return KILN_OK;
    return decode_block(view, block, image, slow, cached, out);
}

static kiln_status decode(kiln_view *view, uint32_t index, void **out) {
    kiln_location place;
    KILN_TRY(kiln_view_locate(view, index, &place));
    const kiln_image_record *image = kiln_view_image(place.view, place.image);
    if (!*out)
        *out = malloc((size_t)image->size + KILN_BLOCK_SLACK);
    if (!*out)
        return kiln_location_blame(&place, KILN_NO_MEMORY());
    return kiln_location_blame(&place, decode_here(place.view, image, *out));
}

kiln_status kiln_view_decode_into(kiln_view *view, uint32_t image, void *out) {
    return decode(view, image, &out);
}

kiln_status kiln_view_decode(kiln_view *view, uint32_t image, void **out) {
    void *bytes = NULL;
    kiln_status status = decode(view, image, &bytes);
    if (status == KILN_OK)
        *out = bytes;
    else
        free(bytes);
    return status;
}
