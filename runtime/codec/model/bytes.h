/* The model for bytes that are no instructions: tables, names and constant data.
 *
 * Such bytes mostly repeat earlier ones with a number changed here and there. Two pointers follow
 * earlier copies, and stay on them through the changes.
 *
 *     earlier   .text._Z4sortIiLi128EEvPT_
 *     now       .text._Z4sortIfLi128EEvPT_      only the f is spelled out
 *
 * Inside a long repeat, one decision covers eight bytes. */
#ifndef KILN_MODEL_BYTES_H
#define KILN_MODEL_BYTES_H

#include "layout/little_endian.h"
#include "question.h"

enum {
    BYTE_POINTERS = 2,
    BYTE_RUN = 8,
    LONG_POINTER_LEAD = 8, /* bytes by which the short pointer must be ahead to be asked first */
    BYTE_MARGIN = 64,      /* zeros in front of the history, so that looking back needs no test */
};

typedef struct {
    uint32_t at;     /* the predicted byte */
    uint32_t length; /* how many bytes have been right in a row */
    uint32_t hits;   /* a bit for each byte, the newest lowest */
} byte_pointer;

typedef struct {
    kiln_byte_array history;
    uint32_t *last_seen[BYTE_POINTERS]; /* by a hash of the 16 or the 4 bytes before */
    uint32_t seen_mask;
    byte_pointer pointers[BYTE_POINTERS];
    uint32_t runs; /* a bit for each run that was tried, set if it held */
} byte_model;

/* False if there is no memory. Either way, call free_byte_model() after. `m` starts as zeros. */
static inline bool start_byte_model(byte_model *m, unsigned size_class) {
    static const uint8_t margin[BYTE_MARGIN];
    m->seen_mask =
        (1U << (STRONG ? table_bits(size_class, -2, 10, 20) : table_bits(size_class, -4, 10, 17))) -
        1;
    for (int k = 0; k < BYTE_POINTERS; k++) {
        m->last_seen[k] = calloc((size_t)m->seen_mask + 1, sizeof(uint32_t));
        if (!m->last_seen[k])
            return false;
    }
    return kiln_append_bytes(&m->history, margin, sizeof margin);
}

static inline void free_byte_model(byte_model *m) {
    free(m->history.at);
    for (int k = 0; k < BYTE_POINTERS; k++)
        free(m->last_seen[k]);
}

/* How many bytes before the two places agree, up to 32. */
INLINE uint32_t common_suffix(const uint8_t *a, const uint8_t *b) {
    for (uint32_t length = 0; length < 32; length += 8) {
        uint64_t difference = kiln_load64(a - length - 8) ^ kiln_load64(b - length - 8);
        if (difference != 0)
            return length + (uint32_t)__builtin_clzll(difference) / 8;
    }
    return 32;
}

/* Files the place `now`, and moves a pointer that is doing badly to the last place like it. */
INLINE void find_repeats(byte_model *m, uint32_t now) {
    const uint8_t *here = m->history.at + now;
    uint32_t last4 = kiln_load32(here - 4);
    uint32_t hashes[BYTE_POINTERS] = {
        hash3(last4, kiln_load32(here - 8), hash2(kiln_load32(here - 12), kiln_load32(here - 16))),
        hash2(last4, 0),
    };
    UNROLL
    for (int k = 0; k < BYTE_POINTERS; k++) {
        byte_pointer *pointer = &m->pointers[k];
        uint32_t *seen = &m->last_seen[k][hashes[k] & m->seen_mask], place = *seen;
        *seen = now;
        if (place == 0 || pointer->length >= 16)
            continue;
        if (k == 0 && count_ones(pointer->hits) + count_ones(pointer->hits >> 16) >= GOOD_BYTE_HITS)
            continue;
        uint32_t length = common_suffix(here, m->history.at + place);
        if (length > pointer->length && length >= (k == 0 ? 16 : 4))
            *pointer =
                (byte_pointer){.at = place, .length = length, .hits = UINT32_MAX >> (32 - length)};
    }
}

INLINE uint32_t standing_of_byte_pointer(const byte_pointer *pointer) {
    return bit_length(smaller(pointer->length, 255)) | (pointer->hits & 0xff) << 4;
}

