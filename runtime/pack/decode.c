/* From stored bytes to the bytes that a driver may see. */
#include "beside.h"

#include <stdlib.h>
#include <zstd.h>

_Atomic(const kiln_beside_table *) kiln_beside;

static kiln_status unzstd(const kiln_image_record *image, const void *stored, const void *base,
                          size_t base_size, void *out) {
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context)
        return KILN_NO_MEMORY();
    /* An image never starts with zstd's dictionary magic, so the base counts as plain content. */
    size_t size = ZSTD_decompress_usingDict(context, out, image->size, stored, image->stored_size,
                                            base, base_size);
    ZSTD_freeDCtx(context);
    if (size != image->size)
        return KILN_FAIL(KILN_ERROR_DAMAGED, "the image does not decode to its recorded size");
    return KILN_OK;
}

#pragma weak kiln_decode_lzma

/* Decodes chain[0]. `base` is chain[1] decoded, for the codec that needs it so. */
static kiln_status decode_one(kiln_view *view, const uint32_t *chain, size_t length,
                              const void *base, char **out) {
    const kiln_image_record *image = kiln_view_image(view, *chain);
    const char *stored = (const char *)view + image->offset;
    *out = malloc((size_t)image->size + 1);
    if (!*out)
        return KILN_NO_MEMORY();
    (*out)[image->size] = 0;
    if (image->codec == KILN_CODEC_ZSTD)
        KILN_TRY(
            unzstd(image, stored, base, base ? kiln_view_image(view, image->base)->size : 0, *out));
    else if (image->codec == KILN_CODEC_LZMA && kiln_decode_lzma)
        KILN_TRY(kiln_decode_lzma(view, chain, length, *out));
    else if (image->codec == KILN_CODEC_NONE && image->size == image->stored_size)
        memcpy(*out, stored, image->size);
    else
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED,
                         "the program has no decoder for compression %u; call "
                         "kiln_enable_smallest, or upgrade kiln",
                         image->codec);
    return kiln_view_mismatch(KILN_ERROR_DAMAGED, image->content_hash,
                              kiln_hash_bytes(*out, image->size), "the decoded image is damaged");
}

kiln_status kiln_view_decode(kiln_view *view, uint32_t image, void **out) {
    const kiln_beside_table *beside = kiln_beside;
    if (beside && (kiln_view_image(view, image)->flags & KILN_IMAGE_BESIDE))
        return beside->decode(view, image, out);
    uint32_t chain[KILN_MAX_CHAIN];
    size_t length = 0;
    bool one_stream = kiln_view_image(view, image)->codec == KILN_CODEC_LZMA;
    do {
        const kiln_image_record *link = kiln_view_image(view, image);
        KILN_TRY(
            kiln_view_blame(view, image,
                            kiln_view_mismatch(KILN_ERROR_DAMAGED, link->stored_hash,
                                               kiln_hash_bytes((const char *)view + link->offset,
                                                               link->stored_size),
                                               "the stored image is damaged")));
        chain[length++] = image;
        image = link->base;
    } while (image != KILN_NONE);
    char *base = NULL;
    for (size_t at = one_stream ? 1 : length; at--;) {
        char *next = NULL;
        kiln_status status = decode_one(view, chain + at, length - at, base, &next);
        free(base);
        base = next;
        if (status != KILN_OK) {
            free(base);
            return kiln_view_blame(view, chain[at], status);
        }
    }
    *out = base;
    return KILN_OK;
}

kiln_status kiln_view_verify(kiln_view *view) {
    uint64_t end = view->index_end;
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_IMAGES); i++) {
        const kiln_image_record *image = kiln_view_image(view, i);
        void *bytes = NULL;
        if (!kiln_beside_missing(view, i))
            KILN_TRY(kiln_view_decode(view, i, &bytes));
        free(bytes);
        if (image->offset > end)
            break;
        if (image->offset + image->stored_size > end)
            end = image->offset + image->stored_size;
    }
    static const char padding[KILN_PACK_ALIGN];
    if (view->size - end >= sizeof padding ||
        memcmp((const char *)view + end, padding, view->size - end) != 0)
        return KILN_FAIL(KILN_ERROR_DAMAGED,
                         "library '%s' is damaged: it has bytes that belong to no image",
                         view->name);
    return KILN_OK;
}
