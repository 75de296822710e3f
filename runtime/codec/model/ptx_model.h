/* The state of the model for PTX, which lines.h and line_numbers.h share. */
#ifndef KILN_MODEL_PTX_MODEL_H
#define KILN_MODEL_PTX_MODEL_H

#include "bytes.h"
#include "layout/ptx_shapes.h"

enum {
    LINE_MARGIN = 32, /* blank lines before the first */
    LINE_BINDINGS = 1 << 13,
    NUMBERS_SEEN = 1 << 14,
    NEARBY = 64,
    OTHERS_BEFORE_SWAP = 2,
    LONG_SEARCH = 12, /* lines */
};

enum { COUNT_SHAPE_TEXT = 200, COUNT_NAME }; /* purposes for code_count() */

typedef struct {
    uint32_t shape; /* from 1 */
    uint32_t first_number;
    uint32_t function;
    bool surprising;
} past_line;

typedef struct {
    uint32_t value, from_newest, from_other;
    bool is_first_use, surprising;
} past_number;

typedef struct {
    uint32_t last, before_last; /* lines */
} line_shape_use;

typedef struct {
    uint32_t key, value;
} line_binding;

typedef struct {
    uint32_t next;
    uint32_t hits, number_hits; /* the newest lowest */
    uint32_t match; /* the line compared with the current one, which has its shape, or 0 */
    bool in_step;
    uint32_t
        changes[KILN_PTX_NUMBER_KINDS]; /* here less there, for the last number that was not new */
} line_pointer;

/* Registers that hold a loop's variables are numbered far from the rest, hence two counts. */
typedef struct {
    uint32_t newest, other;
    uint32_t others_in_a_row;
    uint16_t seen[NUMBERS_SEEN]; /* the function that last used a number */
} number_series;

typedef struct {
    value_coder *values;
    byte_model *bytes;
    kiln_ptx_shapes shapes;
    KILN_ARRAY(line_shape_use) shape_uses;
    KILN_ARRAY(past_line) lines;
    KILN_ARRAY(past_number) numbers;
    uint32_t *last_seen; /* two tables of lines, by a hash of the 3 or the 12 shapes before */
    uint32_t seen_mask;
    kiln_byte_array name;
    uint32_t function;
    line_pointer pointers[LINE_POINTERS];
    number_series series[KILN_PTX_NUMBER_KINDS];
    line_binding bindings[LINE_BINDINGS];
} ptx_model;

/* What the encoder has to code. */
typedef struct {
    uint32_t shape; /* from 1 */
    const uint8_t *shape_text, *name;
    size_t shape_size, name_size;
    const uint32_t *numbers;
} line_source;

/* False if there is no memory. Either way, call free_ptx_model() after. `m` starts as zeros. */
static inline bool start_ptx_model(ptx_model *m, value_coder *values, byte_model *bytes,
                                   unsigned size_class) {
    m->values = values;
    m->bytes = bytes;
    m->seen_mask = (1U << table_bits(size_class, -4, 10, 18)) - 1;
    m->last_seen = calloc(2 * ((size_t)m->seen_mask + 1), sizeof *m->last_seen);
    if (!m->last_seen || !KILN_RESERVE(m->lines, LINE_MARGIN + 1) ||
        !KILN_RESERVE(m->shape_uses, 1))
        return false;
    memset(m->lines.at, 0, (LINE_MARGIN + 1) * sizeof *m->lines.at);
    m->lines.count = LINE_MARGIN;
    m->shape_uses.at[m->shape_uses.count++] = (line_shape_use){0};
    return true;
}

static inline void free_ptx_model(ptx_model *m) {
    kiln_ptx_free_shapes(&m->shapes);
    free(m->shape_uses.at);
    free(m->lines.at);
    free(m->numbers.at);
    free(m->last_seen);
    free(m->name.at);
}

#endif
