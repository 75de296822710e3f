/* From a stored index to a view's tables. Only runtime/pack uses this. */
#ifndef KILN_INDEX_H
#define KILN_INDEX_H

#include "view.h"

#define KILN_MALFORMED_INDEX() KILN_FAIL(KILN_ERROR_DAMAGED, "the index is malformed")

/* Formats 1 and 2: the most images that are decoded to get one. */
#define KILN_MAX_CHAIN 8U

/* The size of the hashes with which a format 3 index starts. */
static inline uint64_t kiln_index_hash_bytes(const uint32_t counts[KILN_TABLE_COUNT]) {
    uint64_t size = 0;
    for (kiln_table table = 0; table < KILN_TABLE_COUNT; table++)
        size += (uint64_t)counts[table] * kiln_table_layout(table).hashes * sizeof(kiln_hash);
    return size;
}

/* index.c: format 3. The first needs only the header; the second sets the view's tables. */
bool kiln_index_read_counts(const kiln_pack_header *header, uint32_t counts[KILN_TABLE_COUNT]);
kiln_status kiln_index_expand(kiln_view *view);

/* legacy.c: the same for formats 1 and 2. */
bool kiln_legacy_read_counts(const kiln_pack_header *header, uint32_t counts[KILN_TABLE_COUNT]);
kiln_status kiln_legacy_expand(kiln_view *view);

/* index_check.c: whether every reference in the tables leads somewhere. */
bool kiln_index_is_sound(const kiln_view *view);

#endif