INLINE uint8_t code_byte(value_coder *c, byte_model *m, uint32_t now, unsigned leader,
                         uint32_t run_left, uint8_t byte) {
    const uint8_t *history = m->history.at, *here = history + now;
    const byte_pointer *first = &m->pointers[leader], *second = &m->pointers[!leader];
    uint32_t last4 = kiln_load32(here - 4), column = now & 3;
    question q;
    start_question(&q, FIELD_BYTE, column | run_left << 2);
    add_guess(&q, history[first->at],
              standing_of_byte_pointer(first) | leader << 12 | run_left << 13);
    add_guess(&q, history[second->at], standing_of_byte_pointer(second) | leader << 12);
    add_fact(&q, hash2(last4 >> 24, column));
    add_fact(&q, hash2(last4 >> 16, 0));
    add_fact(&q, hash2(history[first->at], history[second->at]));
    add_fact(&q, hash3(here[-4], here[-8], column));
    if (STRONG) {
        add_recall(c, &q, hash2(last4, kiln_load32(here - 8)));
        add_recall(c, &q, hash2(last4 >> 8, 0));
        add_recall(c, &q, hash2(last4 >> 16, history[first->at]));
        add_fact(&q, hash2(last4 >> 8, 0));
        add_fact(&q, hash2(last4, 0));
        add_fact(&q, hash2(last4, kiln_load32(here - 8) >> 16));
        add_fact(&q, hash2(history[first->at],
                           (uint8_t)(here[-4] - history[first->at > 4 ? first->at - 4 : 0])));
    }
    uint32_t value = byte;
    if (!code_guess(c, &q, STRONG ? 3 : 2, &value))
        value = code_spelling(c, &q, 0, 8, value);
    close_question(c, &q, value);
    return (uint8_t)value;
}

INLINE bool code_byte_run(value_coder *c, byte_model *m, unsigned leader, bool holds) {
    const byte_pointer *pointer = &m->pointers[leader];
    const uint8_t *run = m->history.at + pointer->at;
    bool agree = kiln_load64(run) == kiln_load64(m->history.at + m->pointers[!leader].at);
    decision d;
    start_decision(&d, FIELD_BYTE_RUN, 0);
    add_context(&d, hash3(bit_length(pointer->length), agree, m->runs & 15));
    add_context(&d, hash2(kiln_load32(run), kiln_load32(run + 4)));
    add_context(&d, hash3(kiln_load32(run - 4), kiln_load16(run), 0));
    holds = decide(&c->bits, &d, holds);
    m->runs = m->runs * 2 + holds;
    return holds;
}

INLINE void follow_run(byte_model *m, uint32_t now) {
    uint64_t run = kiln_load64(m->history.at + now);
    UNROLL
    for (int k = 0; k < BYTE_POINTERS; k++) {
        byte_pointer *pointer = &m->pointers[k];
        uint64_t difference = run ^ kiln_load64(m->history.at + pointer->at);
        uint32_t length = difference ? (uint32_t)__builtin_clzll(difference) / 8 : BYTE_RUN;
        pointer->length = difference ? length : pointer->length + BYTE_RUN;
        pointer->hits = pointer->hits << BYTE_RUN | ((1U << length) - 1);
        pointer->at += BYTE_RUN;
    }
}

INLINE void follow_byte(byte_model *m, uint8_t byte) {
    UNROLL
    for (int k = 0; k < BYTE_POINTERS; k++) {
        byte_pointer *pointer = &m->pointers[k];
        bool hit = m->history.at[pointer->at++] == byte;
        pointer->length = hit ? pointer->length + 1 : 0;
        pointer->hits = pointer->hits * 2 + hit;
    }
}

/* Codes `size` bytes, which the decoder finds at the result until the next call. NULL if there is
 * no memory. Pointers are always behind the place being coded. */
OUT_OF_LINE const uint8_t *code_bytes(value_coder *c, byte_model *m, const uint8_t *bytes,
                                      size_t size) {
    if (size > UINT32_MAX - BYTE_MARGIN - m->history.count ||
        !KILN_RESERVE(m->history, size + BYTE_RUN))
        return NULL;
    uint8_t *history = m->history.at;
    uint32_t start = (uint32_t)m->history.count, end = start + (uint32_t)size;
    memset(history + start, 0, size + BYTE_RUN);
    /* After a run that did not hold, the wrong byte is among this many. */
    uint32_t run_left = 0;
    for (uint32_t now = start; now < end; find_repeats(m, now)) {
        unsigned leader = m->pointers[1].length > m->pointers[0].length + LONG_POINTER_LEAD;
        const byte_pointer *pointer = &m->pointers[leader];
        if (run_left == 0 && pointer->length >= BYTES_BEFORE_RUN && end - now >= BYTE_RUN) {
            /* A pointer less than a run behind predicts a period, such as a row of zeros. */
            for (uint32_t i = 0; now - pointer->at < BYTE_RUN && i < BYTE_RUN; i++)
                history[now + i] = history[pointer->at + i];
            uint64_t run = kiln_load64(history + pointer->at);
            if (code_byte_run(c, m, leader,
                              ENCODING && kiln_load64(bytes + (now - start)) == run)) {
                kiln_store64(history + now, run);
                follow_run(m, now);
                now += BYTE_RUN;
                continue;
            }
            run_left = BYTE_RUN;
        }
        uint8_t byte = code_byte(c, m, now, leader, run_left, ENCODING ? bytes[now - start] : 0);
        run_left = run_left > 0 && byte == history[pointer->at] ? run_left - 1 : 0;
        history[now++] = byte;
        follow_byte(m, byte);
    }
    m->history.count = end;
    return history + start;
}

#endif
