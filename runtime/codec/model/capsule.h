/* Codes a *capsule*: the `.nv.capmerc.text` section that cubins have for each kernel from sm_100
 * on.
 *
 * A capsule is three 32-bit words, of which the last is a count of instructions; a bit for each
 * instruction; and a record for each bit that is 0. A record restates its instruction's operands,
 * so once the kernel is known, it follows from the last record for the same shape.
 *
 *     S2R R2, SR_TID.X     01 0b 04 0a f8 00 04 00 00 00 81 00 ...      0x81 is 2 << 6 | 1
 *     S2R R3, SR_TID.X     01 0b 04 0a f8 00 04 00 00 00 c1 00 ...
 *
 * NVIDIA does not document this. A section that does not fit is coded as plain bytes. */
#ifndef KILN_MODEL_CAPSULE_H
#define KILN_MODEL_CAPSULE_H

#include "code_model.h"

enum { CAPSULE_HEADER_BYTES = 12, MOST_RECORD_WORDS = 17, RECORD_MEMORIES = 1024 };
enum { COUNT_CAPSULE_HEADER = 100 }; /* a purpose for code_count() */

/* How a 16-bit word may differ from the one in the last record: not at all, or as an operand did.
 */
enum {
    RULE_SAME,
    RULE_FIRST_SLOT,
    RULE_IMMEDIATE = RULE_FIRST_SLOT + KILN_REGISTER_SLOTS,
    RULE_GUARD = RULE_IMMEDIATE + 3,
    RULES
};

/* The last record of a shape. */
typedef struct {
    uint16_t words[MOST_RECORD_WORDS];
    uint8_t rules[MOST_RECORD_WORDS]; /* the rule that last explained a change */
    uint32_t regular_run;             /* how many records in a row the rules gave whole */
    instruction of;
} record_memory;

typedef struct {
    record_memory records[RECORD_MEMORIES];
    uint32_t header[2];
} capsule_model;

/* In 16-bit words. A record that starts with 0x51 wraps another. */
static inline uint32_t record_words(uint32_t first_word, uint32_t second_word) {
    uint32_t kind = first_word & 0xff;
    if (kind == 0x51)
        return (second_word & 3) == 2 ? 17 : 9;
    if ((kind & 15) == 0)
        return 1;
    if (kind & 0x40)
        return 2;
    return (kind & 3) == 2 ? 16 : 8;
}

static inline size_t capsule_bitmap_bytes(uint32_t count) {
    return ((size_t)count + 31) / 32 * 4;
}

INLINE uint32_t apply_rule(unsigned rule, const record_memory *last, unsigned word,
                           const instruction *of) {
    uint32_t before = last->of.immediate, now = of->immediate, change;
    if (rule == RULE_SAME)
        change = 0;
    else if (rule < RULE_IMMEDIATE)
        change = (uint32_t)(of->operands[rule - RULE_FIRST_SLOT] -
                            last->of.operands[rule - RULE_FIRST_SLOT])
                 << 6;
    else if (rule == RULE_IMMEDIATE)
        change = now - before;
    else if (rule == RULE_IMMEDIATE + 1)
        change = (now >> 16) - (before >> 16);
    else if (rule == RULE_IMMEDIATE + 2)
        change = (now >> 6) - (before >> 6);
    else
        change = (uint32_t)(of->operands[KILN_SLOT_GUARD] - last->of.operands[KILN_SLOT_GUARD])
                 << 3;
    return (last->words[word] + change) & 0xffff;
}

OUT_OF_LINE uint32_t code_record_word(value_coder *c, record_memory *last, const instruction *of,
                                      uint32_t opcode, unsigned word, uint32_t previous,
                                      uint32_t value) {
    uint32_t place = hash2(opcode, word), old = last->words[word];
    question q;
    start_question(&q, FIELD_CAPSULE_WORD, place);
    add_guess(&q, apply_rule(last->rules[word], last, word, of),
              hash3(last->rules[word], last->of.shape == of->shape, smaller(last->regular_run, 3)));
    add_recall(c, &q, hash3(place, of->shape, of->immediate));
    add_recall(c, &q, hash2(place, previous));
    add_guess(&q, old, place);
    add_fact(&q, hash2(place, of->shape));
    add_fact(&q, hash2(place, previous));
    bool guessed = code_guess(c, &q, 4, &value);
    for (unsigned rule = RULE_FIRST_SLOT; !guessed && rule < RULES; rule++) {
        uint32_t candidate = apply_rule(rule, last, word, of);
        if (candidate != old &&
            code_flag(&c->bits, FIELD_CAPSULE_WORD, rule, place, value == candidate)) {
            value = candidate;
            guessed = true;
        }
    }
    if (!guessed)
        value = code_spelling(c, &q, 0, 16, value);
    close_question(c, &q, value);
    for (unsigned rule = 0; rule < RULES && apply_rule(last->rules[word], last, word, of) != value;
         rule++)
        if (apply_rule(rule, last, word, of) == value)
            last->rules[word] = (uint8_t)rule;
    return value;
}

