/* The table of codecs. */
#ifndef KILN_CODEC_H
#define KILN_CODEC_H

#include "block.h"

#include <stdbool.h>

/* Packs store these numbers. */
typedef enum {
    KILN_CODEC_NONE = 0,
    KILN_CODEC_ZSTD = 1,
    KILN_CODEC_LZMA = 2, /* formats 1 and 2 only */
    KILN_CODEC_STREAMS = 3,
    KILN_CODEC_SMALLEST = 4,
    KILN_CODEC_EXTREME = 5,
} kiln_codec_id;

/* Formats 1 and 2 give each image bytes of its own, which may be coded against an earlier image. */
typedef struct {
    const uint8_t *stored;
    size_t stored_size, size;
} kiln_chain_link;

/* Decodes the last link's image. Each link's base is the one before it. Returns as a
 * kiln_block_decoder does. */
typedef kiln_status kiln_chain_decoder(const kiln_chain_link *links, size_t count, uint8_t *out);

kiln_chain_decoder kiln_decode_zstd_chain, kiln_decode_lzma_chain;

typedef struct {
    const char *name;
    /* Either is NULL where the codec has no such form, or the program does not link it. */
    kiln_block_decoder *decode;
    kiln_chain_decoder *decode_chain;
    const char *enabler; /* the function that links the decoder; NULL if every program has it */
    bool slow;           /* images that are decoded on the way to another are worth keeping */
    bool cached;         /* decoded images go to the user's cache */
} kiln_codec;

/* NULL for a codec that this version does not know. */
const kiln_codec *kiln_codec_find(uint32_t id);

#endif
