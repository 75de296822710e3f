/* Codes PTX a line at a time, as a shape and its numbers (see layout/ptx_shapes.h).
 *
 * As for machine code, pointers follow similar lines, and learn which register there stands for
 * which here. A new register is nearly always the one after the newest, so numbers are coded as
 * their distance from it.
 *
 *     there                            here
 *     ld.shared.f32 %f20, [%r7];       ld.shared.f32 %f91, [%r12];     newest + 1; learns 7 -> 12
 *     ld.shared.f32 %f21, [%r7+4];     ld.shared.f32 %f92, [%r12+4];   all foreseen
 */
#ifndef KILN_MODEL_PTX_MODEL_H
#define KILN_MODEL_PTX_MODEL_H

#include "bytes.h"
#include "layout/ptx_shapes.h"

enum {
    LINE_POINTERS = STRONG ? 2 : 1,
    LINE_MARGIN = 32, /* blank lines before the first */
    LINE_BINDINGS = 1 << 13,
    NUMBERS_SEEN = 1 << 14,
    NEARBY = 64,
};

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
    m->seen_mask = (1U << table_bits(size_class - 4, 10, 18)) - 1;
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
    const uint8_t *text = code_text(m, 200, 0, source->shape_text, &size, limit);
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
    UNROLL for (int k = 0; k < LINE_POINTERS; k++) {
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

INLINE const past_number *number_of_line(const ptx_model *m, uint32_t line, uint32_t index) {
    static const past_number none = {.from_newest = 1, .is_first_use = true};
    return line ? &m->numbers.at[m->lines.at[line].first_number + index] : &none;
}

INLINE uint32_t binding_key(const ptx_model *m, const line_pointer *pointer, uint32_t kind,
                            uint32_t there) {
    uint32_t which = (uint32_t)(pointer - m->pointers);
    return hash3(there * 16 + kind, m->lines.at[pointer->match].function * 2 + which, m->function);
}

/* One number of the current line. */
typedef struct {
    uint32_t shape, index, kind;
    uint32_t use;               /* the shape and the index */
    uint32_t last, before_last; /* its values in the shape's last two lines */
} number_setting;

INLINE uint32_t standing_for_number(const line_pointer *pointer, const past_number *there) {
    return (uint32_t)pointer->in_step | (pointer->number_hits & 7) << 1 |
           (uint32_t)((pointer->hits & 15) == 15) << 4 | (uint32_t)there->surprising << 5 |
           (uint32_t)((pointer->number_hits & 0xffff) == 0xffff) << 6;
}

INLINE uint32_t code_line_constant(ptx_model *m, const number_setting *at, uint32_t value,
                                   uint32_t *first_guesses) {
    const line_pointer *first = &m->pointers[0];
    uint32_t there = number_of_line(m, first->match, at->index)->value;
    question q;
    start_question(&q, FIELD_LINE_CONSTANT, at->use);
    UNROLL for (int k = 0; k < LINE_POINTERS; k++) {
        const past_number *number = number_of_line(m, m->pointers[k].match, at->index);
        add_guess(&q, first_guesses[k] = number->value,
                  standing_for_number(&m->pointers[k], number));
    }
    add_recall(m->values, &q, hash2(there, at->use));
    add_guess(&q, there + first->changes[KILN_PTX_CONSTANT], first->number_hits & 15);
    add_guess(&q, 2 * at->last - at->before_last, at->use);
    add_recall(m->values, &q, hash2(at->use, at->last));
    add_recall(m->values, &q, hash2(there, m->function));
    add_fact(&q, hash2(at->use, 0));
    add_fact(&q, hash2(at->use, there));
    if (STRONG) {
        add_guess(&q, at->last, at->use);
        add_recall(m->values, &q, hash3(at->use, at->last, at->before_last));
        add_fact(&q, hash2(at->use, at->last));
        add_fact(&q, hash2(at->use, m->lines.at[m->lines.count - 1].shape));
        add_fact(&q, hash2(m->function, 0));
    }
    if (!code_guess(m->values, &q, 6, &value))
        value = code_number(m->values, &q, 0, value);
    close_question(m->values, &q, value);
    return value;
}

INLINE bool is_nearby(uint32_t distance) {
    return distance + NEARBY <= 2 * NEARBY;
}

/* The question is about the distance from the newest number. */
INLINE uint32_t code_line_register(ptx_model *m, const number_setting *at, uint32_t value,
                                   uint32_t *first_guesses) {
    const line_pointer *first = &m->pointers[0];
    const past_number *there = number_of_line(m, first->match, at->index);
    const number_series *series = &m->series[at->kind];
    uint32_t newest = series->newest, previous_shape = m->lines.at[m->lines.count - 1].shape;
    question q;
    start_question(&q, FIELD_LINE_REGISTER, at->use);
    UNROLL for (int k = 0; k < LINE_POINTERS; k++) {
        const line_pointer *pointer = &m->pointers[k];
        const past_number *number = number_of_line(m, pointer->match, at->index);
        uint32_t key = binding_key(m, pointer, at->kind, number->value);
        line_binding bound = m->bindings[key % LINE_BINDINGS];
        uint32_t how = bound.key == key && !number->is_first_use ? 0
                       : is_nearby(number->from_newest)          ? 1
                       : number->is_first_use                    ? 2
                                                                 : 3;
        uint32_t guesses[] = {bound.value, newest + number->from_newest,
                              series->other + number->from_other,
                              number->value + pointer->changes[at->kind]};
        first_guesses[k] = guesses[how];
        add_guess(&q, guesses[how] - newest,
                  standing_for_number(pointer, number) | how << 7 |
                      (uint32_t)number->is_first_use << 9);
    }
    uint32_t brief = (uint32_t)first->in_step | (first->number_hits & 3) << 1 |
                     (uint32_t)there->is_first_use << 3;
    add_guess(&q, there->from_newest, brief);
    add_guess(&q, there->value - newest, brief);
    add_recall(m->values, &q, hash2(at->use, previous_shape));
    add_guess(&q, 2 * at->last - at->before_last - newest, at->use);
    add_guess(&q, there->value + first->changes[at->kind] - newest, brief);
    add_fact(&q, hash2(at->use, 0));
    add_fact(&q, hash2(at->use, previous_shape));
    if (STRONG) {
        uint32_t previous = m->numbers.count ? m->numbers.at[m->numbers.count - 1].from_newest : 0;
        add_guess(&q, at->last - newest, at->use);
        add_guess(&q, at->last + 1 - newest, at->use);
        add_guess(&q, series->other + there->from_other - newest, brief);
        add_recall(m->values, &q, hash3(at->use, previous_shape, previous));
        add_fact(&q, hash3(at->use, previous, 0));
        add_fact(&q, hash3(at->use, previous_shape, m->lines.at[m->lines.count - 2].shape));
        add_fact(&q, hash2(at->kind, there->from_newest));
    }
    uint32_t distance = value - newest;
    bool guessed = false;
    while (!guessed && next_candidate(m->values, &q, 6)) {
        bool is_new = series->seen[(newest + q.candidate) % NUMBERS_SEEN] != (uint16_t)m->function;
        decision d;
        start_asking(&q, &d);
        add_context(&d, hash3(at->use, is_new, there->is_first_use));
        guessed = decide(&m->values->bits, &d, distance == q.candidate);
    }
    if (guessed) {
        distance = q.candidate;
    } else if (STRONG ? code_spelling(m->values, &q, 2 + is_nearby(there->from_newest), 1,
                                      is_nearby(distance))
                      : code_flag(&m->values->bits, FIELD_LINE_REGISTER,
                                  is_nearby(there->from_newest), at->use, is_nearby(distance))) {
        distance = code_signed(m->values, &q, 0, distance);
    } else {
        /* Far from the newest, the first guess is often close. */
        uint32_t origin = is_nearby(q.guesses[0]) ? at->last - newest : q.guesses[0];
        distance = origin + code_signed(m->values, &q, 1, distance - origin);
    }
    close_question(m->values, &q, distance);
    return newest + distance;
}

INLINE past_number note_number(ptx_model *m, uint32_t kind, uint32_t value) {
    number_series *series = &m->series[kind];
    uint16_t *seen = &series->seen[value % NUMBERS_SEEN];
    past_number number = {
        .value = value,
        .from_newest = value - series->newest,
        .from_other = value - series->other,
        .is_first_use = *seen != (uint16_t)m->function,
    };
    *seen = (uint16_t)m->function;
    if (!number.is_first_use)
        return number;
    series->others_in_a_row = is_nearby(number.from_newest) ? 0 : series->others_in_a_row + 1;
    if (series->others_in_a_row == 0) {
        series->newest = value;
    } else if (series->others_in_a_row < 2) {
        series->other = value;
    } else {
        series->other = series->newest;
        series->newest = value;
        series->others_in_a_row = 0;
    }
    return number;
}

INLINE uint32_t code_line_number(ptx_model *m, uint32_t shape, uint32_t index, uint32_t kind,
                                 uint32_t value) {
    line_shape_use uses = m->shape_uses.at[shape];
    number_setting at = {
        .shape = shape,
        .index = index,
        .kind = kind,
        .use = hash2(shape, index),
        .last = number_of_line(m, uses.last, index)->value,
        .before_last = number_of_line(m, uses.before_last, index)->value,
    };
    uint32_t first_guesses[LINE_POINTERS];
    if (kind == KILN_PTX_CONSTANT)
        value = code_line_constant(m, &at, value, first_guesses);
    else
        value = code_line_register(m, &at, value, first_guesses);

    past_number number = note_number(m, kind, value);
    number.surprising = value != first_guesses[0];
    UNROLL for (int k = 0; k < LINE_POINTERS; k++) {
        line_pointer *pointer = &m->pointers[k];
        uint32_t there = number_of_line(m, pointer->match, index)->value;
        pointer->number_hits = pointer->number_hits * 2 + (value == first_guesses[k]);
        if (!pointer->in_step)
            continue;
        uint32_t key = binding_key(m, pointer, kind, there);
        if (kind != KILN_PTX_CONSTANT)
            m->bindings[key % LINE_BINDINGS] = (line_binding){.key = key, .value = value};
        if (kind == KILN_PTX_CONSTANT ? value != there : !is_nearby(number.from_newest))
            pointer->changes[kind] = value - there;
    }
    m->numbers.at[m->numbers.count++] = number;
    return value;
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
    UNROLL for (int i = 1; i <= 12; i++) hashes[0] = hashes[0] * 0x2f0b4c47U + here[-i].shape;
    hashes[0] = hash2(hashes[0], 0);
    UNROLL for (unsigned k = 0; k < 2; k++) {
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
    const uint8_t *name = code_text(m, 201, (uint32_t)m->name.count, source->name, &size, limit);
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
    UNROLL for (int k = 0; k < LINE_POINTERS; k++) match_line(m, &m->pointers[k], shape);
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
