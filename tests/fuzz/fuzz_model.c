/* The instruction model and the layout step. The first byte chooses the strength. The rest is an
 * image that must come back, and then says how to damage the coded block, which must do no harm. */
#include "block.h"
#include "encoders.h"
#include "fuzz.h"
#include "layout/ptx_tokenise.h"

#include <stdlib.h>

enum { LARGEST_IMAGE = 16 << 10 };

/* From malloc() and of the exact size, so that the sanitizer sees a step outside. */
static uint8_t *allocate(size_t size) {
    uint8_t *bytes = malloc(size);
    if (!bytes)
        abort();
    return bytes;
}

/* The image's checksum picks the place, so that the fuzzer can move it. */
static void damage(uint8_t *bytes, size_t size, block_input image) {
    uint32_t sum = 0;
    for (size_t i = 0; i < image.size; i++)
        sum = sum * 31 + image.bytes[i];
    if (size > 0)
        bytes[sum / 256 % size] ^= (uint8_t)(sum | 1);
}

static void try_model(bool strong, block_input image, kiln_block_output out) {
    kiln_block_decoder *decode = strong ? kiln_decode_extreme : kiln_decode_smallest;
    uint8_t *stored;
    size_t size;
    HOLDS((strong ? encode_extreme : encode_smallest)(&image, 1, &stored, &size));
    HOLDS(decode(stored, size, &out, 1) == KILN_OK);
    HOLDS(memcmp(out.bytes, image.bytes, image.size) == 0);
    damage(stored, size, image);
    decode(stored, size, &out, 1);
    /* The image as a block. `extreme` would spend its time in clearing tables. */
    if (!strong)
        decode(image.bytes, image.size, &out, 1);
    free(stored);
}

static void try_tokens(block_input image, kiln_block_output out) {
    kiln_byte_array streams[KILN_PTX_STREAMS] = {0};
    kiln_ptx_tokens tokens[KILN_PTX_STREAMS];
    if (ptx_tokenise(image.bytes, image.size, streams)) {
        for (int i = 0; i < KILN_PTX_STREAMS; i++)
            tokens[i] = (kiln_ptx_tokens){streams[i].at, streams[i].count};
        HOLDS(kiln_ptx_from_tokens(tokens, out.bytes, out.size) == KILN_OK);
        HOLDS(memcmp(out.bytes, image.bytes, image.size) == 0);
        for (int i = 0; i < KILN_PTX_STREAMS; i++) {
            damage(streams[i].at, streams[i].count, image);
            kiln_ptx_from_tokens(tokens, out.bytes, out.size);
        }
    }
    for (int i = 0; i < KILN_PTX_STREAMS; i++)
        free(streams[i].at);
}

void fuzz_one(span input) {
    if (input.size == 0 || input.size > LARGEST_IMAGE)
        return;
    uint8_t *bytes = memcpy(allocate(input.size), input.data + 1, input.size);
    block_input image = {.bytes = bytes, .size = input.size - 1};
    kiln_block_output out = {.bytes = allocate(image.size + KILN_BLOCK_SLACK), .size = image.size};
    try_model(input.data[0] == 1, image, out);
    try_tokens(image, out);
    free(out.bytes);
    free(bytes);
}
