/* What the probability of one bit is made from.
 *
 * A *context* is a hash of some facts that the decoder already has, such as "the opcode is FFMA and
 * the register in question was written two instructions ago". It selects a *weight*, which says by
 * how many bits those facts favour a one. The weights add up to the odds:
 *
 *     weights +2.0, +1.5 and -0.5     odds 2^3 to 1     P(1) = 8/9
 *
 * This file has the tables and the contexts, and decide.h the learning. All arithmetic is in
 * integers. */
#ifndef KILN_MODEL_PREDICTOR_H
#define KILN_MODEL_PREDICTOR_H

#include "large_table.h"
#include "range_coder.h"

#include <stdlib.h>
#include <string.h>

/* What a bit is part of. Each field has contexts and mixers of its own. */
typedef enum {
    FIELD_HEADER,
    FIELD_BYTE_RUN,
    FIELD_BYTE,
    FIELD_AS_PREDICTED,
    FIELD_SHAPE,
    FIELD_OPCODE,
    FIELD_VARIANT,
    FIELD_NEW_SHAPE,
    FIELD_IMMEDIATE,
    FIELD_IMMEDIATE_BYTE,
    FIELD_BRANCH,
    FIELD_PREDICATE,
    FIELD_SOURCE,
    FIELD_RESULT,
    FIELD_RECENT,
    FIELD_CONTROL,
    FIELD_WAIT,
    FIELD_BARRIERS,
    FIELD_STALL,
    FIELD_REUSE,
    FIELD_CAPSULE_BIT,
    FIELD_CAPSULE_WORD,
    FIELD_LINE,
    FIELD_LINE_REGISTER,
    FIELD_LINE_CONSTANT,
    FIELD_COUNT
} field_name;

enum {
    MOST_CONTEXTS = STRONG ? 32 : 10,
    MIXERS_PER_FIELD = 32,
    /* Odds are logarithms to base 2, in 128ths of a bit. */
    ODDS_LIMIT = 2048,
    /* A weight of `extreme` is 22 bits of value, in 65,536ths of a bit, above 10 bits of evidence.
     */
    EVIDENCE_BITS = 10,
    EVIDENCE_MASK = (1 << EVIDENCE_BITS) - 1,
    MOST_EVIDENCE = 1000,
    SIGHTING_CLASSES = 4,
    /* A weight's rate, in 1,024ths, falls from the sum of these two towards the last. */
    FIRST_RATE = 850,
    LAST_RATE = 50,
    HALVING_EVIDENCE = 64,
};

#define HALVING_STEP 4271771996U /* 2^(-1/128), in 32 fractional bits */

typedef struct {
#if KILN_MODEL_STRONG
    uint32_t weight;
    int16_t share; /* of ones, less a half, in 65,536ths */
    uint8_t sightings;
    uint8_t check; /* more bits of the context, to notice when another has taken the cell */
#else
    int16_t weight; /* in 2,048ths of a bit */
#endif
} context_cell;

typedef struct {
    uint32_t regression;
    uint32_t shares[MOST_CONTEXTS][SIGHTING_CLASSES];
    int32_t uses;
} mixer;

typedef struct {
    range_coder coder;
    context_cell *cells;
    size_t cell_mask;
    mixer *mixers;
    uint16_t probabilities[2 * ODDS_LIMIT]; /* by odds */
    uint16_t rates[EVIDENCE_MASK + 1];      /* by evidence, in 1,024ths */
    int16_t odds[STRONG ? 4096 : 1];        /* by probability, in 4,096ths */
    uint8_t sighting_classes[STRONG ? 256 : 1];
    uint16_t share_rates[STRONG ? 256 : 1]; /* by sightings, in 32,768ths */
} predictor;

typedef struct {
    field_name field;
    unsigned mixer; /* below MIXERS_PER_FIELD */
    unsigned count;
    uint32_t contexts[MOST_CONTEXTS];
} decision;

