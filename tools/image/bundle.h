/* clang's offload bundle: the magic, a 64-bit count, then each entry's offset, size and ID. A
 * compressed bundle is one such bundle behind a header of its own. */
#ifndef IMAGE_BUNDLE_H
#define IMAGE_BUNDLE_H

#include "offload_entry.h"

#define BUNDLE_MAGIC "__CLANG_OFFLOAD_BUNDLE__"
#define BUNDLE_COMPRESSED_MAGIC "CCOB"

enum { BUNDLE_ZLIB = 0, BUNDLE_ZSTD = 1 };

bool bundle_starts(span bytes);

/* Reads the bundle that `bytes` starts with. A compressed one is expanded at once. */
bool bundle_read(span bytes, offload_container *out);

#endif
