/* The instructions coded so far, and *pointers* that follow similar code among them.
 *
 * The same source for another GPU, another instance of a template, and the last round of an
 * unrolled loop all have nearly the same instructions, but in a slightly different order and in
 * other registers. A pointer therefore has a window, from which instructions are taken in any
 * order, and learns which register here stands for which register there.
 *
 *     there                    here
 *     LDG R4, [R2]             LDG R9, [R6]          learns R2 -> R6 and R4 -> R9
 *     IADD3 R0, R0, 1          FMUL R9, R9, R9       taken out of order; R9 was foreseen
 *     FMUL R4, R4, R4          IADD3 R0, R0, 1
 */
#ifndef KILN_MODEL_HISTORY_H
#define KILN_MODEL_HISTORY_H

#include "layout/little_endian.h"
#include "shapes.h"

#if defined(__SSE2__) && !defined(KILN_MODEL_PORTABLE)
#include <emmintrin.h>
#endif

enum {
    HISTORY_MARGIN = 64, /* blank instructions before the first and after the last */
};

typedef kiln_instruction instruction;

enum { SURPRISING_SHAPE = 1 << KILN_SLOTS };

typedef struct {
    KILN_ARRAY(instruction) instructions;
    KILN_ARRAY(uint16_t) shapes; /* the instructions' shapes again, side by side for searching */
} instruction_history;

/* Makes room for `count` more instructions, which are blank until they are coded. */
static inline bool extend_history(instruction_history *h, size_t count) {
    size_t room = count + HISTORY_MARGIN;
    if (room > INT32_MAX - h->shapes.count || !KILN_RESERVE(h->instructions, room) ||
        !KILN_RESERVE(h->shapes, room))
        return false;
    memset(h->instructions.at + h->instructions.count, 0, room * sizeof *h->instructions.at);
    memset(h->shapes.at + h->shapes.count, 0, room * sizeof *h->shapes.at);
    h->instructions.count += count;
    h->shapes.count += count;
    return true;
}

/* Bit i is set if a[i] equals b[i], or `shape`, for the 16 values of i. */
#if defined(__SSE2__) && !defined(KILN_MODEL_PORTABLE)
INLINE __m128i load_shapes(const uint16_t *at) {
    return _mm_loadu_si128((const __m128i *)(const void *)at);
}

INLINE uint32_t equal_lanes(const uint16_t *a, __m128i low, __m128i high) {
    low = _mm_cmpeq_epi16(load_shapes(a), low);
    high = _mm_cmpeq_epi16(load_shapes(a + 8), high);
    return (uint32_t)_mm_movemask_epi8(_mm_packs_epi16(low, high));
}

INLINE uint32_t equal_shapes(const uint16_t *a, const uint16_t *b) {
    return equal_lanes(a, load_shapes(b), load_shapes(b + 8));
}

INLINE uint32_t places_of_shape(const uint16_t *a, uint32_t shape) {
    return equal_lanes(a, _mm_set1_epi16((short)shape), _mm_set1_epi16((short)shape));
}
#else
INLINE uint32_t equal_shapes(const uint16_t *a, const uint16_t *b) {
    uint32_t equal = 0;
    UNROLL
    for (int i = 0; i < 16; i++)
        equal |= (uint32_t)(a[i] == b[i]) << i;
    return equal;
}

INLINE uint32_t places_of_shape(const uint16_t *a, uint32_t shape) {
    uint32_t equal = 0;
    UNROLL
    for (int i = 0; i < 16; i++)
        equal |= (uint32_t)(a[i] == shape) << i;
    return equal;
}
#endif

INLINE bool same_operands(const instruction *a, const instruction *b) {
    return kiln_load64(a->operands) == kiln_load64(b->operands) && a->immediate == b->immediate;
}

/* How a pointer found the instruction that it compares with the current one. */
enum { MATCH_NEXT, MATCH_IN_WINDOW, MATCH_OPCODE, MATCH_NONE };

/* How a register there came to stand for one here. */
enum { BOUND_NEVER, BOUND_BY_SURPRISE, BOUND_BY_READ, BOUND_BY_WRITE };

typedef struct {
    uint8_t change; /* XOR */
    uint8_t bound;
} binding;

/* Histories of hits have the newest instruction in bit 15, as equal_shapes() gives them. */
enum { NEWEST_HIT = 1 << 15 };

typedef struct {
    uint32_t window; /* the first instruction not taken yet */
    uint64_t taken;  /* a bit for each instruction from there on */
    uint32_t next;   /* the first not taken after the one that was taken last */
    uint32_t in_order_hits, shape_hits, exact_hits;
    uint32_t exact_run;
    uint8_t misses[KILN_SLOTS]; /* a bit for each use of the slot, the newest lowest */

    /* For the current instruction. */
    uint32_t match, how;
    uint64_t alternatives; /* the instructions in the window that have its shape */
    uint32_t standing, surprises;

    binding bindings[KILN_REGISTERS];
} match_pointer;

