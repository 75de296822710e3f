/* Decodes a block: a count of lanes, then a size class and a size for the tables and for each lane,
 * then those streams. The sizes are LEB128, and the last is left out.
 *
 *     02 | 11 a0 06 | 14 e8 07 | 14 | 800 bytes of tables | 1,000 of lane 0 | lane 1
 *
 * Lanes write their pieces straight into the images. The tables go in after all lanes have ended,
 * so that nothing can change a header between its check and its use. */
#ifndef KILN_MODEL_BLOCK_DECODER_H
#define KILN_MODEL_BLOCK_DECODER_H

#include "block.h"
#include "lane.h"
#include "layout/byte_reader.h"
#include "layout/elf_join.h"
#include "parallel.h"

#include <errno.h>

typedef struct {
    const uint8_t *bytes;
    size_t size;
    unsigned size_class;
    kiln_status status;
} coded_stream;

typedef struct {
    const kiln_block_output *images;
    size_t image_count;
    coded_stream streams[1 + KILN_MOST_LANES]; /* the tables, then the lanes */
    size_t stream_count;
    tables_model *tables;
    size_t *table_ends; /* in the history of `tables`, for each image */
} block_decoding;

/* Where a piece is put together. Printing writes past its end, where another lane may be at work.
 */
typedef struct {
    uint8_t *bytes;
    size_t room; /* what is left of the image; there is slack after it */
    size_t size;
} piece_buffer;

static inline bool assemble_kernel(const lane_model *lane, kernel_range kernel, piece_buffer *out) {
    const instruction *in = lane->code.history.instructions.at + kernel.start;
    const shape_entry *shapes = lane->code.dictionary.shapes.at;
    size_t size = 0;
    for (const instruction *end = in + kernel.count; in < end; in++) {
        const shape_entry *shape = &shapes[in->shape];
        uint64_t low = shape->is.bits.words[0];
        uint64_t high = shape->is.bits.words[1] | (uint64_t)in->control << KILN_CONTROL_POSITION;
        for (uint32_t slots = shape->is.slots; slots; slots &= slots - 1) {
            unsigned slot = (unsigned)__builtin_ctz(slots),
                     position = shape->format.slots[slot].position;
            uint64_t value = slot == KILN_SLOT_IMMEDIATE ? in->immediate
                                                         : in->operands[slot % KILN_REGISTER_SLOTS];
            value <<= position % 64;
            low |= position < 64 ? value : 0;
            high |= position < 64 ? 0 : value;
        }
        if (shape->format.is_branch && lane->dialect == KILN_DIALECT_SM90 &&
            kiln_is_split_branch(low))
            low = kiln_split_branch_distance(low);
        if (shape->format.size > out->room - size)
            return false;
        kiln_store64(out->bytes + size, low);
        kiln_store64(out->bytes + size + 8, high);
        size += shape->format.size;
    }
    out->size = size;
    return true;
}

static inline bool decode_function(lane_model *lane, const piece_header *header,
                                   piece_buffer *out) {
    const line_source unknown = {0};
    if (!start_function_piece(lane, header))
        return false;
    /* The last line has a newline even if the text has none. */
    uint8_t *at = out->bytes, *end = out->bytes + out->room + 1;
    for (uint32_t line = 0; line < header->count; line++)
        if (!code_line(&lane->ptx, &unknown, &at, end))
            return false;
    out->size = at == end ? out->room : (size_t)(at - out->bytes);
    return true;
}

static inline bool copy_piece(const uint8_t *bytes, size_t size, piece_buffer *out) {
    if (!bytes || size > out->room)
        return false;
    memcpy(out->bytes, bytes, size);
    out->size = size;
    return true;
}

static inline bool copy_capsule(const lane_model *lane, uint32_t kernel, piece_buffer *out) {
    lane_entry entry = lane->entries.at[kernel];
    return entry.capsule_size != 0 &&
           copy_piece(lane->capsule_bytes.at + entry.capsule, entry.capsule_size, out);
}

static inline bool decode_piece(lane_model *lane, const piece_header *header, piece_buffer *out) {
    enum { SMALLEST_INSTRUCTION = 4 };
    lane_entry reference = lane->entries.at[header->references[0]];
    switch (header->kind) {
    case KILN_PIECE_KERNEL:
        if (header->count > out->room / SMALLEST_INSTRUCTION ||
            !code_kernel_piece(lane, header, (kernel_source){0}))
            return false;
        return assemble_kernel(lane, lane->entries.at[lane->entries.count - 1].range, out);
    case KILN_PIECE_KERNEL_AGAIN:
        return add_entry(lane, reference) && assemble_kernel(lane, reference.range, out);
    case KILN_PIECE_CAPSULE:
        if (out->room == 0 || !code_capsule_piece(lane, header, NULL, out->room))
            return false;
        return copy_capsule(lane, header->references[0], out);
    case KILN_PIECE_CAPSULE_AGAIN:
        return copy_capsule(lane, header->references[0], out);
    case KILN_PIECE_FUNCTION:
        return decode_function(lane, header, out);
    case KILN_PIECE_BYTES:
        if (header->count > out->room)
            return false;
        return copy_piece(code_bytes(&lane->values, &lane->bytes, NULL, header->count),
                          header->count, out);
    default:
        return false;
    }
}

