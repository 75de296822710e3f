/* Codes the control bits of SASS, in a second pass over a kernel.
 *
 * The hardware does not track dependencies. ptxas does, and writes its findings into every
 * instruction: how many cycles to stall, which of six barriers a slow result will signal, which
 * barriers to wait for, and which sources the next instruction will reuse. With all operands known,
 * a small scoreboard finds most of that again.
 *
 *     LDG  R4, [R2]        signals barrier 2
 *     IADD3 R0, R0, 1      stalls 4, as the next instruction reads R0
 *     FMUL R5, R4, R0      waits for barrier 2, as it reads R4
 */
#ifndef KILN_MODEL_SCHEDULE_H
#define KILN_MODEL_SCHEDULE_H

#include "code_model.h"

/* The parts of the control bits. */
enum { STALL_AT = 0, BARRIERS_AT = 5, WAIT_AT = 11, REUSE_AT = 17 };
enum { STALL_BITS = 5, PART_BITS = 6 };
enum { BARRIERS = 6, NO_BARRIERS = 63, OPCODE_CLOCKS = 256 };

typedef struct {
    /* For each register, the barriers that its write and its reads will signal. */
    uint8_t writing[KILN_REGISTERS], reading[KILN_REGISTERS];
    uint32_t written[KILN_REGISTERS]; /* the cycle of a write that signals none */
    uint16_t writers[KILN_REGISTERS];
    uint32_t issued[OPCODE_CLOCKS];
    uint32_t cycle;
    uint32_t pending;         /* a bit for each barrier */
    uint32_t recent_barriers; /* three bits each, the newest lowest */
    uint32_t run;             /* how many instructions had the match's control bits */
    uint8_t misses[POINTERS][FIELD_REUSE - FIELD_WAIT + 1];
} scoreboard;

/* One instruction, and what is known of it. */
typedef struct {
    const instruction *here;
    const shape_entry *shape, *next_shape;
    const instruction *matches[POINTERS];
    uint32_t likeness[POINTERS];
} schedule_setting;

INLINE uint32_t control_part(uint32_t control, unsigned position) {
    return control >> position & (position == STALL_AT ? 31 : 63);
}

INLINE uint32_t register_in(const shape_entry *shape, const instruction *of, unsigned slot) {
    return shape->format.slots[slot].file + (uint32_t)of->operands[slot];
}

INLINE uint32_t barriers_needed(const scoreboard *board, const shape_entry *shape,
                                const instruction *of) {
    uint32_t needed = 0;
    for (uint32_t slots = board->pending ? register_slots(shape) : 0; slots; slots &= slots - 1) {
        unsigned slot = (unsigned)__builtin_ctz(slots);
        uint32_t first = register_in(shape, of, slot), bytes = kiln_load32(board->writing + first);
        bytes |= slot >= KILN_SLOT_RESULT ? kiln_load32(board->reading + first) : 0;
        needed |= bytes << (32 - 8 * shape->format.slots[slot].span);
    }
    needed |= needed >> 16;
    return (needed | needed >> 8) & 63;
}

INLINE void note_wait(scoreboard *board, uint32_t wait) {
    if ((wait & board->pending) == 0)
        return;
    board->pending &= ~wait;
    for (int i = 0; i < KILN_REGISTERS; i++) {
        board->writing[i] &= (uint8_t)~wait;
        board->reading[i] &= (uint8_t)~wait;
    }
}

INLINE void note_issue(scoreboard *board, const shape_entry *shape, const instruction *of,
                       uint32_t barriers) {
    uint32_t on_write = (1U << (barriers & 7)) & 63, on_read = (1U << (barriers >> 3)) & 63;
    board->pending |= on_write | on_read;
    if (on_write)
        board->recent_barriers = board->recent_barriers << 3 | (barriers & 7);
    board->issued[shape->is.opcode % OPCODE_CLOCKS] = board->cycle;
    uint32_t results = 1U << KILN_SLOT_RESULT | 1U << KILN_SLOT_PREDICATE_RESULT;
    for (uint32_t slots = register_slots(shape) & (on_read ? 0xff : results); slots;
         slots &= slots - 1) {
        unsigned slot = (unsigned)__builtin_ctz(slots);
        uint32_t first = register_in(shape, of, slot);
        for (uint32_t i = first; i < first + shape->format.slots[slot].span; i++) {
            if (slot < KILN_SLOT_RESULT) {
                board->reading[i] |= (uint8_t)(slot <= KILN_SLOT_C ? on_read : 0);
                continue;
            }
            board->writing[i] = (uint8_t)on_write;
            board->written[i] = on_write ? 0 : board->cycle;
            board->writers[i] = shape->is.opcode;
        }
    }
}