INLINE void aim_pointer(match_pointer *pointer, uint32_t place) {
    memset(pointer, 0, sizeof *pointer);
    pointer->window = pointer->next = place;
}

INLINE uint32_t add_hit(uint32_t hits, bool hit) {
    return hits >> 1 | (uint32_t)hit * NEWEST_HIT;
}

INLINE uint32_t bound_register(const match_pointer *pointer, uint32_t file, uint32_t there) {
    return there ^ pointer->bindings[file + there].change;
}

INLINE void bind_register(match_pointer *pointer, const shape_entry *shape, unsigned slot,
                          uint32_t there, uint32_t here) {
    kiln_slot_format format = shape->format.slots[slot];
    binding *bound = &pointer->bindings[format.file + there];
    uint8_t change = (uint8_t)(there ^ here);
    if (slot < KILN_SLOT_RESULT) {
        *bound = (binding){.change = change,
                           .bound = bound->change == change ? BOUND_BY_READ : BOUND_BY_SURPRISE};
        return;
    }
    /* A wide operand is aligned, so one change serves all its registers. */
    for (unsigned i = 0; i < format.span; i++)
        bound[i] = (binding){.change = change, .bound = BOUND_BY_WRITE};
}

INLINE uint32_t register_slots(const shape_entry *shape) {
    return shape->is.slots & ((1U << KILN_REGISTER_SLOTS) - 1);
}

/* The instructions have one shape. */
INLINE void bind_registers(match_pointer *pointer, const shape_entry *shape,
                           const instruction *there, const instruction *here) {
    for (uint32_t slots = register_slots(shape); slots; slots &= slots - 1) {
        unsigned slot = (unsigned)__builtin_ctz(slots);
        bind_register(pointer, shape, slot, there->operands[slot], here->operands[slot]);
    }
}

/* Chooses the instruction to compare with the current one, now that its shape is known. */
INLINE void find_match(match_pointer *pointer, const instruction_history *h,
                       const shape_dictionary *dictionary, uint32_t shape) {
    const uint16_t *window = h->shapes.at + pointer->window;
    const shape_entry *shapes = dictionary->shapes.at;
    uint32_t expected = h->shapes.at[pointer->next];
    uint64_t places = 0;
    UNROLL
    for (int i = 0; i < WINDOW; i += 16)
        places |= (uint64_t)places_of_shape(window + i, shape) << i;
    /* The last bit stays clear, so that `next` cannot leave the window. */
    pointer->alternatives = places & ~pointer->taken & UINT64_MAX >> 1;
    if (expected == shape) {
        pointer->how = MATCH_NEXT;
        pointer->match = pointer->next;
    } else if (pointer->alternatives) {
        pointer->how = MATCH_IN_WINDOW;
        pointer->match = pointer->window + (uint32_t)__builtin_ctzll(pointer->alternatives);
    } else if (shapes[expected].is.opcode == shapes[shape].is.opcode) {
        pointer->how = MATCH_OPCODE;
        pointer->match = pointer->next;
    } else {
        pointer->how = MATCH_NONE;
        pointer->match = shapes[shape].last;
    }
    pointer->standing = pointer->how | (pointer->exact_run > 0 ? 4 : 0) |
                        (count_ones(pointer->shape_hits) > 13 ? 8 : 0);
    pointer->surprises = 0;
}

/* Takes the match out of the window, which drops what it has left far behind. */
INLINE void take_match(match_pointer *pointer) {
    uint32_t place = pointer->match - pointer->window;
    uint64_t taken = pointer->taken | 1ULL << place;
    if (place > WINDOW_LAG)
        taken |= (1ULL << (place - WINDOW_LAG)) - 1;
    uint32_t done = (uint32_t)__builtin_ctzll(~taken);
    pointer->next = pointer->match + (uint32_t)__builtin_ctzll(~(taken >> place));
    pointer->window += done;
    pointer->taken = taken >> done;
}

INLINE void advance_pointer(match_pointer *pointer) {
    bool exact = pointer->how <= MATCH_IN_WINDOW && pointer->surprises == 0;
    pointer->in_order_hits = add_hit(pointer->in_order_hits, pointer->how == MATCH_NEXT);
    pointer->shape_hits = add_hit(pointer->shape_hits, pointer->how <= MATCH_IN_WINDOW);
    pointer->exact_hits = add_hit(pointer->exact_hits, exact);
    pointer->exact_run = exact && pointer->how == MATCH_NEXT ? pointer->exact_run + 1 : exact;
    if (pointer->how != MATCH_NONE)
        take_match(pointer);
}

#endif
