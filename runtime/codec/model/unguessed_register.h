/* Names a register that no guess gave.
 *
 * `extreme` holds a contest among all the registers. Each gets a score from learnt weights of its
 * traits, and is as likely as 2 to the power of that score.
 *
 *     R4    unread, written by LDG 30 instructions ago      score 3      8/11
 *     R5    unread, written by the last instruction         score 1      2/11
 *     R6    read twice, and thought dead                    score 0      1/11
 *
 * `smallest` has no time for that, and spells the register's rank in a short queue. */
#ifndef KILN_MODEL_UNGUESSED_REGISTER_H
#define KILN_MODEL_UNGUESSED_REGISTER_H

#include "registers.h"

#if KILN_MODEL_STRONG

enum {
    REGISTER_WEIGHTS = 1 << 18,
    LONGEST_ROW = 1 << 12,
    COMMON_TRAITS = 5,
    WRITE_REACH = 9,     /* instructions between two writes that are still told apart */
    NEGLIGIBLE_BITS = 8, /* a loser less likely than 2^-8 is not worth learning from */
    MOST_RARE_TRAITS = 64,
    RULED_OUT = -(1 << 28),
};

typedef struct {
    uint32_t weights[REGISTER_WEIGHTS + LONGEST_ROW];
    uint32_t powers[128]; /* 2^(20 - i/128) */
    uint8_t age_classes[256];
} register_scales;

static inline void start_scales(register_scales *scales) {
    uint64_t power = 1ULL << 32;
    for (int i = 0; i < 128; i++, power = power * HALVING_STEP >> 32)
        scales->powers[i] = (uint32_t)(power >> 12);
    for (uint32_t age = 0; age < 256; age++)
        scales->age_classes[age] = (uint8_t)class_of_age(age);
}

/* The candidates are every `span`th register, numbered from 0. Each has a weight for each common
 * trait, and a few have more. */
typedef struct {
    const register_use *uses;
    uint32_t count, span, now, last_written;
    uint32_t *rows[COMMON_TRAITS];
    unsigned rare_count;
    struct {
        uint32_t candidate, *weight;
    } rare[MOST_RARE_TRAITS];
    int32_t scores[256];
} register_contest;

INLINE uint32_t *row_of(register_scales *scales, uint32_t context) {
    return &scales->weights[context % REGISTER_WEIGHTS];
}

INLINE void find_common_weights(const register_scales *scales, const register_contest *contest,
                                uint32_t candidate, uint32_t *weights[COMMON_TRAITS]) {
    const register_use *use = &contest->uses[candidate * contest->span];
    uint32_t age = scales->age_classes[smaller(contest->now - use->touched, 255)];
    int32_t later =
        clamp((int32_t)(use->written - contest->last_written), -WRITE_REACH, WRITE_REACH);
    weights[0] = contest->rows[0] + use->columns[0] + age;
    weights[1] = contest->rows[1] + use->columns[1];
    weights[2] = contest->rows[2] + use->columns[2];
    weights[3] = contest->rows[3] + use->columns[3];
    weights[4] = contest->rows[4] + (use->columns[0] & 0xc0U) + (uint32_t)(later + 32);
}

INLINE void add_rare_trait(register_contest *contest, uint32_t number, uint32_t *weight) {
    uint32_t candidate = number >> contest->span / 2;
    if (candidate >= contest->count || number % contest->span != 0)
        return;
    contest->scores[candidate] += value_of_weight(*weight);
    contest->rare[contest->rare_count].candidate = candidate;
    contest->rare[contest->rare_count++].weight = weight;
}

