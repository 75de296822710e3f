/* Codes the instructions of one kernel, apart from their control bits: the shape, the immediate,
 * the sources and the results, each as a question whose first guesses come from the pointers.
 *
 *     expected    FFMA R8, R2, R3, R8      the pointer's next instruction
 *     bindings    R8 -> R12, R2 -> R2, R3 -> R7
 *     guessed     FFMA R12, R2, R7, R12
 *
 * Once a pointer has been right for a while, a single decision covers the whole instruction. */
#ifndef KILN_MODEL_KERNEL_H
#define KILN_MODEL_KERNEL_H

#include "registers.h"

/* All that a lane has learnt of machine code. */
typedef struct {
    value_coder *values;
    shape_dictionary dictionary;
    instruction_history history;
    uint32_t *last_seen; /* SEARCHES tables of places, by a hash of the instructions before */
    uint32_t seen_mask;
    KILN_ARRAY(uint32_t) matches; /* POINTERS for each instruction of the current kernel */
    register_scales scales;

    /* For the current kernel. */
    kiln_dialect dialect;
    uint32_t start;
    uint32_t reference_end, anchor; /* where the reference kernel ends, and where we are in it */
    uint32_t branch_targets[2];
    uint32_t previous_operand;
    register_state registers;
    match_pointer pointers[POINTERS];
} code_model;

/* Places are filed under the last six shapes; two shapes and an immediate; and their operands too.
 */
enum { SEARCH_SHAPES, SEARCH_IMMEDIATE, SEARCH_OPERANDS, SEARCHES };

/* False if there is no memory. Either way, call free_code_model() after. `m` starts as zeros. */
static inline bool start_code_model(code_model *m, value_coder *values, unsigned size_class) {
    m->values = values;
    m->seen_mask =
        (1U << (STRONG ? table_bits(size_class - 3, 10, 19) : table_bits(size_class - 7, 13, 17))) -
        1;
    m->last_seen =
        kiln_allocate_table(SEARCHES * ((size_t)m->seen_mask + 1) * sizeof *m->last_seen);
    start_scales(&m->scales);
    return m->last_seen && start_dictionary(&m->dictionary) &&
           extend_history(&m->history, HISTORY_MARGIN);
}

static inline void free_code_model(code_model *m) {
    free_dictionary(&m->dictionary);
    free(m->history.instructions.at);
    free(m->history.shapes.at);
    free(m->last_seen);
    free(m->matches.at);
}

INLINE const instruction *match_of(const code_model *m, const match_pointer *pointer) {
    return &m->history.instructions.at[pointer->match];
}

INLINE void note_guess(match_pointer *pointer, unsigned slot, bool right) {
    pointer->misses[slot] = (uint8_t)(pointer->misses[slot] * 2 + !right);
    pointer->surprises |= (uint32_t)!right << slot;
}