/* Leaves the record in `last->words`, and returns its length in words. */
INLINE uint32_t code_record(value_coder *c, record_memory *last, const instruction *of,
                            uint32_t opcode, const uint8_t *source, size_t source_size) {
    uint16_t words[MOST_RECORD_WORDS];
    uint32_t count = record_words(last->words[0], last->words[1]);
    for (unsigned i = 0; i < count; i++)
        words[i] = (uint16_t)apply_rule(last->rules[i], last, i, of);
    decision d;
    start_decision(&d, FIELD_CAPSULE_BIT, 1);
    add_context(&d, hash3(bit_length(last->regular_run), last->of.shape == of->shape,
                          last->of.immediate == of->immediate));
    add_context(&d, hash2(of->shape, last->of.immediate == of->immediate));
    add_context(&d, hash3(of->shape, of->immediate, last->of.immediate));
    bool is_regular = ENCODING && 2 * count <= source_size &&
                      memcmp(source, words, 2 * count) == 0 &&
                      record_words(words[0], count > 1 ? words[1] : 0) == count;
    if (decide(&c->bits, &d, is_regular)) {
        last->regular_run++;
    } else {
        count = 1;
        for (unsigned i = 0; i < count; i++) {
            uint32_t word = ENCODING ? kiln_load16(source + 2 * i) : 0;
            words[i] =
                (uint16_t)code_record_word(c, last, of, opcode, i, i ? words[i - 1] : 0, word);
            count = record_words(words[0], i ? words[1] : 0);
        }
        last->regular_run = 0;
    }
    memcpy(last->words, words, 2 * count);
    last->of = *of;
    return count;
}

/* For the encoder: whether a section is laid out as described above. */
static inline bool is_regular_capsule(const uint8_t *bytes, size_t size, uint32_t instructions) {
    enum { DECLARATION = 0x31 };
    if (size < CAPSULE_HEADER_BYTES)
        return false;
    uint32_t count = kiln_load32(bytes + 8);
    size_t at = CAPSULE_HEADER_BYTES + capsule_bitmap_bytes(count);
    if (at > size || count > instructions)
        return false;
    /* A capsule that starts with declarations lists the instructions in another order. */
    if (at < size && bytes[at] == DECLARATION)
        return false;
    for (size_t i = 0; i < 8 * capsule_bitmap_bytes(count); i++) {
        bool bit = bytes[CAPSULE_HEADER_BYTES + i / 8] >> i % 8 & 1;
        if (i >= count && bit)
            return false;
        if (i >= count || bit)
            continue;
        if (size - at < 2)
            return false;
        at += 2 * record_words(kiln_load16(bytes + at),
                               size - at >= 4 ? kiln_load16(bytes + at + 2) : 0);
        if (at > size)
            return false;
    }
    return at == size;
}

/* Codes a regular capsule, which the decoder writes to `out`. `*size` is its size for the encoder,
 * and for the decoder the room there, and then its size. False if the input is damaged. */
OUT_OF_LINE bool code_capsule(capsule_model *capsules, code_model *m, kernel_range kernel,
                              const uint8_t *source, uint8_t *out, size_t *size) {
    value_coder *c = m->values;
    uint32_t header[3] = {capsules->header[0] + 1, capsules->header[1], kernel.count};
    for (unsigned i = 0; i < 3; i++)
        header[i] = code_count(c, COUNT_CAPSULE_HEADER + i, header[i],
                               ENCODING ? kiln_load32(source + 4 * i) : 0);
    memcpy(capsules->header, header, sizeof capsules->header);
    size_t at = CAPSULE_HEADER_BYTES + capsule_bitmap_bytes(header[2]);
    if (at > *size || header[2] > kernel.count)
        return false;
    if (!ENCODING) {
        memset(out, 0, at);
        memcpy(out, header, sizeof header);
    }
    const instruction *history = m->history.instructions.at;
    for (uint32_t i = 0; i < header[2]; i++) {
        const instruction *of = &history[kernel.start + i];
        uint32_t opcode = m->dictionary.shapes.at[of->shape].is.opcode;
        decision d;
        start_decision(&d, FIELD_CAPSULE_BIT, 0);
        add_context(&d, hash2(of->shape, 11));
        add_context(&d, hash2(opcode, 12));
        add_context(&d, hash3(of->shape, of->immediate, 13));
        if (decide(&c->bits, &d, ENCODING && source[CAPSULE_HEADER_BYTES + i / 8] >> i % 8 & 1)) {
            if (!ENCODING)
                out[CAPSULE_HEADER_BYTES + i / 8] |= (uint8_t)(1 << i % 8);
            continue;
        }
        record_memory *last = &capsules->records[of->shape % RECORD_MEMORIES];
        size_t bytes =
            2 * (size_t)code_record(c, last, of, opcode, ENCODING ? source + at : NULL, *size - at);
        if (bytes > *size - at)
            return false;
        if (!ENCODING)
            memcpy(out + at, last->words, bytes);
        at += bytes;
    }
    *size = at;
    return true;
}

#endif
