/* The state of the model for machine code, which kernel.h, schedule.h and capsule.h share. */
#ifndef KILN_MODEL_CODE_MODEL_H
#define KILN_MODEL_CODE_MODEL_H

#include "unguessed_register.h"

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
        (1U << (STRONG ? table_bits(size_class, -3, 10, 19) : table_bits(size_class, -7, 13, 17))) -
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

INLINE uint32_t standing_for_slot(const code_model *m, const match_pointer *pointer,
                                  unsigned slot) {
    return pointer->standing | (pointer->misses[slot] & 1U) << 4 |
           (uint32_t)(pointer->surprises != 0) << 5 |
           ((uint32_t)match_of(m, pointer)->surprises >> slot & 1) << 6;
}

/* A kernel's place in the history. */
typedef struct {
    uint32_t start, count;
} kernel_range;

#endif
