/* Format 3's index: the records' hashes as they are, then one zstd frame with all else.
 *
 * In the frame, a table is stored a column at a time, and each word as its difference from the word
 * above it. The name offsets 100, 112, 124, 136 become 100, 12, 12, 12, which take a byte or two
 * each before zstd sees them, and next to nothing after. */
#include "index.h"

#include "varint.h"
#include "zstd_context.h"

#include <stdlib.h>

enum { TABLE_ALIGN = 8 };

static uint64_t table_bytes(const uint32_t *counts, kiln_table table) {
    uint64_t size = (uint64_t)counts[table] * kiln_record_size(table);
    return (size + TABLE_ALIGN - 1) / TABLE_ALIGN * TABLE_ALIGN;
}

static uint64_t expanded_bytes(const uint32_t *counts) {
    uint64_t size = 0;
    for (kiln_table table = 0; table < KILN_TABLE_COUNT; table++)
        size += table_bytes(counts, table);
    return size;
}

bool kiln_index_read_counts(const kiln_pack_header *header, uint32_t counts[KILN_TABLE_COUNT]) {
    memcpy(counts, header->counts, sizeof header->counts);
    uint64_t stored = header->index_end - sizeof *header, expanded = expanded_bytes(counts);
    return kiln_index_hash_bytes(counts) < stored && expanded <= UINT32_MAX &&
           expanded / KILN_MAX_EXPANSION <= stored;
}

static void read_column(kiln_reader *in, char *first, size_t stride, uint32_t count) {
    kiln_reader local = *in; /* so that it can stay in registers */
    uint32_t word = 0;
    for (uint32_t row = 0; row < count; row++) {
        bool is_short = local.at < local.end && *local.at < 128;
        word += kiln_unzigzag(is_short ? *local.at++ : kiln_read_varint(&local));
        memcpy(first + row * stride, &word, sizeof word);
    }
    *in = local;
}

static void read_table(kiln_reader *in, const char **hashes, kiln_table table, uint32_t count,
                       char *records) {
    kiln_record_layout layout = kiln_table_layout(table);
    size_t hash_bytes = layout.hashes * sizeof(kiln_hash);
    for (uint32_t row = 0; hash_bytes && row < count; row++, *hashes += hash_bytes)
        memcpy(records + (size_t)row * layout.size, *hashes, hash_bytes);
    for (size_t column = 0; column < layout.words; column++)
        read_column(in, records + hash_bytes + column * sizeof(uint32_t), layout.size, count);
}

/* Gives each block its place and its members, and each member its block. */
static bool place_blocks(const kiln_view *view, kiln_block_record *blocks,
                         kiln_member_record *members) {
    uint64_t offset = view->index_end;
    uint32_t member = 0, member_count = kiln_view_count(view, KILN_TABLE_MEMBERS);
    for (uint32_t index = 0; index < kiln_view_count(view, KILN_TABLE_BLOCKS); index++) {
        kiln_block_record *block = &blocks[index];
        if (block->member_count > member_count - member)
            return false;
        block->offset = offset;
        block->first_member = member;
        block->base = KILN_NONE;
        offset += block->stored_size;
        for (uint32_t i = 0; i < block->member_count; i++)
            members[member++].block = index;
    }
    return member == member_count;
}

static bool share_block(const kiln_view *view, const kiln_block_record *block,
                        kiln_image_record *images) {
    const kiln_member_record *members = kiln_view_member(view, block->first_member);
    uint64_t total = 0, before = 0, start = 0;
    for (uint32_t i = 0; i < block->member_count; i++) {
        if (members[i].image >= kiln_view_count(view, KILN_TABLE_IMAGES))
            return false;
        total += images[members[i].image].size;
    }
    if (total > KILN_MAX_BLOCK_BYTES)
        return false;
    for (uint32_t i = 0; i < block->member_count; i++) {
        kiln_image_record *image = &images[members[i].image];
        before += image->size;
        uint64_t end = total ? block->stored_size * before / total : block->stored_size;
        image->offset = block->offset + start;
        image->stored_size = (uint32_t)(end - start);
        start = end;
    }
    return true;
}

static bool share_blocks(const kiln_view *view, kiln_image_record *images) {
    for (uint32_t index = 0; index < kiln_view_count(view, KILN_TABLE_BLOCKS); index++)
        if (!share_block(view, kiln_view_block(view, index), images))
            return false;
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_IMAGES); i++) {
        bool here = images[i].member < kiln_view_count(view, KILN_TABLE_MEMBERS);
        const kiln_image_record *first =
            here ? &images[kiln_view_member(view, images[i].member)->image] : NULL;
        images[i].offset = first ? first->offset : view->index_end;
        images[i].stored_size = first ? first->stored_size : 0;
    }
    return true;
}

/* The tables of plain bytes come last in the frame, and are used where they lie. */
static bool read_tables(kiln_view *view, kiln_reader in, char *records) {
    const char *hashes = view->bytes + sizeof(kiln_pack_header);
    char *tables[KILN_TABLE_COUNT] = {0};
    for (kiln_table table = 0; table < KILN_TABLE_COUNT; table++) {
        if (!kiln_table_layout(table).words)
            continue;
        view->tables[table] = tables[table] = records;
        read_table(&in, &hashes, table, view->counts[table], records);
        records += table_bytes(view->counts, table);
    }
    for (kiln_table table = 0; table < KILN_TABLE_COUNT; table++)
        if (!kiln_table_layout(table).words)
            view->tables[table] = (const char *)kiln_read_bytes(&in, view->counts[table]);
    if (in.overrun || in.at != in.end)
        return false;
    if (!place_blocks(view, (void *)tables[KILN_TABLE_BLOCKS], (void *)tables[KILN_TABLE_MEMBERS]))
        return false;
    return share_blocks(view, (void *)tables[KILN_TABLE_IMAGES]);
}

kiln_status kiln_index_expand(kiln_view *view) {
    const char *frame =
        view->bytes + sizeof(kiln_pack_header) + kiln_index_hash_bytes(view->counts);
    size_t stored =
        ZSTD_findFrameCompressedSize(frame, (size_t)(view->bytes + view->index_end - frame));
    if (ZSTD_isError(stored))
        return KILN_MALFORMED_INDEX();
    uint64_t size = ZSTD_getFrameContentSize(frame, stored);
    uint64_t record_bytes = expanded_bytes(view->counts);
    if (size > 2 * record_bytes) /* a word takes five bytes at most */
        return KILN_MALFORMED_INDEX();
    record_bytes -= table_bytes(view->counts, KILN_TABLE_STRINGS);
    record_bytes -= table_bytes(view->counts, KILN_TABLE_NOTES);
    char *records = view->expanded = malloc(record_bytes + size + 1);
    ZSTD_DCtx *context = records ? kiln_zstd_take() : NULL;
    if (!context)
        return KILN_NO_MEMORY();
    char *columns = records + record_bytes;
    size_t decoded = ZSTD_decompressDCtx(context, columns, size, frame, stored);
    kiln_zstd_give_back(context);
    if (decoded != size || !read_tables(view, kiln_reader_of(columns, size), records))
        return KILN_MALFORMED_INDEX();
    return KILN_OK;
}