static inline bool decode_pieces(lane_model *lane, kiln_block_output image, uint8_t *scratch) {
    if (!code_dialect(lane, KILN_DIALECT_PTX))
        return false;
    for (size_t at = 0;;) {
        piece_header header = {0};
        if (!code_piece_header(lane, &header))
            return false;
        if (header.kind == KILN_PIECE_END)
            return true;
        if (header.gap > image.size - at)
            return false;
        at += header.gap;
        piece_buffer piece = {.bytes = scratch, .room = image.size - at};
        /* No piece is empty, so damaged input cannot keep the decoder here. */
        if (!decode_piece(lane, &header, &piece) || piece.size == 0)
            return false;
        if (image.bytes)
            memcpy(image.bytes + at, scratch, piece.size);
        at += piece.size;
    }
}

/* The models have one way to fail, and malloc() tells which it was. */
static inline kiln_status cause_of_failure(void) {
    return errno == ENOMEM ? KILN_ERROR_MEMORY : KILN_ERROR_DAMAGED;
}

static inline kiln_status decode_lane(const block_decoding *block, const coded_stream *stream) {
    size_t largest = 0;
    for (size_t i = 0; i < block->image_count; i++)
        largest = block->images[i].size > largest ? block->images[i].size : largest;
    uint8_t *scratch = malloc(largest + 1 + KILN_PTX_SLACK);
    lane_model *lane = create_lane(stream->size_class, stream->bytes, stream->size);
    kiln_status status = scratch && lane ? KILN_OK : KILN_ERROR_MEMORY;
    errno = 0;
    for (size_t i = 0; status == KILN_OK && i < block->image_count; i++)
        if (!decode_pieces(lane, block->images[i], scratch))
            status = cause_of_failure();
    free_lane(lane);
    free(scratch);
    return status;
}

static inline kiln_status decode_tables(block_decoding *block, const coded_stream *stream) {
    block->tables = create_tables_model(stream->size_class, stream->bytes, stream->size);
    block->table_ends = calloc(block->image_count + 1, sizeof *block->table_ends);
    if (!block->tables || !block->table_ends)
        return KILN_ERROR_MEMORY;
    errno = 0;
    for (size_t i = 0; i < block->image_count; i++) {
        if (!code_tables(block->tables, NULL, 0, block->images[i].size + KILN_ELF_COUNT_BYTES))
            return cause_of_failure();
        block->table_ends[i] = block->tables->bytes.history.count;
    }
    return KILN_OK;
}

static void decode_stream(void *context, size_t index) {
    block_decoding *block = context;
    coded_stream *stream = &block->streams[index];
    stream->status = index == 0 ? decode_tables(block, stream) : decode_lane(block, stream);
}

static inline kiln_status join_images(const block_decoding *block) {
    size_t start = BYTE_MARGIN;
    for (size_t i = 0; i < block->image_count; start = block->table_ends[i++]) {
        kiln_block_output image = block->images[i];
        if (!image.bytes || block->table_ends[i] == start)
            continue;
        kiln_elf_layout layout;
        kiln_status status =
            kiln_elf_join(block->tables->bytes.history.at + start, block->table_ends[i] - start,
                          KILN_CUT_CODE_AND_CAPSULES, image.bytes, image.size, &layout);
        if (status != KILN_OK)
            return status;
        free(layout.sections);
    }
    return KILN_OK;
}

static inline bool find_streams(const uint8_t *stored, size_t size, block_decoding *block) {
    kiln_byte_reader in = kiln_reader_of(stored, size);
    block->stream_count = 1 + kiln_read_byte(&in);
    if (block->stream_count < 2 || block->stream_count > 1 + KILN_MOST_LANES)
        return false;
    for (size_t i = 0; i < block->stream_count; i++) {
        block->streams[i].size_class = kiln_read_byte(&in);
        if (i + 1 < block->stream_count)
            block->streams[i].size = kiln_read_leb128(&in);
    }
    for (size_t i = 0; i < block->stream_count; i++) {
        coded_stream *stream = &block->streams[i];
        if (i + 1 == block->stream_count)
            stream->size = kiln_bytes_left(&in);
        stream->bytes = kiln_read_bytes(&in, stream->size);
    }
    return !in.overrun;
}

static inline kiln_status decode_block(const uint8_t *stored, size_t stored_size,
                                       const kiln_block_output *images, size_t count) {
    block_decoding block = {.images = images, .image_count = count};
    if (!find_streams(stored, stored_size, &block))
        return KILN_ERROR_DAMAGED;
    kiln_parallel(block.stream_count, decode_stream, &block);
    kiln_status status = KILN_OK;
    for (size_t i = 0; status == KILN_OK && i < block.stream_count; i++)
        status = block.streams[i].status;
    if (status == KILN_OK)
        status = join_images(&block);
    free_tables_model(block.tables);
    free(block.table_ends);
    return status;
}

#endif
