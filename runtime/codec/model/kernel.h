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

#include "operands.h"
#include "search.h"

/* Returns 0 if the input is damaged, or there is no room for a new shape. */
INLINE uint32_t code_shape(code_model *m, uint32_t now, uint32_t shape,
                           const kiln_shape *definitions, bool was_refused) {
    const uint16_t *shapes = m->history.shapes.at, *here = shapes + now;
    const match_pointer *first = &m->pointers[0];
    uint32_t expected = shapes[first->next];
    question q;
    start_question(&q, FIELD_SHAPE, was_refused);
    UNROLL
    for (int k = 0; k < POINTERS; k++) {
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
    while (next_candidate(m->values, &q, SHAPES_ASKED)) {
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
    UNROLL
    for (int k = 1; k < POINTERS; k++) {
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
    UNROLL
    for (unsigned k = 0; k < POINTERS; k++) {
        match_pointer *pointer = &m->pointers[k];
        m->matches.at[(now - m->start) * (size_t)POINTERS + k] = pointer->match;
        if (pointer->how <= MATCH_IN_WINDOW)
            bind_registers(pointer, shape, match_of(m, pointer), here);
        advance_pointer(pointer);
    }
    search_history(m, now + 1);
}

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
    UNROLL
    for (int k = 0; k < POINTERS; k++) {
        uint32_t start = references[k > 0].start;
        aim_pointer(&m->pointers[k], start ? start : m->start);
    }
    static const instruction unknown;
    for (uint32_t now = m->start; now < m->start + count; now++) {
        const instruction *wanted = ENCODING ? &source.instructions[now - m->start] : &unknown;
        const match_pointer *first = &m->pointers[0];
        bool is_on_a_run =
            first->exact_run >= INSTRUCTION_RUN && m->history.shapes.at[first->next] != 0;
        if (!is_on_a_run || !code_as_predicted(m, now, wanted)) {
            uint32_t shape = code_shape(m, now, wanted->shape, source.definitions, is_on_a_run);
            if (shape == 0)
                return false;
            m->history.instructions.at[now].shape = (uint16_t)shape;
            UNROLL
            for (int k = 0; k < POINTERS; k++) {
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
