/* The decoder of the `default` level. The input is an image's size in two bytes, and then a block.
 * It is decoded as it is, and again with its streams taken for raw and put into zstd frames, since
 * few changes to a frame would get past zstd to the transforms. */
#include "fuzz.h"

#include "layout/ptx_tokens.h"
#include "streams/amd_streams.h"
#include "streams/sass_streams.h"
#include "varint.h"

#include <stdlib.h>
#include <zstd.h>

/* Each buffer has exactly its size, so that the sanitizer sees any overrun. */
static void decode(span block, size_t image_size) {
    uint8_t *stored = malloc(block.size + !block.size);
    kiln_block_output image = {.bytes = malloc(image_size + KILN_BLOCK_SLACK), .size = image_size};
    memcpy(stored, block.data, block.size);
    kiln_decode_streams(stored, block.size, &image, 1);
    free(image.bytes);
    free(stored);
}

static void add_varint(buffer *out, size_t value) {
    uint8_t bytes[KILN_VARINT_BYTES];
    buf_add(out, bytes, (size_t)(kiln_write_varint(bytes, (uint32_t)value) - bytes));
}

static void add_frame(buffer *out, const uint8_t *bytes, size_t size) {
    static ZSTD_CCtx *context;
    if (!context)
        context = ZSTD_createCCtx();
    size_t capacity = ZSTD_compressBound(size);
    void *frame = mem_alloc(capacity);
    size_t stored = ZSTD_compressCCtx(context, frame, capacity, bytes, size, -5);
    HOLDS(!ZSTD_isError(stored));
    add_varint(out, stored);
    buf_add(out, frame, stored);
}

/* The raw form is the transform, a choice of one image or two alike, and each stream after its
 * size. With two images, the decoder has to stop early. */
static span with_frames(kiln_reader in) {
    static const uint32_t stream_counts[KILN_TRANSFORM_COUNT] = {
        [KILN_TRANSFORM_NONE] = 1,
        [KILN_TRANSFORM_SASS] = KILN_SASS_STREAMS,
        [KILN_TRANSFORM_PTX] = KILN_PTX_STREAMS,
        [KILN_TRANSFORM_AMD] = KILN_AMD_STREAMS};
    uint32_t transform = kiln_read_varint(&in) % KILN_TRANSFORM_COUNT;
    uint32_t images = 1 + kiln_read_varint(&in) % 2;
    buffer block = {0}, sizes = {0}, frames = {0};
    for (uint32_t s = 0; s < stream_counts[transform]; s++) {
        size_t size = kiln_read_varint(&in), left = (size_t)(in.end - in.at);
        size = size < left ? size : left;
        const uint8_t *share = kiln_read_bytes(&in, size);
        buffer stream = {0};
        for (uint32_t i = 0; i < images; i++)
            buf_add(&stream, share, size);
        add_varint(&sizes, size);
        if (size)
            add_frame(&frames, (const uint8_t *)stream.data, stream.size);
    }
    add_varint(&block, transform);
    add_varint(&block, images);
    for (uint32_t i = 0; i < images; i++)
        buf_add(&block, sizes.data, sizes.size);
    buf_add(&block, buf_str(&frames), frames.size);
    return buf_span(&block);
}

void fuzz_one(span input) {
    uint16_t image_size;
    if (input.size < sizeof image_size)
        return;
    memcpy(&image_size, input.data, sizeof image_size);
    span block = {input.data + sizeof image_size, input.size - sizeof image_size};
    decode(block, image_size);
    decode(with_frames(kiln_reader_of(block.data, block.size)), image_size);
}
