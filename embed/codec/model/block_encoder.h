/* Encodes a block as runtime/codec/model/block_decoder.h reads it: plans its pieces, and runs the
 * model over the tables and over each lane, on a thread each. */
#ifndef EMBED_BLOCK_ENCODER_H
#define EMBED_BLOCK_ENCODER_H

#include "block_plan.h"
#include "layout/ptx_lines.h"
#include "model/lane.h"
#include "parallel.h"
#include "split_instructions.h"

/* A lane learns alone: a second one makes the output 5% larger, and a third 10%. So only a large
 * image gets more than one. */
#define LANE_BYTES (3 << 20)

typedef struct {
    kiln_byte_array bytes;
    uint8_t size_class;
    bool done;
} encoded_stream;

typedef struct {
    block_plan plan;
    uint32_t *entries; /* each piece's number in its lane */
    encoded_stream streams[1 + KILN_MOST_LANES];
} block_encoding;

typedef struct {
    block_encoding *block;
    lane_model *lane;
    instruction_splitter splitter;
    ptx_reader reader;
    ptx_line line;
    kiln_byte_array printed;
} lane_encoding;

static inline bool encode_kernel(lane_encoding *e, const planned_piece *piece,
                                 piece_header *header) {
    lane_model *lane = e->lane;
    if (piece->is_copy) {
        header->kind = KILN_PIECE_KERNEL_AGAIN;
        return code_piece_header(lane, header) &&
               add_entry(lane, lane->entries.at[header->references[0]]);
    }
    if (!split_instructions(&e->splitter, bytes_of_piece(&e->block->plan, piece), piece->size,
                            lane->dialect))
        return false;
    header->count = (uint32_t)e->splitter.instructions.count;
    kernel_source source = {.instructions = e->splitter.instructions.at,
                            .definitions = e->splitter.shapes.at};
    return code_piece_header(lane, header) && code_kernel_piece(lane, header, source);
}

static inline bool encode_bytes(lane_model *lane, const uint8_t *bytes, uint32_t size,
                                uint32_t gap) {
    piece_header header = {.kind = KILN_PIECE_BYTES, .gap = gap, .count = size};
    return code_piece_header(lane, &header) && code_bytes(&lane->values, &lane->bytes, bytes, size);
}

static inline bool encode_capsule(lane_model *lane, const uint8_t *bytes, uint32_t size,
                                  piece_header *header) {
    lane_entry kernel = lane->entries.at[header->references[0]];
    if (kernel.capsule_size == size &&
        memcmp(lane->capsule_bytes.at + kernel.capsule, bytes, size) == 0) {
        header->kind = KILN_PIECE_CAPSULE_AGAIN;
        return code_piece_header(lane, header);
    }
    if (!is_regular_capsule(bytes, size, kernel.range.count))
        return encode_bytes(lane, bytes, size, header->gap);
    return code_piece_header(lane, header) && code_capsule_piece(lane, header, bytes, size);
}

static inline bool encode_function(lane_encoding *e, const uint8_t *text, uint32_t size,
                                   piece_header *header) {
    const uint8_t *end = text + size;
    for (const uint8_t *at = text; at < end; at++)
        header->count += *at == '\n' || at + 1 == end;
    if (!code_piece_header(e->lane, header) || !start_function_piece(e->lane, header))
        return false;
    if (!KILN_RESERVE(e->printed, (size_t)size + 1 + KILN_PTX_SLACK))
        return false;
    uint8_t *printed = e->printed.at;
    for (const uint8_t *at = text; at < end;) {
        if (!ptx_read_line(&e->reader, &at, end, &e->line))
            return false;
        line_source source = {
            .shape = e->line.shape + 1,
            .shape_text = e->line.shape_text,
            .shape_size = e->line.shape_size,
            .name = e->reader.name,
            .name_size = e->reader.name_size,
            .numbers = e->line.numbers,
        };
        if (!code_line(&e->lane->ptx, &source, &printed, e->printed.at + size + 1))
            return false;
    }
    return true;
}

static inline bool encode_piece(lane_encoding *e, uint32_t number, uint32_t gap) {
    const planned_piece *piece = &e->block->plan.pieces.at[number];
    const uint8_t *bytes = bytes_of_piece(&e->block->plan, piece);
    uint32_t *entries = e->block->entries;
    piece_header header = {
        .kind = piece->kind,
        .gap = gap,
        .references = {entries[piece->references[0]], entries[piece->references[1]]},
    };
    entries[number] = (uint32_t)e->lane->entries.count;
    switch (piece->kind) {
    case KILN_PIECE_KERNEL:
        return encode_kernel(e, piece, &header);
    case KILN_PIECE_CAPSULE:
        return encode_capsule(e->lane, bytes, piece->size, &header);
    case KILN_PIECE_FUNCTION:
        return encode_function(e, bytes, piece->size, &header);
    default:
        return encode_bytes(e->lane, bytes, piece->size, gap);
    }
}

