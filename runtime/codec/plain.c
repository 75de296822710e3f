/* The codecs that know nothing of what an image is. Their blocks hold one image. */
#include "codec.h"
#include "zstd_context.h"

#include <stdlib.h>
#include <string.h>

kiln_status kiln_decode_none(const uint8_t *stored, size_t stored_size,
                             const kiln_block_output *images, size_t count) {
    if (count != 1 || images->size != stored_size)
        return KILN_ERROR_DAMAGED;
    if (images->bytes)
        memcpy(images->bytes, stored, stored_size);
    return KILN_OK;
}

kiln_status kiln_decode_zstd(const uint8_t *stored, size_t stored_size,
                             const kiln_block_output *images, size_t count) {
    if (count != 1)
        return KILN_ERROR_DAMAGED;
    if (!images->bytes)
        return KILN_OK;
    kiln_chain_link only = {.stored = stored, .stored_size = stored_size, .size = images->size};
    return kiln_decode_zstd_chain(&only, 1, images->bytes);
}

kiln_status kiln_decode_zstd_chain(const kiln_chain_link *links, size_t count, uint8_t *out) {
    ZSTD_DCtx *context = kiln_zstd_take();
    kiln_status status = context ? KILN_OK : KILN_ERROR_MEMORY;
    uint8_t *base = NULL;
    for (size_t i = 0; status == KILN_OK && i < count; i++) {
        uint8_t *next = i + 1 == count ? out : malloc(links[i].size + 1);
        /* An image never starts with zstd's dictionary magic, so the base is plain content. */
        if (!next)
            status = KILN_ERROR_MEMORY;
        else if (ZSTD_decompress_usingDict(context, next, links[i].size, links[i].stored,
                                           links[i].stored_size, base,
                                           base ? links[i - 1].size : 0) != links[i].size)
            status = KILN_ERROR_DAMAGED;
        free(base);
        base = next == out ? NULL : next;
    }
    free(base);
    kiln_zstd_give_back(context);
    return status;
}
