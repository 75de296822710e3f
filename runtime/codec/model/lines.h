/* Codes PTX a line at a time: its shape (see layout/ptx_shapes.h), and then its numbers.
 *
 * A shape is mostly the one that a pointer expects. Its text is coded once, at its first use.
 *
 *     there     ld.global.f32    fma.rn.f32    st.global.f32
 *     here      ld.global.f32    add.f32       st.global.f32      one miss, and back in step
 */
#ifndef KILN_MODEL_LINES_H
#define KILN_MODEL_LINES_H

#include "line_numbers.h"

/* A size, up to `limit`, and that many bytes. NULL if the input is damaged or there is no memory.
 */
static inline const uint8_t *code_text(ptx_model *m, uint32_t purpose, uint32_t expected,
                                       const uint8_t *text, size_t *size, size_t limit) {
    *size = code_count(m->values, purpose, expected, (uint32_t)*size);
    return *size <= limit ? code_bytes(m->values, m->bytes, text, *size) : NULL;
}

/* Returns 0 if the input is damaged or there is no memory. */
OUT_OF_LINE uint32_t code_line_shape_in_full(ptx_model *m, const question *q,
                                             const line_source *source, size_t limit) {
    uint32_t count = (uint32_t)m->shape_uses.count;
    if (!code_flag(&m->values->bits, FIELD_LINE, m->lines.at[m->lines.count - 1].surprising,
                   q->facts[0], source->shape == count)) {
        uint32_t shape = code_number(m->values, q, 0, source->shape);
        return shape < count ? shape : 0;
    }
    size_t size = source->shape_size;
    const uint8_t *text = code_text(m, COUNT_SHAPE_TEXT, 0, source->shape_text, &size, limit);
    if (!text || size == 0 || !kiln_ptx_add_shape(&m->shapes, text, size) ||
        !KILN_RESERVE(m->shape_uses, 1))
        return 0;
    m->shape_uses.at[m->shape_uses.count++] = (line_shape_use){0};
    return count;
}

INLINE uint32_t code_line_shape(ptx_model *m, const line_source *source, size_t limit) {
    const past_line *lines = m->lines.at, *here = lines + m->lines.count;
    uint32_t expected = lines[m->pointers[0].next].shape;
    question q;
    start_question(&q, FIELD_LINE, 0);
    UNROLL
    for (int k = 0; k < LINE_POINTERS; k++) {
        const line_pointer *pointer = &m->pointers[k];
        add_guess(&q, lines[pointer->next].shape,
                  (pointer->hits & 7) | count_ones(pointer->hits) / 2 << 3 |
                      (uint32_t)(pointer->hits == UINT32_MAX) << 7 |
                      (uint32_t)lines[pointer->next].surprising << 8 |
                      (pointer->number_hits & 3) << 9);
    }
    add_recall(m->values, &q, hash3(here[-1].shape, here[-2].shape, here[-3].shape));
    add_recall(m->values, &q, hash2(expected, here[-1].shape));
    add_recall(m->values, &q, hash2(here[-1].shape, 0));
    add_guess(&q, lines[m->pointers[0].next + (expected != 0)].shape, m->pointers[0].hits & 3);
    add_fact(&q, hash2(here[-1].shape, 0));
    add_fact(&q, hash2(here[-1].shape, here[-2].shape));
    add_fact(&q, hash2(expected, 0));
    if (STRONG) {
        uint32_t three = hash3(here[-1].shape, here[-2].shape, here[-3].shape);
        uint32_t six = hash2(three, hash3(here[-4].shape, here[-5].shape, here[-6].shape));
        add_recall(m->values, &q, six);
        add_fact(&q, three);
        add_fact(&q, six);
        add_fact(&q, hash2(here[-2].shape, 0));
        add_fact(&q, hash3(here[-1].shape,
                           m->numbers.count ? m->numbers.at[m->numbers.count - 1].value : 0, 0));
        add_fact(&q, hash2(here[-1].shape, m->function));
    }
    uint32_t shape = source->shape;
    if (!code_guess(m->values, &q, 5, &shape))
        shape = code_line_shape_in_full(m, &q, source, limit);
    close_question(m->values, &q, shape);
    return shape < m->shape_uses.count ? shape : 0;
}

/* Skips up to three lines to stay in step, and else compares with the shape's last line. */
INLINE void match_line(const ptx_model *m, line_pointer *pointer, uint32_t shape) {
    const past_line *lines = m->lines.at;
    uint32_t place = pointer->next;
    while (lines[place].shape != shape && lines[place].shape != 0 && place < pointer->next + 3)
        place++;
    pointer->hits = pointer->hits * 2 + (lines[pointer->next].shape == shape);
    pointer->in_step = lines[place].shape == shape;
    pointer->match = pointer->in_step ? place : m->shape_uses.at[shape].last;
    if (pointer->in_step)
        pointer->next = place + 1;
}

