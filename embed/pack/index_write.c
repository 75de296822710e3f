#include "index_write.h"

#include "library.h"
#include "varint.h"

#include <zstd.h>

/* Every rebuild compresses the whole index, so a large one gets a quicker level. */
static int zstd_level(const kiln_pack_header *header, size_t size) {
    enum { QUICK = 1, MIDDLING = 9, STRONG = 19, SMALL_INDEX = 32 << 10 };
    if (header->level == COMPRESS_NONE || header->level == COMPRESS_FAST)
        return QUICK;
    return header->level == COMPRESS_DEFAULT && size > SMALL_INDEX ? MIDDLING : STRONG;
}

static bool add_frame(buffer *out, const kiln_pack_header *header, span bytes) {
    size_t capacity = ZSTD_compressBound(bytes.size);
    void *frame = mem_resize(NULL, capacity);
    size_t size =
        ZSTD_compress(frame, capacity, bytes.data, bytes.size, zstd_level(header, bytes.size));
    if (ZSTD_isError(size))
        return FAIL("cannot compress the index: %s", ZSTD_getErrorName(size));
    buf_add(out, frame, size);
    mem_free(frame);
    return true;
}

static void add_column(buffer *out, const char *first, size_t stride, uint32_t count) {
    uint32_t above = 0, word;
    for (uint32_t row = 0; row < count; row++, above = word) {
        uint8_t bytes[KILN_VARINT_BYTES];
        memcpy(&word, first + row * stride, sizeof word);
        buf_add(out, bytes, (size_t)(kiln_write_varint(bytes, kiln_zigzag(word - above)) - bytes));
    }
}

static void add_table(buffer *hashes, buffer *columns, kiln_table table, const char *records,
                      uint32_t count) {
    kiln_record_layout layout = kiln_table_layout(table);
    size_t hash_bytes = layout.hashes * sizeof(kiln_hash);
    for (uint32_t row = 0; hash_bytes && row < count; row++)
        buf_add(hashes, records + (size_t)row * layout.size, hash_bytes);
    for (size_t column = 0; count && column < layout.words; column++)
        add_column(columns, records + hash_bytes + column * sizeof(uint32_t), layout.size, count);
}

bool index_write(kiln_pack_header header, const buffer tables[KILN_TABLE_COUNT], span declarations,
                 uint64_t block_bytes, buffer *out) {
    buffer columns = {0};
    uint64_t expanded = 0;
    for (kiln_table table = 0; table < KILN_TABLE_COUNT; table++) {
        expanded += round_up(tables[table].size, 8);
        header.counts[table] = (uint32_t)(tables[table].size / kiln_record_size(table));
    }
    if (expanded + declarations.size > UINT32_MAX / 2)
        return FAIL("library '%s': its names need more than the 2 GiB that a pack's index holds; "
                    "split it",
                    header.name);
    buf_zeros(out, sizeof header);
    for (kiln_table table = 0; table < KILN_TABLE_COUNT; table++)
        add_table(out, &columns, table, tables[table].data, header.counts[table]);
    for (kiln_table table = 0; table < KILN_TABLE_COUNT; table++)
        if (!kiln_table_layout(table).words)
            buf_add(&columns, buf_str(&tables[table]), tables[table].size);
    TRY(add_frame(out, &header, buf_span(&columns)));
    mem_free(columns.data);
    if (declarations.size)
        TRY(add_frame(out, &header, declarations));

    header.index_end = (uint32_t)out->size;
    header.size = round_up(out->size + block_bytes, KILN_PACK_ALIGN);
    header.index_hash = kiln_hash_bytes(out->data + sizeof header, out->size - sizeof header);
    header.header_hash = kiln_hash_bytes(&header, offsetof(kiln_pack_header, header_hash));
    memcpy(out->data, &header, sizeof header);
    return true;
}