/* Returns 0 if the input is damaged, or there is no room for a new shape. */
INLINE uint32_t code_shape(code_model *m, uint32_t now, uint32_t shape,
                           const kiln_shape *definitions, bool was_refused) {
    const uint16_t *shapes = m->history.shapes.at, *here = shapes + now;
    const match_pointer *first = &m->pointers[0];
    uint32_t expected = shapes[first->next];
    question q;
    start_question(&q, FIELD_SHAPE, was_refused);
    UNROLL for (int k = 0; k < POINTERS; k++) {
        const match_pointer *pointer = &m->pointers[k];
        bool was_surprising =
            m->history.instructions.at[pointer->next].surprises & SURPRISING_SHAPE;
        add_guess(&q, shapes[pointer->next],
                  pointer->in_order_hits >> 12 | count_ones(pointer->shape_hits) / 3 << 4 |
                      smaller(pointer->exact_run, 3) << 7 | (uint32_t)was_surprising << 9 |
                      (uint32_t)(pointer->window == pointer->next) << 10);
    }
    add_guess(&q, shapes[first->window],
              first->in_order_hits >> 13 | smaller(first->next - first->window, 7) << 3);
    add_recall(m->values, &q, hash3(here[-1], here[-2], STRONG ? here[-3] : 0));
    add_recall(m->values, &q, hash2(expected, STRONG ? here[-1] : 0));
    add_guess(&q, shapes[first->next + 1], first->in_order_hits >> 13);
    add_fact(&q, hash2(here[-1], 0));
    add_fact(&q, hash2(expected, 0));
    if (STRONG) {
        const instruction *previous = &m->history.instructions.at[now - 1];
        add_recall(m->values, &q, hash2(here[-1], m->start));
        add_recall(m->values, &q,
                   hash3(here[-1], previous->immediate, previous->operands[KILN_SLOT_RESULT]));
        add_guess(&q, here[-1], here[-1] == here[-2]);
        add_fact(&q, hash2(here[-1], here[-2]));
        add_fact(&q, hash3(here[-1], here[-2], hash2(here[-3], here[-4])));
        add_fact(&q, hash2(here[-1], expected));
        add_fact(&q, hash2(shapes[m->pointers[POINTERS / 2].next],
                           shapes[m->pointers[POINTERS - 1].next]));
        add_fact(&q, hash2(here[-1], previous->immediate));
        add_fact(&q, hash2(m->start, 0));
    }
    while (next_candidate(m->values, &q, (STRONG ? 5 : 4))) {
        if (q.candidate == 0 || q.candidate >= m->dictionary.shapes.count)
            continue;
        decision d;
        start_asking(&q, &d);
        if (STRONG) {
            const shape_entry *entry = &m->dictionary.shapes.at[q.candidate];
            uint32_t gap = now - entry->last;
            add_context(
                &d, hash3(class_of_age(gap), gap == entry->last - entry->before_last, q.asked > 1));
        }
        if (decide(&m->values->bits, &d, shape == q.candidate)) {
            close_question(m->values, &q, q.candidate);
            return q.candidate;
        }
    }
    shape_setting near = {
        .expected = expected,
        .previous = here[-1],
        .before_previous = here[-2],
        .kernel = m->start,
        .also_expected = {shapes[first->window], shapes[m->pointers[POINTERS / 2].next]}};
    kiln_shape is = ENCODING ? definitions[shape] : (kiln_shape){0};
    shape = code_shape_in_full(m->values, &m->dictionary, m->dialect, near, shape, is);
    close_question(m->values, &q, shape);
    return shape;
}

/* From the top byte down, each as in `like` or spelled. */
OUT_OF_LINE uint32_t code_immediate_in_full(code_model *m, const shape_entry *shape,
                                            uint32_t number_of_shape, uint32_t like, uint32_t last,
                                            uint32_t value) {
    uint32_t bits = shape->format.slots[KILN_SLOT_IMMEDIATE].bits, result = 0;
    for (uint32_t shift = (bits - 1) / 8 * 8; shift < 32; shift -= 8) {
        uint32_t byte = value >> shift & 0xff, guess = like >> shift & 0xff;
        uint32_t still_like = result == (uint64_t)like >> shift >> 8, above = hash2(result, shift);
        question q;
        start_question(&q, FIELD_IMMEDIATE_BYTE, shift);
        add_guess(&q, guess, shift | still_like | (uint32_t)(guess == 0) << 1 | bits << 8);
        add_fact(&q, hash2(above, number_of_shape));
        add_fact(&q, hash2(above, bits));
        add_fact(&q, hash3(shift + still_like, guess, bits));
        if (STRONG) {
            add_guess(&q, last >> shift & 0xff, shift | (result == (uint64_t)last >> shift >> 8));
            add_recall(m->values, &q, hash2(above, shape->is.opcode));
            add_fact(&q, hash2(above, shape->is.opcode));
            add_fact(&q, hash3(above, m->start, bits));
            add_fact(&q, hash3(shift, last >> shift & 0xff, shape->is.opcode));
        }
        if (!code_guess(m->values, &q, 2, &byte))
            byte = code_spelling(m->values, &q, shift, 8, byte);
        close_question(m->values, &q, byte);
        result = result << 8 | byte;
    }
    return result;
}

