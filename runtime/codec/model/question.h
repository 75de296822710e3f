/* Codes a value by asking "is it this one?" of a few guesses, and spells it out if all are wrong.
 *
 *     guesses    R4 (as in the matching kernel), R4 (as last time), R6 (the newest result)
 *     value      R6
 *     bits       R4? no.  R6? yes.
 *
 * A good first guess makes a value cost one bit decision instead of eight or more. Each guess comes
 * with its *standing*: a context that tells how that kind of guess has been doing. `smallest` asks
 * in the order in which the guesses were added, and `extreme` lets them vote. */
#ifndef KILN_MODEL_QUESTION_H
#define KILN_MODEL_QUESTION_H

#include "decide.h"
#include "tally.h"

enum {
    MOST_GUESSES = STRONG ? 12 : 7,
    MOST_FACTS = STRONG ? 8 : 4,
    MOST_RECALLS = 4,
    HIT_RATE_BITS = 15,
    FEWEST_VOTES = 2,    /* for a later candidate to be worth asking */
    STANDINGS_MIXED = 3, /* the later guesses speak through their votes alone */
};

/* The value that last followed some context. */
typedef struct {
    uint32_t value;
    uint16_t check;
    uint16_t repeats;
} recollection;

typedef struct {
    predictor bits;
    recollection *memory;
    size_t memory_mask;
    tally *tallies;
    size_t tally_mask;
    uint16_t
        hit_rates[STRONG ? 1 << HIT_RATE_BITS : 1]; /* by standing, in 65,536ths, XOR a quarter */
} value_coder;

typedef struct {
    field_name field;
    uint32_t topic; /* a coarse context, such as the opcode */
    unsigned guess_count, fact_count, recall_count;
    uint32_t guesses[MOST_GUESSES], standings[MOST_GUESSES];
    uint32_t facts[MOST_FACTS]; /* contexts that make some values likelier than others */
    recollection *recalls[MOST_RECALLS];

    uint32_t candidate;
    uint32_t backers, refuted; /* sets of guesses: those for the candidate, and those found wrong */
    unsigned leader;           /* the guess that put the candidate forward */
    unsigned asked;
    uint32_t votes[STRONG ? MOST_GUESSES : 1], candidate_votes;
} question;

/* False if there is no memory. Either way, call free_value_coder() after. `c` starts as zeros. */
static inline bool start_value_coder(value_coder *c, unsigned size_class, const uint8_t *in,
                                     size_t in_size) {
    unsigned cell_bits =
        STRONG ? table_bits(size_class, 2, 14, 21) : table_bits(size_class, -5, 16, 18);
    c->memory_mask = ((size_t)1 << (cell_bits - 3)) - 1;
    c->memory = kiln_allocate_table((c->memory_mask + 1) * sizeof *c->memory);
    c->tally_mask = STRONG ? 0 : ((size_t)1 << table_bits(size_class, -9, 13, 14)) - 1;
    c->tallies = kiln_allocate_table((c->tally_mask + 1) * sizeof *c->tallies);
    return start_predictor(&c->bits, cell_bits, in, in_size) && c->memory && c->tallies;
}

static inline void free_value_coder(value_coder *c) {
    free_predictor(&c->bits);
    free(c->memory);
    free(c->tallies);
}

INLINE void start_question(question *q, field_name field, uint32_t topic) {
    q->field = field;
    q->topic = topic;
    q->guess_count = q->fact_count = q->recall_count = q->asked = 0;
    q->backers = q->refuted = 0;
}

INLINE void add_guess(question *q, uint32_t value, uint32_t standing) {
    q->guesses[q->guess_count] = value;
    q->standings[q->guess_count] = STRONG ? hash3(standing, q->guess_count, q->field) : standing;
    q->guess_count++;
}

INLINE void add_fact(question *q, uint32_t context) {
    q->facts[q->fact_count++] = context;
}

INLINE recollection *recollect(value_coder *c, question *q, uint32_t context) {
    context += hash2(q->field + 1, q->recall_count + 1);
    recollection *entry = &c->memory[context & c->memory_mask];
    /* Without a branch, so that several of these may wait for memory at once. */
    uint32_t keep = 0U - (entry->check == context >> 16);
    *entry = (recollection){.value = entry->value & keep,
                            .check = (uint16_t)(context >> 16),
                            .repeats = (uint16_t)(entry->repeats & keep)};
    q->recalls[q->recall_count++] = entry;
    return entry;
}

/* Guesses the value that last followed this context. */
INLINE void add_recall(value_coder *c, question *q, uint32_t context) {
    const recollection *entry = recollect(c, q, context);
    add_guess(q, entry->value, entry->repeats);
}

