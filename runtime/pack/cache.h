/* The user's cache of decoded images: a folder with a file for each, named by the image's hash. It
 * is only ever a short cut, so nothing here fails or sets a message. */
#ifndef KILN_CACHE_H
#define KILN_CACHE_H

#include "hash.h"

/* True if `out` now holds `size` bytes that have this hash. */
bool kiln_cache_read(kiln_hash content, void *out, size_t size);

void kiln_cache_write(kiln_hash content, const void *bytes, size_t size);

#endif