static inline bool encode_pieces(lane_encoding *e, uint32_t lane) {
    const block_plan *plan = &e->block->plan;
    uint32_t number = 1;
    for (uint32_t image = 0; image < plan->image_count; image++) {
        code_dialect(e->lane, plan->images[image].dialect);
        for (uint32_t end = 0;
             number < plan->pieces.count && plan->pieces.at[number].image == image; number++) {
            const planned_piece *piece = &plan->pieces.at[number];
            if (piece->lane != lane)
                continue;
            if (!encode_piece(e, number, piece->offset - end))
                return false;
            end = piece->offset + piece->size;
        }
        code_piece_header(e->lane, &(piece_header){.kind = KILN_PIECE_END});
    }
    return true;
}

/* A small stream gains 2% from `extreme`'s large tables, and spends far more in clearing them. */
static inline uint8_t size_class_of(uint64_t bytes) {
    enum { SMALL_STREAM = 1 << 19 };
    if (STRONG && bytes < SMALL_STREAM)
        bytes /= 4;
    return (uint8_t)bit_length(bytes > UINT32_MAX ? UINT32_MAX : (uint32_t)bytes);
}

static inline void take_output(range_coder *coder, encoded_stream *stream) {
    finish_encoding(coder);
    stream->bytes = coder->out;
    stream->done = !coder->out_of_memory;
    coder->out = (kiln_byte_array){0};
}

static inline void encode_lane(block_encoding *block, uint32_t lane, encoded_stream *stream) {
    const block_plan *plan = &block->plan;
    lane_encoding *e = calloc(1, sizeof *e);
    if (!e)
        return;
    uint64_t bytes = 0;
    for (size_t i = 1; i < plan->pieces.count; i++) {
        const planned_piece *piece = &plan->pieces.at[i];
        if (piece->lane != lane || piece->is_copy)
            continue;
        bytes += piece->size;
        if (piece->kind == KILN_PIECE_KERNEL)
            survey_instructions(&e->splitter, bytes_of_piece(plan, piece), piece->size,
                                plan->images[piece->image].dialect);
    }
    stream->size_class = size_class_of(bytes);
    e->block = block;
    e->lane = create_lane(stream->size_class, NULL, 0);
    if (e->lane && encode_pieces(e, lane))
        take_output(&e->lane->values.bits.coder, stream);
    free_lane(e->lane);
    free_splitter(&e->splitter);
    ptx_reader_free(&e->reader);
    free(e->printed.at);
    free(e);
}

static inline void encode_tables(const block_plan *plan, encoded_stream *stream) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < plan->image_count; i++)
        bytes += plan->images[i].elf.tables_size;
    stream->size_class = size_class_of(bytes);
    tables_model *tables = create_tables_model(stream->size_class, NULL, 0);
    bool done = tables != NULL;
    for (size_t i = 0; done && i < plan->image_count; i++)
        done = code_tables(tables, plan->images[i].elf.tables, plan->images[i].elf.tables_size,
                           UINT32_MAX);
    if (done)
        take_output(&tables->values.bits.coder, stream);
    free_tables_model(tables);
}

static void encode_stream(void *context, size_t index) {
    block_encoding *block = context;
    if (index == 0)
        encode_tables(&block->plan, &block->streams[0]);
    else
        encode_lane(block, (uint32_t)index - 1, &block->streams[index]);
}

static inline bool join_streams(const block_encoding *block, kiln_byte_array *out) {
    enum { LONGEST_LEB128 = 5 };
    uint8_t header[1 + (1 + KILN_MOST_LANES) * (1 + LONGEST_LEB128)], *at = header;
    size_t count = 1 + block->plan.lane_count;
    *at++ = (uint8_t)block->plan.lane_count;
    for (size_t i = 0; i < count; i++) {
        size_t size = block->streams[i].bytes.count;
        if (!block->streams[i].done || size > UINT32_MAX)
            return false;
        *at++ = block->streams[i].size_class;
        if (i + 1 == count)
            break;
        for (; size >= 0x80; size >>= 7)
            *at++ = (uint8_t)(size | 0x80);
        *at++ = (uint8_t)size;
    }
    if (!kiln_append_bytes(out, header, (size_t)(at - header)))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!kiln_append_bytes(out, block->streams[i].bytes.at, block->streams[i].bytes.count))
            return false;
    return true;
}

static inline bool encode_planned(block_encoding *block, kiln_byte_array *out) {
    if (!relate_pieces(&block->plan, LANE_BYTES))
        return false;
    block->entries = calloc(block->plan.pieces.count, sizeof *block->entries);
    if (!block->entries)
        return false;
    kiln_parallel(1 + block->plan.lane_count, encode_stream, block);
    return join_streams(block, out);
}

static inline bool encode_block(const block_input *images, size_t count, uint8_t **out,
                                size_t *out_size) {
    block_encoding block = {0};
    kiln_byte_array stored = {0};
    bool done = cut_pieces(images, count, &block.plan) && encode_planned(&block, &stored);
    for (size_t i = 0; i <= KILN_MOST_LANES; i++)
        free(block.streams[i].bytes.at);
    free(block.entries);
    free_block_plan(&block.plan);
    if (!done) {
        free(stored.at);
        return false;
    }
    *out = stored.at;
    *out_size = stored.count;
    return true;
}

#endif
