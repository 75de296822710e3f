/* Codes an instruction's immediate: a constant, an offset or a branch's distance.
 *
 * It is mostly the match's, or has changed as the last one did, or goes on in steps.
 *
 *     there     LDS R4, [R0+0x100]    LDS R5, [R0+0x200]
 *     here      LDS R4, [R0+0x180]    LDS R5, [R0+0x280]      the first is spelled, the second
 * guessed
 */
#ifndef KILN_MODEL_IMMEDIATES_H
#define KILN_MODEL_IMMEDIATES_H

#include "code_model.h"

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
    UNROLL
    for (int k = 0; k < POINTERS; k++) {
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
        uint32_t return_address = 16 * (now - m->start + 2); /* of a call that comes next */
        add_guess(&q, last + origin, number_of_shape);
        add_guess(&q, is_branch ? there + origin + opcode->last_immediate_change : return_address,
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

    UNROLL
    for (int k = 0; k < POINTERS; k++) {
        match_pointer *pointer = &m->pointers[k];
        bool right = match_of(m, pointer)->immediate == value;
        if (!right && !is_branch)
            right = rematch_by_immediate(m, pointer, value);
        note_guess(pointer, KILN_SLOT_IMMEDIATE, right);
    }
    opcode->last_immediate_change = value - match_of(m, &m->pointers[0])->immediate;
    return value;
}

#endif
