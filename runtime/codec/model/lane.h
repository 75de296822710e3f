/* A lane (see pieces.h): its models, and the header in front of each of its pieces.
 *
 * Kernels and functions are numbered from 1 within a lane, and a header refers to them by number.
 *
 *     kernel, 64 bytes after the last piece, 880 instructions, like kernels 12 and 40
 */
#ifndef KILN_MODEL_LANE_H
#define KILN_MODEL_LANE_H

#include "capsule.h"
#include "kernel.h"
#include "lines.h"
#include "pieces.h"
#include "schedule.h"

typedef struct {
    kiln_piece_kind kind;
    uint32_t gap;           /* in bytes, from the end of the lane's last piece in this image */
    uint32_t count;         /* of instructions, lines or bytes */
    uint32_t references[2]; /* 0 for none. A capsule's first is its kernel */
} piece_header;

/* A kernel or a function. */
typedef struct {
    kernel_range range; /* of instructions or lines */
    bool is_function;
    size_t capsule, capsule_size; /* in `capsule_bytes` */
} lane_entry;

typedef struct {
    value_coder values;
    byte_model bytes;
    code_model code;
    capsule_model capsules;
    ptx_model ptx;
    KILN_ARRAY(lane_entry) entries;
    kiln_byte_array capsule_bytes;
    kiln_dialect dialect;
    piece_header previous;
    uint32_t last_reference, last_capsule;
} lane_model;

static inline void free_lane(lane_model *lane) {
    if (!lane)
        return;
    free_value_coder(&lane->values);
    free_byte_model(&lane->bytes);
    free_code_model(&lane->code);
    free_ptx_model(&lane->ptx);
    free(lane->entries.at);
    free(lane->capsule_bytes.at);
    free(lane);
}

/* `size_class` sizes the tables: it is about log2 of the bytes to code. NULL if there is no memory.
 */
static inline lane_model *create_lane(unsigned size_class, const uint8_t *in, size_t in_size) {
    lane_model *lane = kiln_allocate_table(sizeof *lane);
    if (lane && start_value_coder(&lane->values, size_class, in, in_size) &&
        start_byte_model(&lane->bytes, size_class) &&
        start_code_model(&lane->code, &lane->values, size_class) &&
        start_ptx_model(&lane->ptx, &lane->values, &lane->bytes, size_class) &&
        KILN_RESERVE(lane->entries, 1)) {
        lane->entries.at[lane->entries.count++] = (lane_entry){0};
        return lane;
    }
    free_lane(lane);
    return NULL;
}

/* The purposes of the framing's numbers and flags. Multiples of 16 are added to tell more apart. */
enum {
    COUNT_DIALECT,
    COUNT_GAP,
    COUNT_REFERENCE,
    COUNT_SECOND_REFERENCE,
    COUNT_CAPSULE_KERNEL,
    COUNT_LENGTH,
    COUNT_TABLES
};
enum { FLAG_NEXT_REFERENCE = 50, FLAG_NEAR_REFERENCE, FLAG_PADDED };

/* Starts an image. False if the input is damaged. */
static inline bool code_dialect(lane_model *lane, kiln_dialect dialect) {
    uint32_t number = code_count(&lane->values, COUNT_DIALECT, lane->dialect, dialect);
    lane->dialect = number < KILN_DIALECTS ? (kiln_dialect)number : KILN_DIALECT_PTX;
    lane->last_capsule = (uint32_t)lane->entries.count - 1;
    lane->previous.kind = KILN_PIECE_END;
    return number < KILN_DIALECTS;
}

/* Siblings come in the same order, so a reference is mostly the one after the last. */
static inline uint32_t code_reference(lane_model *lane, uint32_t reference) {
    value_coder *c = &lane->values;
    uint32_t newest = (uint32_t)lane->entries.count - 1, expected = lane->last_reference + 1;
    if (code_flag(&c->bits, FIELD_HEADER, FLAG_NEXT_REFERENCE,
                  lane->previous.references[0] == lane->last_reference, reference == expected))
        return lane->last_reference = expected;
    bool is_near_expected = (uint32_t)abs((int32_t)(reference - expected)) < newest - reference;
    if (code_flag(&c->bits, FIELD_HEADER, FLAG_NEAR_REFERENCE, 0, is_near_expected))
        return lane->last_reference = code_count(c, COUNT_REFERENCE, expected, reference);
    return lane->last_reference = code_count(c, COUNT_SECOND_REFERENCE, newest, reference);
}

