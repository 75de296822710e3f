/* What has lately happened to each register, and how to name a register that no guess gave.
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
} register_use;

enum { QUEUE_LENGTH = 8 };

/* The files that queues and limits are kept for. */
enum { BANK_VECTOR, BANK_UNIFORM, BANK_OTHER, BANKS };

typedef struct {
    register_use uses[KILN_REGISTERS];
    /* Queues of eight different registers, the newest in the lowest byte. */
    uint64_t results[BANKS], deaths[BANKS];
    uint32_t highest[BANKS];
} register_state;

INLINE unsigned bank_of(uint32_t file) {
    return (unsigned)(file >= KILN_FILE_UNIFORM) + (file >= KILN_FILE_PREDICATE);
}

INLINE uint64_t move_to_front(uint64_t queue, uint32_t number) {
    const uint64_t ones = 0x0101010101010101U;
    uint64_t difference = queue ^ number * ones;
    uint64_t found = (difference - ones) & ~difference & ones << 7;
    uint64_t moved = found ^ (found - 1);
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
    }
    uint64_t *deaths = &state->deaths[bank_of(format.file)];
    *deaths = dying ? move_to_front(*deaths, number) : *deaths;
}

INLINE void note_write(register_state *state, instruction *history, const shape_entry *shape,
                       unsigned slot, uint32_t number, uint32_t now) {
    kiln_slot_format format = shape->format.slots[slot];
    register_use *use = &state->uses[format.file + number];
    unsigned bank = bank_of(format.file);
    for (unsigned i = format.span; i-- > 0;) {
        history[use[i].touched].last_reads |= (uint8_t)((use[i].reads > 0) << use[i].slot);
        use[i] = (register_use){
            .written = now, .touched = now, .writer = shape->is.opcode, .slot = (uint8_t)i};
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

/* Ten bits that tell a register's state, wherever it is. */
INLINE uint32_t traits_of(const register_use *use, uint32_t now) {
    if (use->touched == 0)
        return 1023;
    return class_of_age(now - use->touched) | (uint32_t)use->reads << 4 |
           (uint32_t)use->dying << 6 | (uint32_t)use->slot << 7;
}

/* An operand that is about to be coded. */
typedef struct {
    const shape_entry *shape;
    uint32_t number_of_shape, slot, now, kernel;
    uint32_t last;     /* this slot's register when the shape was last used */
    uint32_t previous; /* the operand before this one */
} operand_setting;

#if KILN_MODEL_STRONG

enum { REGISTER_WEIGHT_BITS = 18, REGISTER_TRAITS = 12 };

typedef struct {
    uint32_t weights[1 << REGISTER_WEIGHT_BITS];
    uint32_t *chosen[256][REGISTER_TRAITS];
    uint32_t powers[128]; /* 2^(20 - i/128) */
} register_scales;

static inline void start_scales(register_scales *scales) {
    uint64_t power = 1ULL << 32;
    for (int i = 0; i < 128; i++, power = power * 4271771996U >> 32)
        scales->powers[i] = (uint32_t)(power >> 12);
}

INLINE uint32_t *scale_weight(register_scales *scales, uint32_t context) {
    return &scales->weights[context & ((1 << REGISTER_WEIGHT_BITS) - 1)];
}

INLINE uint32_t nearness(uint32_t a, uint32_t b, int32_t reach) {
    return (uint32_t)(clamp((int32_t)(a - b), -reach, reach) + reach);
}

/* Gives each register below `count` a score: the sum of the weights of its traits. */
static inline void score_registers(register_scales *scales, const register_state *state,
                                   const question *q, const operand_setting *at, uint32_t count,
                                   int32_t *scores) {
    kiln_slot_format format = at->shape->format.slots[at->slot];
    const register_use *uses = &state->uses[format.file];
    uint32_t opcode = at->shape->is.opcode, slot = at->slot, shape = at->number_of_shape;
    uint32_t highest = state->highest[bank_of(format.file)];
    uint32_t rows[REGISTER_TRAITS] = {
        hash3(slot, format.file, 1),
        hash3(opcode, slot, 2),
        hash3(shape, slot, 3),
        hash3(opcode, slot, 4),
        hash3(shape, slot, 5),
        hash3(opcode, slot, 6),
        hash3(opcode * 8 + slot, at->kernel, 7),
        hash3(at->previous * 8 + slot, at->kernel, 8),
        hash3(shape, slot, 9),
        hash3(slot, format.span, 10),
        hash3(slot, 0, 11),
        hash3(slot, q->guesses[0] * 8 + (q->refuted & 7), 12),
    };
    uint16_t backers[256] = {0};
    for (unsigned i = 0; i < q->guess_count; i++)
        backers[q->guesses[i]] |= (uint16_t)(1 << i);
    uint32_t free_below = 0;
    for (uint32_t number = 0; number < count; number++) {
        const register_use *use = &uses[number];
        bool is_free = use->touched == 0 || use->dying;
        bool is_aligned = (number & (format.span - 1U)) == 0;
        uint32_t traits = traits_of(use, at->now), brief = use->touched ? (traits >> 4 & 7) : 4;
        uint32_t place = use->touched ? 0 : 1 + nearness(number, highest, 3);
        uint32_t columns[REGISTER_TRAITS] = {
            traits,
            (traits & 127) * 2 + ((number ^ at->previous) & 1),
            (use->writer * 8U + brief) * 4 + (use->reads ? 0 : use->slot),
            (use->reader * 8U + use->slot) * 2 + use->dying,
            nearness(number, at->last, 17) * 2 + is_free,
            nearness(number, at->previous, 5) * 4 + (number & 3),
            number,
            number,
            nearness(use->written, uses[at->last].written, 9) * 2 + (use->reads > 0),
            ((smaller(free_below, 7) * 2 + is_free) * 8 + place) * 4 + (number & 3),
            backers[number] * 0x9e37U,
            number,
        };
        free_below += is_free && is_aligned;
        int32_t score = 0;
        UNROLL for (int i = 0; i < REGISTER_TRAITS; i++) {
            scales->chosen[number][i] = scale_weight(scales, rows[i] + columns[i]);
            score += value_of_weight(*scales->chosen[number][i]);
        }
        scores[number] = backers[number] & q->refuted ? -(1 << 28) : score;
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

/* Weighs all the registers against each other: each is as likely as 2 to the power of its score. */
OUT_OF_LINE uint32_t code_unguessed_register(value_coder *c, register_scales *scales,
                                             const register_state *state, const question *q,
                                             const operand_setting *at, uint32_t number) {
    kiln_slot_format format = at->shape->format.slots[at->slot];
    uint32_t all = 1U << format.bits;
    uint32_t count = smaller(state->highest[bank_of(format.file)] + 17, all);
    if (count < all &&
        code_flag(&c->bits, FIELD_RECENT, at->slot, at->number_of_shape, number >= count))
        return code_spelling(c, q, 0, format.bits, number);

    int32_t scores[256], best = INT32_MIN;
    uint32_t sums[257] = {0};
    score_registers(scales, state, q, at, count, scores);
    for (uint32_t i = 0; i < count; i++)
        best = scores[i] > best ? scores[i] : best;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t behind = smaller((uint32_t)(best - scores[i]) >> 9, 21 * 128);
        sums[i + 1] = sums[i] + (scales->powers[behind % 128] >> behind / 128) + 1;
    }
    number = code_by_likelihood(&c->bits.coder, sums, count, number);

    uint64_t reciprocal = (1ULL << 48) / sums[count];
    for (uint32_t i = 0; i < count; i++) {
        int32_t error =
            (i == number ? CERTAIN : 0) - (int32_t)((sums[i + 1] - sums[i]) * reciprocal >> 32);
        if (abs(error) > 128) {
            UNROLL for (int trait = 0; trait < REGISTER_TRAITS; trait++)
                train_weight(&c->bits, scales->chosen[i][trait], error);
        }
    }
    return number;
}

#else

typedef struct {
    char unused;
} register_scales;

static inline void start_scales(register_scales *scales) {
    (void)scales;
}

/* Asks about the newest results for a source, or the newest deaths for a result. */
OUT_OF_LINE uint32_t code_unguessed_register(value_coder *c, register_scales *scales,
                                             const register_state *state, const question *asked,
                                             const operand_setting *at, uint32_t number) {
    (void)scales;
    kiln_slot_format format = at->shape->format.slots[at->slot];
    unsigned bank = bank_of(format.file);
    uint32_t opcode = at->shape->is.opcode, use = opcode * 8 + at->slot;
    uint64_t queue = at->slot < KILN_SLOT_RESULT ? state->results[bank] : state->deaths[bank];
    for (unsigned rank = 1; rank < QUEUE_LENGTH && bank != BANK_OTHER; rank++) {
        uint32_t candidate = queued(queue, rank) & ((1U << format.bits) - 1);
        const register_use *state_of = &state->uses[format.file + candidate];
        bool fits = at->slot < KILN_SLOT_RESULT ? !state_of->dying : state_of->dying;
        if (!fits || candidate == asked->guesses[0] || candidate & (format.span - 1U))
            continue;
        decision d;
        start_decision(&d, FIELD_RECENT, 0);
        add_context(&d, hash3(at->slot, traits_of(state_of, at->now), 0));
        add_context(&d, hash3(use, state_of->writer, state_of->reads));
        add_context(&d, hash3(at->number_of_shape, at->slot, 0) + rank);
        if (decide(&c->bits, &d, number == candidate))
            return candidate;
    }
    question q;
    start_question(&q, FIELD_RECENT, 0);
    add_fact(&q, hash3(at->number_of_shape, at->slot, 0));
    uint32_t step = (number - at->last + 4) & 0xff;
    if (code_spelling(c, &q, 1, 1, step < 16))
        return (at->last + code_spelling(c, &q, 2, 4, step) - 4) & ((1U << format.bits) - 1);
    start_question(&q, FIELD_RECENT, 0);
    add_fact(&q, hash2(use, at->kernel));
    add_fact(&q, hash3(at->last >> 3, at->slot, at->kernel));
    return code_spelling(c, &q, format.file + format.span + 3U, format.bits, number);
}

#endif
#endif