static inline void add_rare_traits(register_scales *scales, register_contest *contest,
                                   const register_state *state, const question *q,
                                   const operand_setting *at) {
    enum { NEAR_LAST = 8, NEAR_PREVIOUS = 2, FIRST_FREE = 6, NEAR_HIGHEST = 4 };
    uint32_t span = contest->span, use = at->shape->is.opcode * 8U + at->slot;
    uint32_t *row = row_of(scales, hash3(at->number_of_shape, at->slot, 5));
    for (uint32_t i = 0; i <= 2 * NEAR_LAST; i++)
        add_rare_trait(contest, at->last + (i - NEAR_LAST) * span, row + i);
    row = row_of(scales, hash2(use, 6));
    for (uint32_t i = 0; i <= 2 * NEAR_PREVIOUS; i++)
        add_rare_trait(contest, at->previous + (i - NEAR_PREVIOUS) * span, row + i);
    for (unsigned i = 0; i < q->guess_count; i++) {
        add_rare_trait(contest, q->guesses[i], row_of(scales, q->standings[i]));
        if (q->refuted >> i & 1 && q->guesses[i] % span == 0)
            contest->scores[q->guesses[i] / span] = RULED_OUT;
    }
    if (at->slot < KILN_SLOT_RESULT)
        return;
    /* ptxas likes the lowest register that is free. */
    row = row_of(scales, hash3(at->slot, span, 7));
    for (uint32_t number = 0, rank = 0; number < contest->count * span && rank < FIRST_FREE;
         number += span)
        if (contest->uses[number].touched == 0 || contest->uses[number].dying)
            add_rare_trait(contest, number, row + rank++);
    uint32_t highest = state->highest[at->shape->banks[at->slot]];
    for (uint32_t i = 1; i <= NEAR_HIGHEST; i++)
        add_rare_trait(contest, highest + i, row + FIRST_FREE + i);
}

static inline void score_registers(register_scales *scales, register_contest *contest,
                                   const operand_setting *at) {
    uint32_t use = at->shape->is.opcode * 8U + at->slot,
             shape_use = at->number_of_shape * 8 + at->slot;
    uint32_t contexts[COMMON_TRAITS] = {hash2(use, 0), hash2(shape_use, 1), hash2(use, 2),
                                        hash2(use, 3), hash2(shape_use, 4)};
    for (int i = 0; i < COMMON_TRAITS; i++)
        contest->rows[i] = row_of(scales, contexts[i]);
    for (uint32_t candidate = 0; candidate < contest->count; candidate++) {
        uint32_t *weights[COMMON_TRAITS];
        int64_t sum = 0;
        find_common_weights(scales, contest, candidate, weights);
        UNROLL
        for (int i = 0; i < COMMON_TRAITS; i++)
            sum += (int32_t)*weights[i];
        contest->scores[candidate] = (int32_t)(sum >> EVIDENCE_BITS);
    }
}

/* Codes a number below `count` by halving. `sums` has the running total of their likelihoods. */
static inline uint32_t code_by_likelihood(range_coder *coder, const uint32_t *sums, uint32_t count,
                                          uint32_t number) {
    uint32_t low = 0, high = count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        uint64_t share = ((uint64_t)(sums[high] - sums[middle]) << 16) / (sums[high] - sums[low]);
        if (code_bit(coder, (uint32_t)clamp((int32_t)share, 1, CERTAIN - 1), number >= middle))
            low = middle;
        else
            high = middle;
    }
    return low;
}

INLINE int32_t error_of(const uint32_t *sums, uint64_t reciprocal, uint32_t candidate,
                        uint32_t winner) {
    int32_t error = (candidate == winner ? CERTAIN : 0) -
                    (int32_t)((sums[candidate + 1] - sums[candidate]) * reciprocal >> 32);
    return error * 3 / 2;
}

