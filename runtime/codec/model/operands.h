/* Codes an instruction's registers, the sources first.
 *
 * The first guesses are the match's register as each pointer has bound it. A wrong guess may mean
 * only that two like instructions have changed places, so the pointer then looks for the other.
 *
 *     window    FMUL R4, R2, R2    FMUL R5, R3, R3
 *     here      FMUL R5, R3, R3                         after A, the match is the second
 */
#ifndef KILN_MODEL_OPERANDS_H
#define KILN_MODEL_OPERANDS_H

#include "immediates.h"

INLINE uint32_t slot_mask(const shape_entry *shape, unsigned slot) {
    return shape->masks[slot];
}

INLINE uint32_t guess_register(const match_pointer *pointer, const shape_entry *shape,
                               unsigned slot, const instruction *there) {
    uint32_t mask = slot_mask(shape, slot);
    return bound_register(pointer, shape->format.slots[slot].file, there->operands[slot] & mask) &
           mask;
}

INLINE bool rematch_by_source(const code_model *m, match_pointer *pointer, const shape_entry *shape,
                              unsigned slot, const instruction *here) {
    for (uint64_t others = pointer->alternatives; others; others &= others - 1) {
        uint32_t place = pointer->window + (uint32_t)__builtin_ctzll(others);
        const instruction *other = &m->history.instructions.at[place];
        if (other->immediate != here->immediate ||
            guess_register(pointer, shape, slot, other) != here->operands[slot])
            continue;
        if (slot == KILN_SLOT_A ||
            guess_register(pointer, shape, KILN_SLOT_A, other) == here->operands[KILN_SLOT_A]) {
            pointer->match = place;
            pointer->how = MATCH_IN_WINDOW;
            return true;
        }
    }
    return false;
}

/* A match that overwrites one of its sources suggests the same here. */
INLINE uint32_t guess_operand(const code_model *m, const match_pointer *pointer,
                              const shape_entry *shape, unsigned slot, const instruction *here,
                              uint32_t *standing) {
    const instruction *there = match_of(m, pointer);
    uint32_t number = there->operands[slot] & slot_mask(shape, slot);
    uint32_t guess = guess_register(pointer, shape, slot, there);
    uint32_t bound = pointer->bindings[shape->format.slots[slot].file + number].bound;
    if (slot == KILN_SLOT_RESULT) {
        UNROLL
        for (unsigned source = KILN_SLOT_A; source <= KILN_SLOT_C; source++) {
            bool overwrites = (shape->is.slots >> source & 1) & (there->operands[source] == number);
            guess = overwrites ? here->operands[source] & slot_mask(shape, slot) : guess;
            bound = overwrites ? 4 : bound;
        }
    }
    *standing = standing_for_slot(m, pointer, slot) | bound << 7 |
                (uint32_t)(guess == number) << 10 | slot << 11;
    return guess;
}

INLINE void add_strong_operand_guesses(code_model *m, question *q, const operand_setting *at,
                                       const instruction *here) {
    const shape_entry *shape = at->shape;
    const match_pointer *first = &m->pointers[0], *second = &m->pointers[POINTERS / 2];
    uint32_t slot = at->slot, mask = slot_mask(shape, slot), use = at->number_of_shape * 8 + slot;
    uint64_t others = first->alternatives & ~(1ULL << ((first->match - first->window) & 63));
    const instruction *other =
        &m->history.instructions.at[others ? first->window + (uint32_t)__builtin_ctzll(others) : 0];
    uint32_t operands = hash2(kiln_load32(here->operands), here->immediate);
    add_guess(q, match_of(m, second)->operands[slot] & mask,
              second->standing | second->exact_hits >> 13 << 4 | slot << 7);
    add_guess(q, guess_register(first, shape, slot, other),
              first->standing | (uint32_t)(others != 0) << 4 | slot << 5);
    add_guess(q, at->last, use);
    add_recall(m->values, q, hash2(use, operands));
    add_recall(m->values, q, hash3(use, at->last, m->start));
    add_fact(q, hash2(use, operands));
    add_fact(q, hash3(shape->is.opcode * 8U + slot, at->last, m->start));
    add_fact(q, hash3(slot, at->previous, m->start));
    for (unsigned i = 0; i < q->guess_count; i++)
        q->guesses[i] &= mask;
}

/* `smallest` has no mixers to keep apart, and saves time by having one field for all operands. */
INLINE field_name field_of_operand(unsigned bank, bool is_source) {
    if (bank == BANK_OTHER)
        return FIELD_PREDICATE;
    return is_source ? FIELD_SOURCE : FIELD_RESULT;
}