/* The newest results that an instruction reads: their ages in cycles, and a writer. */
INLINE uint32_t dependence_of(const scoreboard *board, const shape_entry *shape,
                              const instruction *of, uint32_t *writer) {
    uint32_t newest[2] = {0, 0};
    *writer = 0;
    for (uint32_t slots = shape->is.slots & ((1U << KILN_SLOT_RESULT) - 1); slots;
         slots &= slots - 1) {
        unsigned slot = (unsigned)__builtin_ctz(slots);
        uint32_t number = register_in(shape, of, slot), age = board->cycle - board->written[number];
        /* Most results take up to 6 cycles. Guards, uniform registers and wide results take more.
         */
        bool is_slow = slot == KILN_SLOT_GUARD || shape->banks[slot] == BANK_UNIFORM ||
                       shape->format.slots[slot].span > 1;
        uint32_t reach = is_slow ? 15 : 6, closeness = age < reach ? reach - age : 0;
        if (closeness > newest[is_slow]) {
            newest[is_slow] = closeness;
            *writer = board->writers[number];
        }
    }
    return newest[0] | newest[1] << 3;
}

/* A bit for each of A, B and C that `later` reads from the same register. */
INLINE uint32_t shared_sources(const shape_entry *shape, const instruction *here,
                               const shape_entry *later_shape, const instruction *later) {
    uint32_t shared = 0;
    UNROLL
    for (unsigned slot = KILN_SLOT_A; slot <= KILN_SLOT_C; slot++)
        shared |= (uint32_t)((here->operands[slot] == later->operands[slot]) &
                             (here->operands[slot] != here->operands[KILN_SLOT_RESULT]))
                  << slot;
    return shared & shape->is.slots & later_shape->is.slots;
}

INLINE void start_control_question(question *q, const scoreboard *board, const schedule_setting *at,
                                   field_name field, unsigned position, uint32_t topic) {
    start_question(q, field, topic);
    UNROLL
    for (int k = 0; k < POINTERS; k++)
        add_guess(q, control_part(at->matches[k]->control, position),
                  at->likeness[k] | (board->misses[k][field - FIELD_WAIT] & 3U) << 6);
}

INLINE uint32_t answer_control_question(value_coder *c, question *q, scoreboard *board,
                                        schedule_setting *at, unsigned position, uint32_t control) {
    uint32_t value = control_part(control, position);
    if (!code_guess(c, q, 4, &value))
        value = code_spelling(c, q, 0, position == STALL_AT ? STALL_BITS : PART_BITS, value);
    close_question(c, q, value);
    value &= control_part(UINT32_MAX, position);
    UNROLL
    for (int k = 0; k < POINTERS; k++) {
        bool missed = control_part(at->matches[k]->control, position) != value;
        uint8_t *misses = &board->misses[k][q->field - FIELD_WAIT];
        *misses = (uint8_t)(*misses * 2 + missed);
        at->likeness[k] |= (uint32_t)missed << 5;
    }
    return value;
}

/* A part that nearly always has its usual value costs one quick decision. */
INLINE bool code_is_usual(value_coder *c, field_name field, uint32_t first, uint32_t second,
                          bool is_usual) {
    decision d;
    start_decision(&d, field, MIXERS_PER_FIELD - 2);
    add_context(&d, hash2(first, 1001));
    add_context(&d, hash2(second, 1002));
    return decide(&c->bits, &d, is_usual);
}