/* Distances are whole instructions, so their low four bits go to the top. */
OUT_OF_LINE uint32_t code_branch_in_full(code_model *m, uint32_t number_of_shape, uint32_t like,
                                         uint32_t value) {
    question q;
    start_question(&q, FIELD_BRANCH, 0);
    bool has_match = m->pointers[0].how != MATCH_NONE;
    like = has_match ? like : 0;
    add_fact(&q, hash2(number_of_shape, has_match));
    add_fact(&q, hash2(bit_length(like), 0));
    uint32_t change = value - like;
    uint32_t odd = code_flag(&m->values->bits, FIELD_BRANCH, 0, 0, change % 16 != 0);
    change = code_signed(m->values, &q, odd, odd ? change : (uint32_t)((int32_t)change >> 4));
    return like + (odd ? change : change << 4);
}

/* After a wrong guess, looks for another instruction in the window that would have been right. */
INLINE bool rematch_by_immediate(const code_model *m, match_pointer *pointer, uint32_t immediate) {
    for (uint64_t others = pointer->alternatives; others; others &= others - 1) {
        uint32_t place = pointer->window + (uint32_t)__builtin_ctzll(others);
        if (m->history.instructions.at[place].immediate == immediate) {
            pointer->match = place;
            pointer->how = MATCH_IN_WINDOW;
            return true;
        }
    }
    return false;
}

INLINE uint32_t standing_for_slot(const code_model *m, const match_pointer *pointer,
                                  unsigned slot) {
    return pointer->standing | (pointer->misses[slot] & 1U) << 4 |
           (uint32_t)(pointer->surprises != 0) << 5 |
           ((uint32_t)match_of(m, pointer)->surprises >> slot & 1) << 6;
}