INLINE uint32_t hash3(uint32_t a, uint32_t b, uint32_t c) {
    uint64_t sum = a * 0x9e3779b97f4a7c15U + b * 0xc2b2ae3d27d4eb4fU + c * 0xd6e8feb86659fd93U;
    return (uint32_t)(sum >> 32);
}

INLINE uint32_t hash2(uint32_t a, uint32_t b) {
    return hash3(a, b, 0);
}

INLINE int32_t clamp(int32_t value, int32_t low, int32_t high) {
    value = value < low ? low : value;
    return value > high ? high : value;
}

INLINE uint32_t smaller(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

/* 0 for 0, 1 for 1, 2 for 2 and 3, 3 for 4 to 7... */
INLINE uint32_t bit_length(uint32_t value) {
    return 63 - (uint32_t)__builtin_clzll((uint64_t)value << 1 | 1);
}

/* The ones among the low 16 bits. */
INLINE uint32_t count_ones(uint32_t bits) {
    bits = (bits & 0x5555) + (bits >> 1 & 0x5555);
    bits = (bits & 0x3333) + (bits >> 2 & 0x3333);
    return (((bits + (bits >> 4)) & 0x0f0f) * 0x0101) >> 8 & 31;
}

static inline void fill_tables(predictor *p) {
    /* 2^(-odds/128) in 32 fractional bits, each from the one before. */
    uint64_t against = 1ULL << 32;
    for (int32_t odds = 0; odds < ODDS_LIMIT; odds++) {
        uint32_t probability = (uint32_t)((1ULL << 48) / ((1ULL << 32) + against));
        probability = smaller(probability, CERTAIN - 1);
        p->probabilities[ODDS_LIMIT + odds] = (uint16_t)probability;
        p->probabilities[ODDS_LIMIT - 1 - odds] = (uint16_t)(CERTAIN - probability);
        against = against * HALVING_STEP >> 32;
    }
    if (!STRONG)
        return;
    for (uint32_t evidence = 0; evidence <= EVIDENCE_MASK; evidence++)
        p->rates[evidence] =
            (uint16_t)(LAST_RATE + FIRST_RATE * HALVING_EVIDENCE / (HALVING_EVIDENCE + evidence));
    for (int32_t i = 0, odds = 0; i < 4096; i++) {
        while (p->probabilities[odds] < i * 16 + 8)
            odds++;
        p->odds[i] = (int16_t)(odds - ODDS_LIMIT);
    }
    for (uint32_t sightings = 0; sightings < 256; sightings++) {
        p->share_rates[sightings] = (uint16_t)(65536 / (2 * sightings + 3));
        p->sighting_classes[sightings] =
            (uint8_t)((sightings > 1) + (sightings > 3) + (sightings > 15));
    }
}

/* False if there is no memory. Either way, call free_predictor() after. */
static inline bool start_predictor(predictor *p, unsigned cell_bits, const uint8_t *in,
                                   size_t in_size) {
    start_coder(&p->coder, in, in_size);
    fill_tables(p);
    p->cell_mask = ((size_t)1 << cell_bits) - 1;
    p->cells = kiln_allocate_table((p->cell_mask + 1) * sizeof *p->cells);
    p->mixers = STRONG ? calloc((size_t)FIELD_COUNT * MIXERS_PER_FIELD, sizeof *p->mixers) : NULL;
    return p->cells && (p->mixers || !STRONG);
}

static inline void free_predictor(predictor *p) {
    free(p->coder.out.at);
    free(p->cells);
    free(p->mixers);
}

INLINE void start_decision(decision *d, field_name field, unsigned mixer_number) {
    d->field = field;
    d->mixer = mixer_number;
    d->count = 0;
}

/* Equal facts in another field, or at another place in the list, are another context. Contexts
 * that differ by a small sum share a cache line. */
INLINE void add_context(decision *d, uint32_t context) {
    d->contexts[d->count] = context + hash2(d->field + 1, d->count + 1);
    d->count++;
}

#endif
