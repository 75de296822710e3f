/* A block is a list of images that are coded as one run of bytes, each with those before it as its
 * context. This is what every decoder of blocks has in common. */
#ifndef KILN_BLOCK_H
#define KILN_BLOCK_H

#include "kiln.h"

#include <stddef.h>
#include <stdint.h>

#define KILN_BLOCK_SLACK 64U

typedef struct {
    /* Room for `size` bytes and KILN_BLOCK_SLACK more, not zeroed. NULL if the caller does not want
     * this image. */
    uint8_t *bytes;
    size_t size;
} kiln_block_output;

/* Decodes the first `count` images of a block, which may hold more. `stored` is untrusted and
 * unaligned. Returns KILN_OK, KILN_ERROR_DAMAGED or KILN_ERROR_MEMORY, and sets no message. Any
 * number of threads may call it at once. */
typedef kiln_status kiln_block_decoder(const uint8_t *stored, size_t stored_size,
                                       const kiln_block_output *images, size_t count);

kiln_block_decoder kiln_decode_none, kiln_decode_zstd, kiln_decode_streams, kiln_decode_smallest,
    kiln_decode_extreme;

#endif