/* False if the input is damaged. */
static inline bool code_piece_header(lane_model *lane, piece_header *header) {
    value_coder *c = &lane->values;
    question q;
    start_question(&q, FIELD_HEADER, 0);
    add_fact(&q, hash2(lane->previous.kind, 3));
    add_fact(&q, hash3(lane->previous.kind, lane->last_capsule + 1 == lane->entries.count, 4));
    uint32_t kind = code_spelling(c, &q, 0, 3, header->kind);
    if (kind > KILN_PIECE_BYTES)
        return false;
    header->kind = (kiln_piece_kind)kind;
    if (kind == KILN_PIECE_END)
        return true;
    header->gap = code_count(c, COUNT_GAP + 16 * kind, 0, header->gap);

    uint32_t *references = header->references, newest = (uint32_t)lane->entries.count - 1;
    if (kind == KILN_PIECE_CAPSULE || kind == KILN_PIECE_CAPSULE_AGAIN)
        references[0] = lane->last_capsule =
            code_count(c, COUNT_CAPSULE_KERNEL, lane->last_capsule + 1, references[0]);
    else if (kind != KILN_PIECE_BYTES)
        references[0] = code_reference(lane, references[0]);
    bool is_new_code = kind == KILN_PIECE_KERNEL || kind == KILN_PIECE_FUNCTION;
    references[1] = STRONG && is_new_code
                        ? code_count(c, COUNT_SECOND_REFERENCE + 16, newest, references[1])
                        : 0;
    for (int i = 0; i < 2; i++) {
        if (references[i] > newest)
            return false;
        if (references[i] != 0 &&
            lane->entries.at[references[i]].is_function != (kind == KILN_PIECE_FUNCTION))
            return false;
    }

    if (is_new_code || kind == KILN_PIECE_BYTES) {
        /* ptxas pads a kernel to eight instructions. */
        uint32_t like = lane->entries.at[references[0]].range.count;
        uint32_t unit =
            code_flag(&c->bits, FIELD_HEADER, FLAG_PADDED, lane->dialect, header->count % 8 == 0)
                ? 8
                : 1;
        header->count =
            unit * code_count(c, COUNT_LENGTH + 16 * unit, like / unit, header->count / unit);
    }
    lane->previous = *header;
    return true;
}

static inline bool add_entry(lane_model *lane, lane_entry entry) {
    if (!KILN_RESERVE(lane->entries, 1))
        return false;
    lane->entries.at[lane->entries.count++] = entry;
    return true;
}

/* False if the input is damaged or there is no room. */
static inline bool code_kernel_piece(lane_model *lane, const piece_header *header,
                                     kernel_source source) {
    kernel_range references[2] = {lane->entries.at[header->references[0]].range,
                                  lane->entries.at[header->references[1]].range};
    if (!code_kernel(&lane->code, lane->dialect, header->count, references, source))
        return false;
    if (kiln_is_sass(lane->dialect))
        code_schedule(&lane->code, header->count, source.instructions);
    return add_entry(lane,
                     (lane_entry){.range = {.start = lane->code.start, .count = header->count}});
}

/* Keeps the capsule with its kernel. `size` is as for code_capsule(). */
static inline bool code_capsule_piece(lane_model *lane, const piece_header *header,
                                      const uint8_t *source, size_t size) {
    lane_entry *kernel = &lane->entries.at[header->references[0]];
    if (!KILN_RESERVE(lane->capsule_bytes, size))
        return false;
    uint8_t *out = lane->capsule_bytes.at + lane->capsule_bytes.count;
    if (!code_capsule(&lane->capsules, &lane->code, kernel->range, source, out, &size))
        return false;
    if (ENCODING)
        memcpy(out, source, size);
    kernel->capsule = lane->capsule_bytes.count;
    kernel->capsule_size = size;
    lane->capsule_bytes.count += size;
    return true;
}

/* The caller codes the lines. */
static inline bool start_function_piece(lane_model *lane, const piece_header *header) {
    uint32_t references[2] = {lane->entries.at[header->references[0]].range.start,
                              lane->entries.at[header->references[1]].range.start};
    start_function(&lane->ptx, references);
    kernel_range lines = {.start = (uint32_t)lane->ptx.lines.count, .count = header->count};
    return add_entry(lane, (lane_entry){.range = lines, .is_function = true});
}

/* The stream of tables needs the byte model alone. */
typedef struct {
    value_coder values;
    byte_model bytes;
    uint32_t last_size;
} tables_model;

static inline void free_tables_model(tables_model *tables) {
    if (!tables)
        return;
    free_value_coder(&tables->values);
    free_byte_model(&tables->bytes);
    free(tables);
}

static inline tables_model *create_tables_model(unsigned size_class, const uint8_t *in,
                                                size_t in_size) {
    tables_model *tables = kiln_allocate_table(sizeof *tables);
    if (tables && start_value_coder(&tables->values, size_class, in, in_size) &&
        start_byte_model(&tables->bytes, size_class))
        return tables;
    free_tables_model(tables);
    return NULL;
}

/* One image's tables, which are empty unless it is an ELF file. They end the byte model's history.
 * False if there are more than `limit`, or there is no memory. */
static inline bool code_tables(tables_model *tables, const uint8_t *bytes, size_t size,
                               size_t limit) {
    uint32_t previous_start = (uint32_t)tables->bytes.history.count - tables->last_size;
    bool has_previous = tables->last_size != 0;
    tables->last_size =
        code_count(&tables->values, COUNT_TABLES, tables->last_size, (uint32_t)size);
    if (tables->last_size > limit)
        return false;
    if (has_previous)
        tables->bytes.pointers[0] = (byte_pointer){.at = previous_start};
    return code_bytes(&tables->values, &tables->bytes, bytes, tables->last_size) != NULL;
}

#endif
