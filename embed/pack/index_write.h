/* Turns a pack's tables into its stored index: the inverse of runtime/pack/index.c. */
#ifndef EMBED_INDEX_WRITE_H
#define EMBED_INDEX_WRITE_H

#include "file.h"
#include "format.h"

/* Gives the header and the index. `header` has all but its counts, sizes and hashes, and
 * `block_bytes` is the size of what will follow the index. */
bool index_write(kiln_pack_header header, const buffer tables[KILN_TABLE_COUNT], span declarations,
                 uint64_t block_bytes, buffer *out);

#endif