/* Weighs all the registers against each other: each is as likely as 2 to the power of its score. */
OUT_OF_LINE uint32_t code_unguessed_register(value_coder *c, register_scales *scales,
                                             const register_state *state, const question *q,
                                             const operand_setting *at, uint32_t number) {
    kiln_slot_format format = at->shape->format.slots[at->slot];
    uint32_t limit =
        smaller(state->highest[at->shape->banks[at->slot]] + 12, (1U << format.bits) - 1);
    register_contest contest;
    contest.uses = &state->uses[format.file];
    contest.span = format.span;
    contest.count = limit / format.span + 1;
    contest.now = at->now;
    contest.last_written = contest.uses[at->last].written;
    contest.rare_count = 0;
    if (code_flag(&c->bits, FIELD_RECENT, at->slot, at->number_of_shape,
                  number > limit || number % format.span != 0))
        return code_spelling(c, q, 0, format.bits, number);
    score_registers(scales, &contest, at);
    add_rare_traits(scales, &contest, state, q, at);

    int32_t best = INT32_MIN;
    for (uint32_t i = 0; i < contest.count; i++)
        best = contest.scores[i] > best ? contest.scores[i] : best;
    uint32_t sums[257];
    sums[0] = 0;
    for (uint32_t i = 0; i < contest.count; i++) {
        uint32_t behind = smaller((uint32_t)(best - contest.scores[i]) >> 9, 21 * 128);
        sums[i + 1] = sums[i] + (scales->powers[behind % 128] >> behind / 128) + 1;
    }
    uint32_t winner = code_by_likelihood(&c->bits.coder, sums, contest.count, number / format.span);

    uint64_t reciprocal = (1ULL << 48) / sums[contest.count];
    uint32_t negligible = sums[contest.count] >> NEGLIGIBLE_BITS;
    for (uint32_t i = 0; i < contest.count; i++) {
        if (sums[i + 1] - sums[i] <= negligible && i != winner)
            continue;
        uint32_t *weights[COMMON_TRAITS];
        find_common_weights(scales, &contest, i, weights);
        UNROLL
        for (int trait = 0; trait < COMMON_TRAITS; trait++)
            train_weight(&c->bits, weights[trait], error_of(sums, reciprocal, i, winner));
    }
    for (unsigned i = 0; i < contest.rare_count; i++)
        train_weight(&c->bits, contest.rare[i].weight,
                     error_of(sums, reciprocal, contest.rare[i].candidate, winner));
    return winner * format.span;
}

#else

typedef struct {
    char unused;
} register_scales;

static inline void start_scales(register_scales *scales) {
    (void)scales;
}

/* Spells a register as its rank among the newest results (for a source) or deaths (for a result),
 * or as a small step from the last one, or else as it is. */
INLINE uint32_t code_unguessed_register(value_coder *c, register_scales *scales,
                                        const register_state *state, const question *asked,
                                        const operand_setting *at, uint32_t number) {
    enum { RANKS = 7, FIRST_STEP = RANKS, STEPS_BACK = 3, AS_IT_IS = SYMBOLS - 1 };
    (void)scales;
    (void)asked;
    kiln_slot_format format = at->shape->format.slots[at->slot];
    unsigned bank = at->shape->banks[at->slot];
    uint32_t use = at->shape->is.opcode * 8U + at->slot, mask = (1U << format.bits) - 1;
    uint64_t queue = at->slot < KILN_SLOT_RESULT ? state->results[bank] : state->deaths[bank];
    uint32_t way = AS_IT_IS;
    for (uint32_t step = AS_IT_IS - FIRST_STEP; ENCODING && step-- > 0;)
        way = ((at->last + (step - STEPS_BACK) * format.span) & mask) == number ? FIRST_STEP + step
                                                                                : way;
    for (uint32_t rank = RANKS; ENCODING && rank-- > 0;)
        way = (queued(queue, rank + 1) & mask) == number ? rank : way;

    question q;
    start_question(&q, FIELD_RECENT, 0);
    add_fact(&q, hash2(use, 0));
    add_fact(&q, hash2(use, at->previous_shape + 1));
    way = code_nibble(c, &q, at->slot, way);
    if (way != AS_IT_IS) {
        uint32_t stepped = at->last + (way - FIRST_STEP - STEPS_BACK) * format.span;
        return (way < RANKS ? queued(queue, (way + 1) % QUEUE_LENGTH) : stepped) & mask;
    }
    start_question(&q, FIELD_RECENT, 0);
    add_fact(&q, hash2(use, at->kernel));
    add_fact(&q, hash2(at->last >> 3, at->slot));
    return code_spelling(c, &q, format.file + format.span + 3U, 8, number) & mask;
}

#endif

#endif
