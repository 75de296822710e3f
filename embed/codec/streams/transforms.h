/* The forward transforms of the `default` codec: see runtime/codec/streams/streams.h. */
#ifndef EMBED_TRANSFORMS_H
#define EMBED_TRANSFORMS_H

#include "encoders.h"
#include "layout/array.h"
#include "streams/streams.h"
#include "varint.h"

typedef struct {
    kiln_byte_array streams[KILN_MOST_STREAMS];
    KILN_ARRAY(size_t) ends; /* of each image's share: KILN_MOST_STREAMS for an image */
} stream_set;

/* Makes what was added to the streams since the last call the next image's share. */
static inline bool streams_end_image(stream_set *set) {
    if (!KILN_RESERVE(set->ends, KILN_MOST_STREAMS))
        return false;
    for (size_t s = 0; s < KILN_MOST_STREAMS; s++)
        set->ends.at[set->ends.count++] = set->streams[s].count;
    return true;
}

static inline bool streams_add_varint(kiln_byte_array *to, uint32_t value) {
    uint8_t bytes[KILN_VARINT_BYTES];
    return kiln_append_bytes(to, bytes, (size_t)(kiln_write_varint(bytes, value) - bytes));
}

/* False if an image is not of the transform's kind, or memory is short. */
typedef bool block_transform(const block_input *images, size_t count, stream_set *out);

block_transform transform_sass, transform_amd;

#endif