INLINE uint16_t *hit_rate_of(value_coder *c, uint32_t standing) {
    return &c->hit_rates[STRONG ? standing >> (32 - HIT_RATE_BITS) : 0];
}

enum { QUARTER = CERTAIN / 4 };

/* A guess's vote is -log2 of its miss rate, in 16ths of a bit, and equal guesses pool theirs. */
OUT_OF_LINE void count_votes(value_coder *c, question *q) {
    uint32_t guesses[MOST_GUESSES] = {0}, votes[MOST_GUESSES] = {0};
    for (unsigned i = 0; i < q->guess_count; i++)
        guesses[i] = q->guesses[i];
    for (unsigned i = 0; i < q->guess_count; i++) {
        uint32_t misses = CERTAIN - (*hit_rate_of(c, q->standings[i]) ^ (uint32_t)QUARTER);
        uint32_t length = bit_length(misses), vote = 16 * (18 - length) - (misses << 5 >> length);
        for (unsigned j = 0; j < MOST_GUESSES; j++)
            votes[j] += vote & (0U - (guesses[j] == q->guesses[i]));
    }
    memcpy(q->votes, votes, sizeof q->votes);
}

/* Moves on to the next value to ask about. False when no guess is left that is worth asking. */
INLINE_FOR_SPEED bool next_candidate(value_coder *c, question *q, unsigned most_asked) {
    q->refuted |= q->backers;
    uint32_t open = ~q->refuted & ((1U << q->guess_count) - 1);
    if (open == 0 || q->asked == most_asked)
        return false;
    unsigned best = (unsigned)__builtin_ctz(open);
    if (STRONG) {
        if (q->asked == 0)
            count_votes(c, q);
        for (unsigned i = best + 1; i < q->guess_count; i++)
            if (open >> i & 1 && q->votes[i] > q->votes[best])
                best = i;
        q->candidate_votes = q->votes[best];
        if (q->asked > 0 && q->candidate_votes < FEWEST_VOTES)
            return false;
    }
    q->leader = best;
    q->candidate = q->guesses[best];
    q->backers = 0;
    UNROLL_FOR_SPEED
    for (unsigned i = 0; i < q->guess_count; i++)
        q->backers |= (uint32_t)(q->guesses[i] == q->candidate) << i;
    q->asked++;
    return true;
}

/* The contexts of "is it the candidate?". The caller may add more. */
INLINE_FOR_SPEED void start_asking(const question *q, decision *d) {
    uint32_t is_later = q->asked > 1;
    if (STRONG) {
        uint32_t votes = q->candidate_votes;
        unsigned support = (unsigned)(votes > 16) + (votes > 56) + (votes > 140);
        start_decision(d, q->field, smaller(q->asked - 1, 2) * 4 + support);
        for (unsigned i = 0; i < smaller(q->guess_count, STANDINGS_MIXED); i++)
            add_context(d, q->standings[i] + (q->backers >> i & 1) + (q->refuted >> i & 1) * 2 +
                               is_later * 4);
        add_context(d, hash2(q->backers, q->refuted));
    } else {
        start_decision(d, q->field, 0);
        add_context(d, hash2(q->standings[q->leader], q->leader));
    }
    add_context(d, hash3(q->backers, is_later, q->topic));
    uint32_t candidate = hash3(0, is_later, q->candidate + 1);
    UNROLL_FOR_SPEED
    for (unsigned i = 0; i < q->fact_count; i++)
        add_context(d, q->facts[i] ^ candidate);
}

/* True if a guess was right, which is then in `*value`. */
INLINE_FOR_SPEED bool code_guess(value_coder *c, question *q, unsigned most_asked,
                                 uint32_t *value) {
    while (next_candidate(c, q, most_asked)) {
        decision d;
        start_asking(q, &d);
        if (decide(&c->bits, &d, *value == q->candidate)) {
            *value = q->candidate;
            return true;
        }
    }
    return false;
}

INLINE void remember(recollection *entry, uint32_t value) {
    if (entry->value == value && entry->repeats > 0)
        entry->repeats = (uint16_t)smaller(entry->repeats + 1U, 12);
    else
        entry->repeats = entry->repeats == 0 ? 2 : 1;
    entry->value = value;
}

INLINE_FOR_SPEED void close_question(value_coder *c, const question *q, uint32_t value) {
    UNROLL_FOR_SPEED
    for (unsigned i = 0; i < q->recall_count; i++)
        remember(q->recalls[i], value);
    for (unsigned i = 0; STRONG && i < q->guess_count; i++) {
        uint16_t *stored = hit_rate_of(c, q->standings[i]);
        int32_t rate = *stored ^ QUARTER;
        rate += ((q->guesses[i] == value ? CERTAIN - 1 : 0) - rate) >> 4;
        *stored = (uint16_t)(rate ^ QUARTER);
    }
}

