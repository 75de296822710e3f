/* The codecs that know nothing of what an image is. */
#include "encoders.h"

#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum { QUICK_LEVEL = 1, STRONG_LEVEL = 19 };

bool encode_none(const block_input *images, size_t count, uint8_t **out, size_t *out_size) {
    *out = count == 1 ? malloc(images->size + 1) : NULL;
    if (!*out)
        return false;
    memcpy(*out, images->bytes, images->size);
    *out_size = images->size;
    return true;
}

static bool encode_frame(const block_input *image, int level, uint8_t **out, size_t *out_size) {
    size_t capacity = ZSTD_compressBound(image->size);
    *out = malloc(capacity);
    if (!*out)
        return false;
    *out_size = ZSTD_compress(*out, capacity, image->bytes, image->size, level);
    if (!ZSTD_isError(*out_size))
        return true;
    free(*out);
    return false;
}

bool encode_zstd_quickly(const block_input *images, size_t count, uint8_t **out, size_t *out_size) {
    return count == 1 && encode_frame(images, QUICK_LEVEL, out, out_size);
}

bool encode_zstd(const block_input *images, size_t count, uint8_t **out, size_t *out_size) {
    return count == 1 && encode_frame(images, STRONG_LEVEL, out, out_size);
}
