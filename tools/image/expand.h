/* The codecs of the vendors' containers. */
#ifndef IMAGE_EXPAND_H
#define IMAGE_EXPAND_H

#include "cursor.h"
#include "fail.h"

#define EXPAND_MAX_BYTES (UINT64_C(16) << 30)

typedef enum { EXPAND_NONE, EXPAND_LZ4, EXPAND_ZLIB, EXPAND_ZSTD } expand_codec;

/* Decodes one stream, which must give exactly `size` bytes, and moves past it. LZ4 has no end mark,
 * so it takes all that is left. A size that the input is too short to give is refused before
 * anything is allocated. */
bool expand(expand_codec codec, cursor *in, uint64_t size, span *out);

#endif