OUT_OF_LINE void consider_line(const ptx_model *m, line_pointer *pointer, uint32_t place,
                               uint32_t bonus) {
    const past_line *there = m->lines.at + place, *here = m->lines.at + m->lines.count;
    uint32_t hits = 0;
    for (int i = 0; i < LINE_MARGIN; i++)
        hits |= (uint32_t)(there[-1 - i].shape == here[-1 - i].shape) << i;
    uint32_t score = count_ones(hits) + count_ones(hits >> 16) + 2 * count_ones(hits & 7);
    uint32_t to_beat = count_ones(pointer->hits) + count_ones(pointer->hits >> 16) +
                       2 * count_ones(pointer->hits & 7);
    if (hits & 1 && score + bonus > to_beat) {
        pointer->next = place;
        pointer->hits = hits;
    }
}

INLINE void search_lines(ptx_model *m) {
    const past_line *here = m->lines.at + m->lines.count;
    uint32_t hashes[2] = {0, hash3(here[-1].shape, here[-2].shape, here[-3].shape)};
    UNROLL
    for (int i = 1; i <= LONG_SEARCH; i++)
        hashes[0] = hashes[0] * 0x2f0b4c47U + here[-i].shape;
    hashes[0] = hash2(hashes[0], 0);
    UNROLL
    for (unsigned k = 0; k < 2; k++) {
        uint32_t *seen = &m->last_seen[k * (m->seen_mask + 1) + (hashes[k] & m->seen_mask)],
                 place = *seen;
        line_pointer *pointer = &m->pointers[k % LINE_POINTERS];
        *seen = (uint32_t)m->lines.count;
        bool is_doing_well =
            (pointer->hits & 15) == 15 && (k == 0 || !STRONG || (pointer->number_hits & 7) == 7);
        if (place != 0 && place != pointer->next && !is_doing_well)
            consider_line(m, pointer, place, k == 1 && STRONG ? 2 : 0);
    }
}

/* `references` are the first lines of earlier functions that resemble this one, or 0. */
static inline void start_function(ptx_model *m, const uint32_t references[2]) {
    m->function++;
    for (int kind = 0; kind < KILN_PTX_NUMBER_KINDS; kind++) {
        if (kind != KILN_PTX_SEQUENCE)
            m->series[kind].newest = m->series[kind].other = 0;
    }
    for (int k = 0; k < LINE_POINTERS; k++)
        m->pointers[k] =
            (line_pointer){.next = references[k], .hits = references[k] ? UINT32_MAX : 0};
}

static inline bool code_function_name(ptx_model *m, const line_source *source, size_t limit) {
    size_t size = source->name_size;
    const uint8_t *name =
        code_text(m, COUNT_NAME, (uint32_t)m->name.count, source->name, &size, limit);
    m->name.count = 0;
    return name && kiln_append_bytes(&m->name, name, size);
}

/* Codes one line, and prints it at `*out`, which it moves on. The text may reach `end`, after which
 * there must be KILN_PTX_SLACK bytes. False if the input is damaged or there is no memory. */
OUT_OF_LINE bool code_line(ptx_model *m, const line_source *source, uint8_t **out,
                           const uint8_t *end) {
    if (m->lines.count > INT32_MAX || m->numbers.count > INT32_MAX || !KILN_RESERVE(m->lines, 2))
        return false;
    uint32_t shape = code_line_shape(m, source, (size_t)(end - *out));
    if (shape == 0)
        return false;
    UNROLL
    for (int k = 0; k < LINE_POINTERS; k++)
        match_line(m, &m->pointers[k], shape);
    past_line line = {
        .shape = shape,
        .first_number = (uint32_t)m->numbers.count,
        .function = m->function,
        .surprising = !(m->pointers[0].hits & 1),
    };

    uint8_t *at = *out;
    const kiln_ptx_fragment *fragment =
        &m->shapes.fragments.at[m->shapes.first_fragments.at[shape - 1]];
    for (uint32_t index = 0;; fragment++) {
        if ((ptrdiff_t)fragment->size > end - at)
            return false;
        at = kiln_ptx_print_fragment(at, m->shapes.text.at + fragment->text, fragment->size);
        if (fragment->operand == KILN_PTX_LINE_END)
            break;
        if (fragment->operand == KILN_PTX_NEW_NAME &&
            !code_function_name(m, source, (size_t)(end - at)))
            return false;
        if (fragment->operand == KILN_PTX_NAME || fragment->operand == KILN_PTX_NEW_NAME) {
            if (m->name.count == 0 || m->name.count > (size_t)(end - at))
                return false;
            memcpy(at, m->name.at, m->name.count);
            at += m->name.count;
            continue;
        }
        if (!KILN_RESERVE(m->numbers, 1))
            return false;
        uint32_t value = code_line_number(m, shape, index, fragment->operand,
                                          ENCODING ? source->numbers[index] : 0);
        at = kiln_ptx_print_number(at, value);
        index++;
    }
    *out = at;

    line_shape_use *uses = &m->shape_uses.at[shape];
    *uses = (line_shape_use){.last = (uint32_t)m->lines.count, .before_last = uses->last};
    m->lines.at[m->lines.count++] = line;
    m->lines.at[m->lines.count] = (past_line){0};
    search_lines(m);
    return true;
}

#endif
