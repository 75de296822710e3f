/* What each level of compression does. */
#ifndef EMBED_LEVELS_H
#define EMBED_LEVELS_H

#include "encoders.h"
#include "library.h"

typedef struct encoding {
    kiln_codec_id codec;
    block_encoder *encode;
    const struct encoding *fallback; /* for an image that this one cannot give back exactly */
} encoding;

typedef struct {
    const char *name;
    const encoding *for_gpu_code, *for_the_rest;
    /* A block of several modules holds up to `neighbours` times its largest image, but may always
     * reach `least_bytes`, and never passes `most_bytes`. A larger module's block has up to
     * `targets` images. */
    uint32_t neighbours, least_bytes, most_bytes, targets;
    /* For a quick first launch: the size of a block whose images are under half of this. */
    uint32_t quick_bytes;
} level_settings;

const level_settings *level_settings_of(compression level);

bool compression_parse(const char *text, compression *out);
const char *compression_name(compression level);

#endif