INLINE uint32_t code_wait(value_coder *c, scoreboard *board, schedule_setting *at,
                          uint32_t control) {
    uint32_t needed = barriers_needed(board, at->shape, at->here), opcode = at->shape->is.opcode;
    uint32_t there = control_part(at->matches[0]->control, WAIT_AT);
    if (needed == 0 && there == 0) {
        uint32_t anything = board->pending != 0;
        if (code_is_usual(c, FIELD_WAIT, at->likeness[0] * 2 + anything,
                          hash3(at->here->shape, anything, at->here[-1].shape),
                          control_part(control, WAIT_AT) == 0))
            return 0;
    }
    question q;
    start_control_question(&q, board, at, FIELD_WAIT, WAIT_AT, (needed != 0) + 2U * (there != 0));
    add_guess(&q, needed, opcode * 2 + (needed != 0));
    add_guess(&q, board->pending, opcode);
    add_fact(&q, hash2(needed, board->pending));
    add_fact(&q, hash2(needed, there));
    if (STRONG) {
        add_recall(c, &q, hash3(opcode, needed, board->pending));
        add_fact(&q, hash3(opcode, needed, board->pending));
        add_fact(&q, hash3(at->here->shape, at->here[-1].shape, needed));
        add_fact(&q, hash2(needed, barriers_needed(board, at->next_shape, at->here + 1)));
    }
    return answer_control_question(c, &q, board, at, WAIT_AT, control);
}

/* How soon the result is read, and how soon a source is overwritten, in classes. */
OUT_OF_LINE uint32_t look_ahead(const shape_entry *shapes, const instruction *here) {
    const shape_entry *shape = &shapes[here->shape];
    uint32_t read = 0, overwritten = 0;
    for (uint32_t distance = 48; distance > 0; distance--) {
        const instruction *later = here + distance;
        uint32_t slots = shapes[later->shape].is.slots;
        for (unsigned slot = KILN_SLOT_A; slot <= KILN_SLOT_C; slot++) {
            uint8_t within = (uint8_t)(later->operands[slot] - here->operands[KILN_SLOT_RESULT]);
            if (slots >> slot & 1 && within < shape->format.slots[KILN_SLOT_RESULT].span)
                read = distance;
            within = (uint8_t)(later->operands[KILN_SLOT_RESULT] - here->operands[slot]);
            if (slots >> KILN_SLOT_RESULT & shape->is.slots >> slot & 1 &&
                within < shape->format.slots[slot].span)
                overwritten = distance;
        }
    }
    return bit_length(read) | bit_length(overwritten) << 3;
}

INLINE uint32_t code_barriers(code_model *m, scoreboard *board, schedule_setting *at,
                              uint32_t control) {
    value_coder *c = m->values;
    uint32_t opcode = at->shape->is.opcode;
    bool *uses_barriers = &m->dictionary.opcodes.at[opcode].uses_barriers;
    if (!*uses_barriers) {
        if (code_is_usual(c, FIELD_BARRIERS, 0, opcode,
                          control_part(control, BARRIERS_AT) == NO_BARRIERS))
            return NO_BARRIERS;
        *uses_barriers = true;
    }
    uint32_t kind = opcode * 2 + (at->next_shape->is.opcode == opcode),
             recent = board->recent_barriers;
    question q;
    start_control_question(&q, board, at, FIELD_BARRIERS, BARRIERS_AT, kind);
    add_recall(c, &q, hash3(kind, board->pending, recent & 7));
    add_recall(c, &q, hash3(opcode, q.guesses[0], m->start));
    add_fact(&q, hash2(kind, board->pending));
    add_fact(&q, hash3(kind, recent & 7, 0));
    add_fact(&q, hash2(q.guesses[0], board->pending));
    if (STRONG) {
        uint32_t ahead = look_ahead(m->dictionary.shapes.at, at->here);
        add_recall(c, &q, hash2(kind, ahead));
        add_recall(c, &q, hash2(opcode, recent & 511));
        add_fact(&q, hash2(kind, ahead));
        add_fact(&q, hash3(opcode, board->pending, recent & 63));
        add_fact(&q, hash3(opcode, q.guesses[0], recent & 7));
        add_fact(&q, hash3(ahead >> 3, board->pending, control_part(control, WAIT_AT)));
    }
    return answer_control_question(c, &q, board, at, BARRIERS_AT, control);
}