INLINE uint32_t code_immediate(code_model *m, uint32_t now, uint32_t number_of_shape,
                               uint32_t value) {
    const shape_entry *shape = &m->dictionary.shapes.at[number_of_shape];
    const instruction *history = m->history.instructions.at;
    opcode_entry *opcode = &m->dictionary.opcodes.at[shape->is.opcode];
    uint32_t there = match_of(m, &m->pointers[0])->immediate, last = history[shape->last].immediate;
    /* A branch's target is remembered, and not its distance. */
    bool is_branch = shape->format.is_branch;
    uint32_t origin = is_branch ? 16 * now : 0,
             origin_there = is_branch ? 16 * m->pointers[0].match : 0;

    question q;
    start_question(&q, FIELD_IMMEDIATE, number_of_shape);
    UNROLL for (int k = 0; k < POINTERS; k++) {
        const match_pointer *pointer = &m->pointers[k];
        add_guess(&q, match_of(m, pointer)->immediate + origin,
                  standing_for_slot(m, pointer, KILN_SLOT_IMMEDIATE) |
                      (pointer->misses[KILN_SLOT_IMMEDIATE] & 6U) << 7 | (uint32_t)is_branch << 7);
    }
    add_recall(m->values, &q, hash2(there + origin_there, is_branch ? 0 : shape->is.opcode));
    uint32_t stride = last - history[shape->before_last].immediate;
    add_guess(&q, is_branch ? m->branch_targets[0] : there + opcode->last_immediate_change,
              shape->is.opcode);
    add_guess(&q, is_branch ? m->branch_targets[1] : last + stride, shape->is.opcode);
    add_recall(m->values, &q, hash2(number_of_shape, last));
    add_fact(&q, hash2(number_of_shape, 0));
    add_fact(&q, hash2(shape->is.opcode, there));
    if (STRONG) {
        add_guess(&q, last + origin, number_of_shape);
        add_guess(&q,
                  is_branch ? there + origin + opcode->last_immediate_change
                            : 16 * (now - m->start) + 32,
                  shape->is.opcode);
        add_recall(m->values, &q,
                   hash3(number_of_shape, history[now - 1].shape, history[now - 1].immediate));
        add_recall(m->values, &q, hash3(number_of_shape, last, stride));
        add_fact(&q, hash2(number_of_shape, last));
        add_fact(&q, hash3(number_of_shape, history[now - 1].shape, history[now - 1].immediate));
        add_fact(&q, hash2(shape->format.slots[KILN_SLOT_IMMEDIATE].bits, m->start));
    }
    value += origin;
    if (!code_guess(m->values, &q, 5, &value)) {
        if (is_branch)
            value = code_branch_in_full(m, number_of_shape, there, value - origin) + origin;
        else
            value = code_immediate_in_full(m, shape, number_of_shape, there, last, value);
    }
    close_question(m->values, &q, value);
    value -= origin;

    UNROLL for (int k = 0; k < POINTERS; k++) {
        match_pointer *pointer = &m->pointers[k];
        bool right = match_of(m, pointer)->immediate == value;
        if (!right && !is_branch)
            right = rematch_by_immediate(m, pointer, value);
        note_guess(pointer, KILN_SLOT_IMMEDIATE, right);
    }
    opcode->last_immediate_change = value - match_of(m, &m->pointers[0])->immediate;
    return value;
}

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
        UNROLL for (unsigned source = KILN_SLOT_A; source <= KILN_SLOT_C; source++) {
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
    UNROLL for (int k = 0; k < POINTERS; k++) {
        uint32_t standing, guess = guess_operand(m, &m->pointers[k], shape, slot, here, &standing);
        add_guess(&q, guess, standing);
    }
    add_guess(&q,
              queued(is_source ? m->registers.results[bank] : m->registers.deaths[bank], 0) & mask,
              hash2(use, history[now - 1].shape));
    add_guess(&q, match_of(m, first)->operands[slot] & mask,
              first->standing | first->exact_hits >> 13 << 4 | slot << 7);
    if (STRONG)
        add_guess(&q, (2 * at.last - history[shape->before_last].operands[slot]) & mask, use);
    if (STRONG)
        add_fact(&q, hash2(use, m->start));
    if (STRONG)
        add_strong_operand_guesses(m, &q, &at, here);

    bool guessed = false;
    while (!guessed && next_candidate(m->values, &q, (STRONG ? 1 : 2))) {
        const register_use *state = &m->registers.uses[file + q.candidate];
        decision d;
        start_asking(&q, &d);
        add_context(&d, hash3(traits_of(state, now), slot, q.asked > 1));
        if (STRONG || 1)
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
        UNROLL for (int k = 1; k < POINTERS; k++) if (m->pointers[k].exact_hits > best->exact_hits)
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
        UNROLL for (int k = 0; k < POINTERS; k++) {
            match_pointer *pointer = &m->pointers[k];
            bool right = guess_register(pointer, shape, slot, match_of(m, pointer)) == number;
            if (!right && slot < KILN_SLOT_RESULT)
                right = rematch_by_source(m, pointer, shape, slot, here);
            note_guess(pointer, slot, right);
        }
        note_operand(m, now, shape, slot, number);
    }
}

/* The decision for a whole instruction. If it holds, the instruction is in the history. */
INLINE bool code_as_predicted(code_model *m, uint32_t now, const instruction *wanted) {
    match_pointer *first = &m->pointers[0];
    const instruction *there = &m->history.instructions.at[first->next];
    const shape_entry *shape = &m->dictionary.shapes.at[there->shape];
    instruction guess = {.shape = there->shape, .immediate = there->immediate};
    uint32_t unsure = 0;
    for (uint32_t slots = register_slots(shape); slots; slots &= slots - 1) {
        unsigned slot = (unsigned)__builtin_ctz(slots);
        binding bound = first->bindings[shape->format.slots[slot].file + there->operands[slot]];
        guess.operands[slot] =
            (uint8_t)((there->operands[slot] ^ bound.change) & slot_mask(shape, slot));
        unsure |= (uint32_t)(bound.bound == BOUND_NEVER) << (slot >= KILN_SLOT_RESULT) |
                  (uint32_t)(bound.change != 0) << 2;
    }
    decision d;
    start_decision(&d, FIELD_AS_PREDICTED, 0);
    add_context(&d, hash3(bit_length(first->exact_run), unsure, count_ones(first->exact_hits) / 4));
    add_context(&d, hash2(there->surprises, shape->is.opcode));
    add_context(&d, hash2(there->shape, there->immediate));
    add_context(&d, hash3(there->shape, there[-1].shape, there[1].shape));
    if (STRONG) {
        uint32_t others = 0;
        for (int k = 1; k < POINTERS; k++) {
            const instruction *other = &m->history.instructions.at[m->pointers[k].next];
            others = others * 16 + (other->shape == guess.shape) +
                     (other->immediate == guess.immediate) * 2U +
                     same_operands(other, &guess) * 4U + (m->pointers[k].exact_run > 2) * 8U;
        }
        add_context(&d, hash2(others, 0));
        add_context(
            &d, hash3(there->shape, kiln_load32(guess.operands), guess.operands[KILN_SLOT_RESULT]));
        add_context(&d, hash2(first->next, 0));
        add_context(&d, hash3(there->surprises, unsure, first->exact_hits));
    }
    if (!decide(&m->values->bits, &d,
                ENCODING && wanted->shape == guess.shape && same_operands(wanted, &guess)))
        return false;

    m->history.instructions.at[now] = guess;
    first->match = first->next;
    first->how = MATCH_NEXT;
    first->surprises = 0;
    UNROLL for (int k = 1; k < POINTERS; k++) {
        match_pointer *pointer = &m->pointers[k];
        find_match(pointer, &m->history, &m->dictionary, guess.shape);
        pointer->surprises = !same_operands(match_of(m, pointer), &guess);
    }
    for (uint32_t slots = register_slots(shape); slots; slots &= slots - 1) {
        unsigned slot = (unsigned)__builtin_ctz(slots);
        note_operand(m, now, shape, slot, guess.operands[slot]);
    }
    return true;
}