INLINE uint32_t code_operand(code_model *m, uint32_t now, const instruction *here, unsigned slot,
                             uint32_t number) {
    const shape_entry *shape = &m->dictionary.shapes.at[here->shape];
    const instruction *history = m->history.instructions.at;
    const match_pointer *first = &m->pointers[0];
    uint32_t file = shape->format.slots[slot].file, mask = slot_mask(shape, slot);
    uint32_t use = shape->is.opcode * 8U + slot;
    operand_setting at = {
        .shape = shape,
        .number_of_shape = here->shape,
        .previous_shape = history[now - 1].shape,
        .slot = slot,
        .now = now,
        .kernel = m->start,
        .last = history[shape->last].operands[slot],
        .previous = m->previous_operand,
    };
    bool is_source = slot < KILN_SLOT_RESULT;
    unsigned bank = shape->banks[slot];

    question q;
    start_question(&q, STRONG ? field_of_operand(bank, is_source) : FIELD_SOURCE, use);
    UNROLL
    for (int k = 0; k < POINTERS; k++) {
        uint32_t standing, guess = guess_operand(m, &m->pointers[k], shape, slot, here, &standing);
        add_guess(&q, guess, standing);
    }
    add_guess(&q,
              queued(is_source ? m->registers.results[bank] : m->registers.deaths[bank], 0) & mask,
              hash2(use, history[now - 1].shape));
    add_guess(&q, match_of(m, first)->operands[slot] & mask,
              first->standing | first->exact_hits >> 13 << 4 | slot << 7);
    if (STRONG) {
        add_guess(&q, (2 * at.last - history[shape->before_last].operands[slot]) & mask, use);
        add_fact(&q, hash2(use, m->start));
        add_strong_operand_guesses(m, &q, &at, here);
    }

    bool guessed = false;
    while (!guessed && next_candidate(m->values, &q, REGISTERS_ASKED)) {
        const register_use *state = &m->registers.uses[file + q.candidate];
        decision d;
        start_asking(&q, &d);
        add_context(&d, hash3(traits_of(state, now), slot, q.asked > 1));
        add_context(&d, hash3(use, state->writer, state->reads * 2U + state->dying));
        if (STRONG) {
            add_context(&d, hash3(traits_of(state, now), here->shape, slot));
            add_context(&d, hash3(use, state->reader, state->slot * 2U + state->dying));
            add_context(&d, hash3(here->shape * 8U + slot, (q.candidate - at.last) & 0xff, 0));
        }
        guessed = decide(&m->values->bits, &d, number == q.candidate);
    }
    if (guessed) {
        number = q.candidate;
    } else {
        q.refuted |= q.backers;
        number = code_unguessed_register(m->values, &m->scales, &m->registers, &q, &at, number);
    }
    close_question(m->values, &q, number);
    return number;
}

/* Notes what an operand does to the registers. The pointer that is doing best foretells a death. */
INLINE void note_operand(code_model *m, uint32_t now, const shape_entry *shape, unsigned slot,
                         uint32_t number) {
    if (slot >= KILN_SLOT_RESULT) {
        note_write(&m->registers, m->history.instructions.at, shape, slot, number, now);
    } else {
        const match_pointer *best = &m->pointers[0];
        UNROLL
        for (int k = 1; k < POINTERS; k++)
            if (m->pointers[k].exact_hits > best->exact_hits)
                best = &m->pointers[k];
        note_read(&m->registers, shape, slot, number, now,
                  match_of(m, best)->last_reads >> slot & 1);
    }
    m->previous_operand = number;
}

INLINE void code_operands(code_model *m, uint32_t now, const instruction *wanted) {
    instruction *here = &m->history.instructions.at[now];
    const shape_entry *shape = &m->dictionary.shapes.at[here->shape];
    if (shape->is.slots >> KILN_SLOT_IMMEDIATE & 1)
        here->immediate = code_immediate(m, now, here->shape, wanted->immediate);
    for (uint32_t slots = register_slots(shape); slots; slots &= slots - 1) {
        unsigned slot = (unsigned)__builtin_ctz(slots);
        uint32_t number = code_operand(m, now, here, slot, wanted->operands[slot]);
        here->operands[slot] = (uint8_t)number;
        UNROLL
        for (int k = 0; k < POINTERS; k++) {
            match_pointer *pointer = &m->pointers[k];
            bool right = guess_register(pointer, shape, slot, match_of(m, pointer)) == number;
            if (!right && slot < KILN_SLOT_RESULT)
                right = rematch_by_source(m, pointer, shape, slot, here);
            note_guess(pointer, slot, right);
        }
        note_operand(m, now, shape, slot, number);
    }
}

#endif