/* A fact's tally learns and forgets more quickly than the tally for no fact at all. */
INLINE uint32_t code_nibble(value_coder *c, const question *q, uint32_t row, uint32_t symbol) {
    enum { PLAIN_STEP = 8, PLAIN_LIMIT = 4096, FACT_STEP = 48, FACT_LIMIT = 2048 };
    tally *tallies[1 + MOST_FACTS], sum = one_each;
    row += hash2(q->field, 99);
    UNROLL
    for (unsigned i = 0; i <= q->fact_count; i++) {
        tallies[i] = &c->tallies[(i == 0 ? row : q->facts[i - 1] + row + i * 997) & c->tally_mask];
        add_tally(&sum, tallies[i]);
    }
    symbol = code_symbol(&c->bits.coder, &sum, symbol);
    UNROLL
    for (unsigned i = 0; i <= q->fact_count; i++)
        count_symbol(tallies[i], symbol, i == 0 ? PLAIN_STEP : FACT_STEP,
                     i == 0 ? PLAIN_LIMIT : FACT_LIMIT);
    return symbol;
}

/* Spells `bits` bits, the highest first, under the question's facts. `purpose` keeps apart the
 * parts of one value. The four decisions of a nibble find their cells side by side. */
INLINE_FOR_SPEED uint32_t code_spelling(value_coder *c, const question *q, uint32_t purpose,
                                        unsigned bits, uint32_t value) {
    uint32_t prefix = 1;
    if (!STRONG) {
        for (unsigned left = bits; left > 0;) {
            unsigned count = (left - 1) % 4 + 1, mask = (1U << count) - 1;
            left -= count;
            prefix = prefix << count |
                     (code_nibble(c, q, hash3(purpose, prefix, 77), value >> left & mask) & mask);
        }
        return prefix - (1U << bits);
    }
    uint32_t nibble = 1, row = hash3(purpose, 1, 77);
    for (unsigned position = bits; position-- > 0;) {
        decision d;
        start_decision(&d, q->field, 12 + smaller(position, 15));
        add_context(&d, row + nibble);
        UNROLL_FOR_SPEED
        for (unsigned i = 0; i < q->fact_count; i++)
            add_context(&d, (q->facts[i] ^ row) + nibble);
        bool bit = decide(&c->bits, &d, value >> position & 1);
        prefix = prefix * 2 + bit;
        nibble = nibble * 2 + bit;
        if (nibble >= 16) {
            nibble = 1;
            row = hash3(purpose, prefix, 77);
        }
    }
    return bits < 32 ? prefix - (1U << bits) : prefix;
}

/* Spells a number of any size: how many bits it has, then all of them but the leading one. The
 * count is spelled likewise, so that small numbers take few decisions. The question has at least
 * two facts, and `smallest` uses no more. */
OUT_OF_LINE uint32_t code_number(value_coder *c, const question *asked, uint32_t purpose,
                                 uint32_t value) {
    enum { SHORT_LENGTHS = STRONG ? 7 : 15, LONGEST = 32 };
    question brief, *q = &brief;
    start_question(q, asked->field, 0);
    UNROLL_FOR_SPEED
    for (unsigned i = 0; i < (STRONG ? asked->fact_count : 2); i++)
        add_fact(q, asked->facts[i]);
    uint32_t length = bit_length(value);
    uint32_t short_length =
        code_spelling(c, q, hash2(purpose, 40), STRONG ? 3 : 4, smaller(length, SHORT_LENGTHS));
    if (short_length == SHORT_LENGTHS)
        length = SHORT_LENGTHS + code_spelling(c, q, hash2(purpose, 41), 5, length - SHORT_LENGTHS);
    else
        length = short_length;
    if (length <= 1)
        return length;
    length = smaller(length, LONGEST);
    return 1U << (length - 1) | code_spelling(c, q, hash2(purpose, length), length - 1, value);
}

/* 0, -1, 1, -2... as 0, 1, 2, 3... */
INLINE uint32_t code_signed(value_coder *c, const question *q, uint32_t purpose, uint32_t value) {
    uint32_t folded = code_number(c, q, purpose, value << 1 ^ (0 - (value >> 31)));
    return folded >> 1 ^ (0 - (folded & 1));
}

/* A number of the framing: a count, a size or a reference. */
OUT_OF_LINE uint32_t code_count(value_coder *c, uint32_t purpose, uint32_t expected,
                                uint32_t value) {
    if (code_flag(&c->bits, FIELD_HEADER, purpose, expected == 0, value == expected))
        return expected;
    question q;
    start_question(&q, FIELD_HEADER, 0);
    add_fact(&q, hash2(bit_length(expected), 1));
    add_fact(&q, hash2(expected, 2));
    return expected + code_signed(c, &q, purpose, value - expected);
}

#endif