/* Looks in the reference kernel, around the place where the current instruction should be. */
OUT_OF_LINE void search_reference(code_model *m, uint32_t now) {
    enum { REACH = STRONG ? 96 : 32 };
    const uint16_t *shapes = m->history.shapes.at;
    uint32_t from = m->anchor > HISTORY_MARGIN + REACH ? m->anchor - REACH : HISTORY_MARGIN;
    uint32_t to = smaller(m->anchor + REACH, m->reference_end), best = 0, best_score = 0;
    for (uint32_t block = from; block < to; block += 16) {
        uint32_t places = places_of_shape(shapes + block - 1, shapes[now - 1]) &
                          places_of_shape(shapes + block - 2, shapes[now - 2]);
        for (; places; places &= places - 1) {
            uint32_t place = block + (uint32_t)__builtin_ctz(places);
            uint32_t score = 128 * score_of(equal_shapes(shapes + place - 16, shapes + now - 16)) -
                             (uint32_t)abs((int32_t)(place - m->anchor));
            if (place < to && score > best_score) {
                best = place;
                best_score = score;
            }
        }
    }
    if (best != 0 && best != m->pointers[0].next)
        consider_place(&m->pointers[0], &m->history, &m->dictionary, now, best, (STRONG ? 8 : 6));
}

/* Files the place `now` under the instructions before it, and offers each pointer that has just
 * been wrong the last place that was filed alike. */
INLINE void search_history(code_model *m, uint32_t now) {
    const uint16_t *here = m->history.shapes.at + now;
    const instruction *last = &m->history.instructions.at[now - 1];
    uint32_t pair = (uint32_t)here[-1] << 16 | here[-2];
    uint32_t registers = last->operands[KILN_SLOT_RESULT] |
                         (uint32_t)last[-1].operands[KILN_SLOT_RESULT] << 8 |
                         (uint32_t)last[-1].operands[KILN_SLOT_A] << 16;
    uint32_t hashes[SEARCHES] = {
        hash3(pair, (uint32_t)here[-3] << 16 | here[-4], (uint32_t)here[-5] << 16 | here[-6]),
        hash2(pair, last->immediate),
        hash3(pair + last->immediate, kiln_load32(last->operands), registers),
    };
    match_pointer *first = &m->pointers[0];
    if (m->anchor != 0) {
        bool is_on_reference = first->next - m->anchor + 256 < 512 && has_three_hits(first);
        m->anchor = is_on_reference ? first->next : m->anchor + 1;
        if (count_ones(first->shape_hits >> 12) <= 2)
            search_reference(m, now);
    }
    UNROLL for (unsigned k = 0; k < SEARCHES; k++) {
        uint32_t *seen = &m->last_seen[k * (m->seen_mask + 1) + (hashes[k] & m->seen_mask)];
        match_pointer *pointer = &m->pointers[k % POINTERS];
        /* The one pointer of `smallest` leaves code of the right shapes for an exact copy only. */
        bool wants_copy = !STRONG && k == SEARCH_OPERANDS;
        bool is_content =
            pointer->exact_run > 0 || (!STRONG && !wants_copy && has_three_hits(pointer));
        uint32_t place = is_content ? 0 : *seen;
        *seen = now;
        if (place == 0 || place == pointer->next)
            continue;
        if (wants_copy)
            consider_copy(pointer, &m->history, now, place);
        else
            consider_place(pointer, &m->history, &m->dictionary, now, place,
                           k == SEARCH_IMMEDIATE ? (STRONG ? 5 : 0) : (STRONG ? 3 : 0));
    }
}

