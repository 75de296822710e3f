/* Codes the numbers of a line of PTX.
 *
 * As for machine code, pointers follow similar lines, and learn which register there stands for
 * which here. A new register is nearly always the one after the newest, so numbers are coded as
 * their distance from it.
 *
 *     there                            here
 *     ld.shared.f32 %f20, [%r7];       ld.shared.f32 %f91, [%r12];     newest + 1; learns 7 -> 12
 *     ld.shared.f32 %f21, [%r7+4];     ld.shared.f32 %f92, [%r12+4];   all foreseen
 */
#ifndef KILN_MODEL_LINE_NUMBERS_H
#define KILN_MODEL_LINE_NUMBERS_H

#include "ptx_model.h"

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
    UNROLL
    for (int k = 0; k < LINE_POINTERS; k++) {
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

enum { BY_BINDING, FROM_NEWEST, FROM_OTHER, BY_LAST_CHANGE };

INLINE uint32_t way_to_guess(const past_number *there, bool is_bound) {
    if (is_bound && !there->is_first_use)
        return BY_BINDING;
    if (is_nearby(there->from_newest))
        return FROM_NEWEST;
    return there->is_first_use ? FROM_OTHER : BY_LAST_CHANGE;
}

INLINE bool code_is_nearby(value_coder *c, const question *q, const number_setting *at,
                           const past_number *there, uint32_t distance) {
    bool was_nearby = is_nearby(there->from_newest);
    if (STRONG)
        return code_spelling(c, q, 2U + was_nearby, 1, is_nearby(distance));
    return code_flag(&c->bits, FIELD_LINE_REGISTER, was_nearby, at->use, is_nearby(distance));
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
    UNROLL
    for (int k = 0; k < LINE_POINTERS; k++) {
        const line_pointer *pointer = &m->pointers[k];
        const past_number *number = number_of_line(m, pointer->match, at->index);
        uint32_t key = binding_key(m, pointer, at->kind, number->value);
        line_binding bound = m->bindings[key % LINE_BINDINGS];
        uint32_t how = way_to_guess(number, bound.key == key);
        uint32_t guesses[] = {
            [BY_BINDING] = bound.value,
            [FROM_NEWEST] = newest + number->from_newest,
            [FROM_OTHER] = series->other + number->from_other,
            [BY_LAST_CHANGE] = number->value + pointer->changes[at->kind],
        };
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
    } else if (code_is_nearby(m->values, &q, at, there, distance)) {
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
    } else if (series->others_in_a_row < OTHERS_BEFORE_SWAP) {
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
    UNROLL
    for (int k = 0; k < LINE_POINTERS; k++) {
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

#endif