INLINE uint32_t code_stall(code_model *m, scoreboard *board, schedule_setting *at,
                           uint32_t barriers, uint32_t shared, uint32_t control) {
    value_coder *c = m->values;
    const instruction *here = at->here;
    uint32_t next_opcode = at->next_shape->is.opcode,
             pair = at->shape->is.opcode * 0x10000U + next_opcode;
    uint32_t writer, dependence = dependence_of(board, at->next_shape, here + 1, &writer);
    uint32_t next_waits = barriers_needed(board, at->next_shape, here + 1);
    dependence |= (uint32_t)(next_waits != 0) << 7 | (next_waits >> (barriers & 7) & 1) << 8;
    uint32_t previous = control_part(here[-1].control, STALL_AT);
    uint32_t gap = smaller(board->cycle - board->issued[next_opcode % OPCODE_CLOCKS], 8);

    question q;
    start_control_question(&q, board, at, FIELD_STALL, STALL_AT, dependence);
    add_recall(c, &q, hash3(pair, dependence, writer));
    add_recall(c, &q, hash3(q.guesses[0], dependence, next_opcode));
    add_fact(&q, hash3(pair, dependence, 0));
    add_fact(&q, hash3(dependence, writer, shared != 0));
    add_fact(&q, hash3(next_opcode, gap, previous));
    if (STRONG) {
        const shape_entry *after = &m->dictionary.shapes.at[here[2].shape];
        uint32_t later_writer, later = dependence_of(board, after, here + 2, &later_writer);
        uint32_t earlier = hash3(previous, control_part(here[-2].control, STALL_AT),
                                 control_part(here[-3].control, STALL_AT));
        add_recall(c, &q, hash3(pair, dependence, previous | (uint32_t)here[-1].shape << 8));
        add_recall(c, &q, hash3(pair, dependence | later << 16, after->is.opcode));
        add_fact(&q, hash3(pair, dependence | later << 16, after->is.opcode));
        add_fact(&q, hash3(pair, dependence, previous | (uint32_t)here[-1].shape << 8));
        add_fact(&q, hash3(q.guesses[0], dependence, at->likeness[0]));
        add_fact(&q, hash3(pair, earlier, dependence != 0));
        add_fact(&q, hash3(dependence, later, gap));
    }
    return answer_control_question(c, &q, board, at, STALL_AT, control);
}

INLINE uint32_t code_reuse(value_coder *c, scoreboard *board, schedule_setting *at, uint32_t stall,
                           uint32_t shared, uint32_t control) {
    uint32_t opcode = at->shape->is.opcode, pair = opcode * 0x10000U + at->next_shape->is.opcode;
    uint32_t there = control_part(at->matches[0]->control, REUSE_AT), yields = stall >> 4;
    if (shared == 0 || !yields) {
        if (code_is_usual(c, FIELD_REUSE, (there != 0) * 2U + yields, opcode * 2 + yields,
                          control_part(control, REUSE_AT) == 0))
            return 0;
    }
    question q;
    start_control_question(&q, board, at, FIELD_REUSE, REUSE_AT, shared * 2 + yields);
    add_recall(c, &q, hash2(pair, shared));
    add_guess(&q, (shared | shared >> 3) & 7, opcode);
    add_guess(&q, 0, opcode);
    add_fact(&q, hash2(pair, shared));
    add_fact(&q, hash3(opcode, shared, stall));
    if (STRONG) {
        add_fact(&q, hash3(pair, shared, at->here[2].shape));
        add_fact(&q, hash2(shared, there));
    }
    return answer_control_question(c, &q, board, at, REUSE_AT, control);
}