INLINE void learn_instruction(code_model *m, uint32_t now) {
    instruction *here = &m->history.instructions.at[now];
    shape_entry *shape = &m->dictionary.shapes.at[here->shape];
    const match_pointer *first = &m->pointers[0];
    here->surprises =
        (uint16_t)(first->surprises | (first->how == MATCH_NEXT ? 0 : SURPRISING_SHAPE));
    m->history.shapes.at[now] = here->shape;
    shape->before_last = shape->last;
    shape->last = now;
    uint32_t target = 16 * now + here->immediate;
    if (shape->format.is_branch && target != m->branch_targets[0]) {
        m->branch_targets[1] = m->branch_targets[0];
        m->branch_targets[0] = target;
    }
    UNROLL for (unsigned k = 0; k < POINTERS; k++) {
        match_pointer *pointer = &m->pointers[k];
        m->matches.at[(now - m->start) * (size_t)POINTERS + k] = pointer->match;
        if (pointer->how <= MATCH_IN_WINDOW)
            bind_registers(pointer, shape, match_of(m, pointer), here);
        advance_pointer(pointer);
    }
    search_history(m, now + 1);
}

/* A kernel's place in the history. */
typedef struct {
    uint32_t start, count;
} kernel_range;

/* What the encoder has to code. */
typedef struct {
    const instruction *instructions;
    const kiln_shape *definitions; /* by number */
} kernel_source;

/* Adds `count` instructions to the history. The references are earlier kernels that resemble this
 * one, or empty. False if the input is damaged or there is no room. */
OUT_OF_LINE bool code_kernel(code_model *m, kiln_dialect dialect, uint32_t count,
                             const kernel_range references[2], kernel_source source) {
    m->dialect = dialect;
    m->start = (uint32_t)m->history.shapes.count;
    if (!extend_history(&m->history, count) || !KILN_RESERVE(m->matches, (size_t)count * POINTERS))
        return false;
    memset(&m->registers, 0, sizeof m->registers);
    m->anchor = references[0].start;
    m->reference_end = references[0].start + references[0].count;
    UNROLL for (int k = 0; k < POINTERS; k++) {
        uint32_t start = references[k > 0].start;
        aim_pointer(&m->pointers[k], start ? start : m->start);
    }
    static const instruction unknown;
    for (uint32_t now = m->start; now < m->start + count; now++) {
        const instruction *wanted = ENCODING ? &source.instructions[now - m->start] : &unknown;
        const match_pointer *first = &m->pointers[0];
        bool is_on_a_run =
            first->exact_run >= (STRONG ? 8 : 2) && m->history.shapes.at[first->next] != 0;
        if (!is_on_a_run || !code_as_predicted(m, now, wanted)) {
            uint32_t shape = code_shape(m, now, wanted->shape, source.definitions, is_on_a_run);
            if (shape == 0)
                return false;
            m->history.instructions.at[now].shape = (uint16_t)shape;
            UNROLL for (int k = 0; k < POINTERS; k++) {
                find_match(&m->pointers[k], &m->history, &m->dictionary, shape);
                m->pointers[k].standing |= (uint32_t)is_on_a_run << 14;
            }
            code_operands(m, now, wanted);
        }
        learn_instruction(m, now);
    }
    return true;
}

#endif
