/* The encoders of blocks: see runtime/codec/block.h. Any number of threads may run them at once,
 * and their output does not depend on how many do. */
#ifndef EMBED_ENCODERS_H
#define EMBED_ENCODERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    const uint8_t *bytes; /* aligned to 16, and followed by a NUL */
    size_t size;
    uint32_t module; /* equal for the targets of one source */
} block_input;

/* *out is malloc'ed. False if the codec cannot take one of the images, or if memory is short, and
 * then errno is ENOMEM. */
typedef bool block_encoder(const block_input *images, size_t count, uint8_t **out,
                           size_t *out_size);

/* These take one image of any kind. */
block_encoder encode_none, encode_zstd_quickly, encode_zstd;

block_encoder encode_streams, encode_smallest, encode_extreme;

#endif