INLINE uint32_t code_control_in_parts(code_model *m, scoreboard *board, schedule_setting *at,
                                      uint32_t control) {
    const instruction *here = at->here;
    uint32_t wait = code_wait(m->values, board, at, control);
    note_wait(board, wait);
    control = ENCODING ? control : wait << WAIT_AT;
    uint32_t barriers = code_barriers(m, board, at, control);
    note_issue(board, at->shape, here, barriers);
    uint32_t shared =
        shared_sources(at->shape, here, at->next_shape, here + 1) |
        shared_sources(at->shape, here, &m->dictionary.shapes.at[here[2].shape], here + 2) << 3;
    uint32_t stall = code_stall(m, board, at, barriers, shared, control);
    uint32_t reuse = code_reuse(m->values, board, at, stall, shared, control);
    return stall << STALL_AT | barriers << BARRIERS_AT | wait << WAIT_AT | reuse << REUSE_AT;
}

enum {
    LIKE_IN_SHAPE = 1,
    LIKE_IN_OPERANDS = 2,
    LIKE_AFTER = 4,
    LIKE_BEFORE = 8,
    SURPRISED_THERE = 16
};

INLINE uint32_t likeness_of(const instruction *here, const instruction *there) {
    return (here->shape == there->shape ? LIKE_IN_SHAPE : 0U) |
           (same_operands(here, there) ? LIKE_IN_OPERANDS : 0U) |
           (here[1].shape == there[1].shape ? LIKE_AFTER : 0U) |
           (here[-1].shape == there[-1].shape ? LIKE_BEFORE : 0U) |
           (there->surprising_control ? SURPRISED_THERE : 0U);
}

INLINE bool code_control_as_matched(value_coder *c, const scoreboard *board,
                                    const schedule_setting *at, uint32_t control) {
    uint32_t there = at->matches[0]->control;
    decision d;
    start_decision(&d, FIELD_CONTROL, 0);
    add_context(&d, hash3(bit_length(board->run), at->likeness[0], at->here[1].surprises != 0));
    add_context(&d, hash3(there, at->shape->is.opcode, 0));
    add_context(&d, hash3(at->here->surprises != 0, at->here[2].surprises != 0,
                          there >> BARRIERS_AT != NO_BARRIERS));
    if (STRONG) {
        uint32_t others = 0, needed = barriers_needed(board, at->shape, at->here);
        for (int k = 1; k < POINTERS; k++)
            others = others * 64 + at->likeness[k] * 2 + (at->matches[k]->control == there);
        add_context(&d, hash2(others, 0));
        add_context(&d, hash3(needed, control_part(there, WAIT_AT), board->pending));
        add_context(&d, hash3(there, at->here->shape, at->here[1].shape));
    }
    return decide(&c->bits, &d, control == there);
}

/* Follows code_kernel(), and fills in the control bits of the same instructions. */
OUT_OF_LINE void code_schedule(code_model *m, uint32_t count, const instruction *source) {
    scoreboard board = {.cycle = 64};
    instruction *history = m->history.instructions.at;
    for (uint32_t i = 0; i < count; i++) {
        instruction *here = &history[m->start + i];
        schedule_setting at = {
            .here = here,
            .shape = &m->dictionary.shapes.at[here->shape],
            .next_shape = &m->dictionary.shapes.at[here[1].shape],
        };
        UNROLL
        for (unsigned k = 0; k < POINTERS; k++) {
            at.matches[k] = &history[m->matches.at[i * (size_t)POINTERS + k]];
            at.likeness[k] = likeness_of(here, at.matches[k]);
        }
        uint32_t control = ENCODING ? source[i].control : 0, there = at.matches[0]->control;
        uint32_t in_step = LIKE_IN_SHAPE | LIKE_AFTER;
        bool is_on_a_run = board.run >= CONTROL_RUN && (at.likeness[0] & in_step) == in_step;
        if (is_on_a_run && code_control_as_matched(m->values, &board, &at, control)) {
            control = there;
            note_wait(&board, control_part(control, WAIT_AT));
            note_issue(&board, at.shape, here, control_part(control, BARRIERS_AT));
        } else {
            at.likeness[0] |= (uint32_t)is_on_a_run << 8;
            control = code_control_in_parts(m, &board, &at, control);
        }
        here->control = control;
        here->surprising_control = control != there;
        board.run = control == there ? board.run + 1 : 0;
        board.cycle += control & 15;
    }
}

#endif
