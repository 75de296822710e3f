/* What has lately happened to each register.
 *
 * A source is mostly a result that nobody has read yet, and a result mostly goes where a value has
 * just died. Whether a read is a value's last is known only later, but the matching instruction
 * tells: there, it is history.
 *
 *     FMUL R5, R2, R3      R5 is written and unread: a likely source
 *     FADD R?, R5, R0      the match read its R5 for the last time: a likely result
 */
#ifndef KILN_MODEL_REGISTERS_H
#define KILN_MODEL_REGISTERS_H

#include "history.h"

typedef struct {
    uint32_t written, touched; /* places in the history, or 0 for not in this kernel */
    uint16_t writer, reader;   /* opcodes */
    uint8_t reads;             /* since it was written, up to 3 */
    uint8_t slot;              /* of the last read, or the place within a wide result */
    bool dying;
#if KILN_MODEL_STRONG
    uint16_t writer_shape;
    uint16_t columns[4]; /* the above in four ways, each below 4,096; 0 for an untouched register */
#endif
} register_use;

INLINE void sort_into_columns(register_use *use, uint32_t number) {
#if KILN_MODEL_STRONG
    uint32_t brief = use->reads * 2U + use->dying, part = use->reads ? 0 : use->slot;
    use->columns[0] =
        (uint16_t)(1024 + use->slot * 256U + use->reads * 64U + use->dying * 32U + number % 2 * 16);
    use->columns[1] = (uint16_t)(((use->writer * 8U + brief) * 4 + part) % 4096);
    use->columns[2] = (uint16_t)(((use->reader * 8U + use->slot) * 2 + use->dying + 16) % 4096);
    use->columns[3] = (uint16_t)((use->writer_shape * 4U + use->reads) % 4096);
#else
    (void)use;
    (void)number;
#endif
}

enum { QUEUE_LENGTH = 8 };

typedef struct {
    register_use uses[KILN_REGISTERS];
    /* Queues of eight different registers, the newest in the lowest byte. */
    uint64_t results[BANKS], deaths[BANKS];
    uint32_t highest[BANKS];
} register_state;

INLINE uint64_t move_to_front(uint64_t queue, uint32_t number) {
    const uint64_t ones = 0x0101010101010101U;
    uint64_t difference = queue ^ number * ones;
    uint64_t found = (difference - ones) & ~difference & ones << 7;
    uint64_t moved = found ^ (found - 1); /* the bytes up to the one found, or all of them */
    return (queue & ~moved) | (queue << 8 & moved) | number;
}

INLINE uint32_t queued(uint64_t queue, unsigned rank) {
    return queue >> 8 * rank & 0xff;
}

INLINE void note_read(register_state *state, const shape_entry *shape, unsigned slot,
                      uint32_t number, uint32_t now, bool dying) {
    kiln_slot_format format = shape->format.slots[slot];
    register_use *use = &state->uses[format.file + number];
    for (unsigned i = 0; i < (STRONG ? format.span : 1); i++) {
        use[i].touched = now;
        use[i].reader = shape->is.opcode;
        use[i].reads = (uint8_t)(use[i].reads + (use[i].reads < 3));
        use[i].slot = (uint8_t)slot;
        use[i].dying = dying;
        sort_into_columns(&use[i], number + i);
    }
    uint64_t *deaths = &state->deaths[shape->banks[slot]];
    *deaths = dying ? move_to_front(*deaths, number) : *deaths;
}

INLINE void note_write(register_state *state, instruction *history, const shape_entry *shape,
                       unsigned slot, uint32_t number, uint32_t now) {
    kiln_slot_format format = shape->format.slots[slot];
    register_use *use = &state->uses[format.file + number];
    unsigned bank = shape->banks[slot];
    for (unsigned i = format.span; i-- > 0;) {
        history[use[i].touched].last_reads |= (uint8_t)((use[i].reads > 0) << use[i].slot);
        use[i] = (register_use){
            .written = now, .touched = now, .writer = shape->is.opcode, .slot = (uint8_t)i};
#if KILN_MODEL_STRONG
        use[i].writer_shape = history[now].shape;
#endif
        sort_into_columns(&use[i], number + i);
        state->results[bank] = move_to_front(state->results[bank], (number + i) & 0xff);
    }
    if (number > state->highest[bank])
        state->highest[bank] = number;
}

/* 0 to 3 as they are, then two classes for each doubling, up to 15. */
INLINE uint32_t class_of_age(uint32_t age) {
    age = smaller(age, 255);
    uint32_t length = bit_length(age);
    return age < 4 ? age : 2 * length - 2 + (age >> (length - 2) & 1);
}

/* A register's state, whichever register it is. */
INLINE uint32_t traits_of(const register_use *use, uint32_t now) {
    uint32_t age = now - use->touched;
    return (STRONG ? class_of_age(age) : bit_length(smaller(age, 255))) |
           (uint32_t)(use->touched == 0) << 10 | (uint32_t)use->reads << 4 |
           (uint32_t)use->dying << 6 | (uint32_t)use->slot << 7;
}

/* An operand that is about to be coded. */
typedef struct {
    const shape_entry *shape;
    uint32_t number_of_shape, previous_shape, slot, now, kernel;
    uint32_t last;     /* this slot's register when the shape was last used */
    uint32_t previous; /* the operand before this one */
} operand_setting;

#endif
