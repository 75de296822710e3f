/* The codec of the `default` level: a reversible transform, and then zstd.
 *
 * zstd finds repeats, but two kernels seldom repeat each other's bytes for long, since a register
 * differs here and an offset there. The transform deals the fields of an image into *streams*, in
 * which they do repeat: the operations in one, the registers in others. Each stream runs through
 * all the images of a block, and is one zstd frame.
 *
 *                  image 0        image 1      image 2
 *     stream 0   | tables      | tables     | tables       |
 *     stream 1   | operations | operations | operations |
 *     stream 2   | registers     | registers  | registers |
 *
 * Getting image 1 takes zstd through the *shares* of images 0 and 1, which is quick, and the
 * inverse transform through that of image 1 alone. */
#ifndef KILN_STREAMS_H
#define KILN_STREAMS_H

#include "block.h"
#include "parallel.h"

/* A block's first byte. */
typedef enum {
    KILN_TRANSFORM_NONE = 0,
    KILN_TRANSFORM_SASS = 1,
    KILN_TRANSFORM_PTX = 2,
    KILN_TRANSFORM_AMD = 3,
    KILN_TRANSFORM_COUNT
} kiln_transform_id;

enum {
    KILN_MOST_STREAMS = 12,
    KILN_STREAM_WINDOW_LOG = 27 /* the most that zstd's decoder takes unasked */
};

typedef struct {
    const uint8_t *bytes;
    size_t size;
} kiln_share;

typedef struct {
    uint32_t streams;
    /* How far an inverse may read past a share, for an image of this size. NULL for not at all. */
    size_t (*overread)(size_t image_size);
    /* `first` has the shares of the block's first image, where a transform may keep what all the
     * images need. Returns as a kiln_block_decoder does. */
    kiln_status (*invert)(const kiln_share *shares, const kiln_share *first,
                          const kiln_block_output *image);
} kiln_transform;

/* Starting a thread costs about as much as decoding 100 KB, so small work stays with the caller. */
static inline void kiln_streams_run(uint64_t bytes, size_t count, kiln_task *task, void *context) {
    enum { WORTH_THREADS = 1 << 20 };
    if (bytes >= WORTH_THREADS) {
        kiln_parallel(count, task, context);
        return;
    }
    for (size_t i = 0; i < count; i++)
        task(context, i);
}

#endif
