/* The dictionary of instruction shapes, which encoder and decoder build alike as they go.
 *
 * Shapes and opcodes are numbered from 1 in the order of their first use. A shape that no guess
 * gave is spelled as its opcode and one of that opcode's *variants*. A new shape
 * is spelled as its difference from a similar one.
 *
 *     IADD3 R?, R?, R?, RZ      opcode 3, its latest variant
 *     IADD3 R?, -R?, R?, RZ     opcode 3, none of its variants, then one byte that differs
 */
#ifndef KILN_MODEL_SHAPES_H
#define KILN_MODEL_SHAPES_H

#include "instruction.h"
#include "question.h"

enum { NOWHERE = 1 /* a blank place in the history, with a blank before it */ };

/* The register files, with all the small ones as one. */
enum { BANK_VECTOR, BANK_UNIFORM, BANK_OTHER, BANKS };

typedef struct {
    kiln_shape is;
    kiln_format format;
    uint8_t masks[KILN_REGISTER_SLOTS], banks[KILN_REGISTER_SLOTS];
    uint32_t last, before_last; /* its latest uses in the history */
} shape_entry;

typedef struct {
    KILN_ARRAY(uint16_t) variants;
    uint32_t last_immediate_change; /* from the matching instruction's */
    bool uses_barriers;
} opcode_entry;

/* Entry 0 of both is a blank. */
typedef struct {
    KILN_ARRAY(shape_entry) shapes;
    KILN_ARRAY(opcode_entry) opcodes;
} shape_dictionary;

static inline bool start_dictionary(shape_dictionary *dictionary) {
    if (!KILN_RESERVE(dictionary->shapes, 1) || !KILN_RESERVE(dictionary->opcodes, 1))
        return false;
    dictionary->shapes.at[dictionary->shapes.count++] = (shape_entry){0};
    dictionary->opcodes.at[dictionary->opcodes.count++] = (opcode_entry){0};
    return true;
}

static inline void free_dictionary(shape_dictionary *dictionary) {
    for (size_t i = 0; i < dictionary->opcodes.count; i++)
        free(dictionary->opcodes.at[i].variants.at);
    free(dictionary->opcodes.at);
    free(dictionary->shapes.at);
}

/* Each byte is one decision if it is as in `like`, and else is spelled as the bits that differ. */
static inline uint64_t code_like(value_coder *c, uint32_t opcode, uint32_t first_byte,
                                 uint32_t bytes, uint64_t like, uint32_t *changes, uint64_t value) {
    uint64_t result = 0;
    for (uint32_t i = 0; i < bytes; i++) {
        uint32_t place = first_byte + i, old = like >> 8 * i & 0xff;
        uint32_t change = (value ^ like) >> 8 * i & 0xff;
        question q;
        start_question(&q, FIELD_NEW_SHAPE, place);
        add_guess(&q, 0, hash2(place, *changes == 0));
        add_fact(&q, hash2(place, old));
        add_fact(&q, hash2(place, opcode));
        add_fact(&q, hash3(place, *changes, old));
        if (!code_guess(c, &q, 1, &change))
            change = code_spelling(c, &q, place, 8, change);
        *changes = change ? hash3(*changes, place, change) : *changes;
        result |= (uint64_t)(old ^ change) << 8 * i;
    }
    return result;
}

static inline uint8_t bank_of(uint32_t file) {
    if (file == KILN_FILE_VECTOR)
        return BANK_VECTOR;
    return file == KILN_FILE_UNIFORM ? BANK_UNIFORM : BANK_OTHER;
}

/* Returns the new shape's number, or 0 if there is no room for it. */
OUT_OF_LINE uint32_t code_new_shape(value_coder *c, shape_dictionary *dictionary,
                                    kiln_dialect dialect, uint32_t expected, kiln_shape is) {
    opcode_entry *opcode = &dictionary->opcodes.at[is.opcode];
    if (dictionary->shapes.count > KILN_MOST_SHAPES || !KILN_RESERVE(dictionary->shapes, 1) ||
        !KILN_RESERVE(opcode->variants, 1))
        return 0;
    if (dictionary->shapes.at[expected].is.opcode != is.opcode)
        expected = opcode->variants.count ? opcode->variants.at[opcode->variants.count - 1] : 0;
    kiln_shape like = dictionary->shapes.at[expected].is;
    uint32_t changes = expected == 0, topic = expected ? is.opcode : 0;
    is.slots = (uint16_t)code_like(c, topic, 16, 2, like.slots, &changes, is.slots);
    is.bits.words[0] = code_like(c, topic, 0, 8, like.bits.words[0], &changes, is.bits.words[0]);
    is.bits.words[1] = code_like(c, topic, 8, 6, like.bits.words[1], &changes, is.bits.words[1]);

    shape_entry entry = {.is = is,
                         .format = kiln_format_of(is.bits, dialect),
                         .last = NOWHERE,
                         .before_last = NOWHERE};
    entry.is.slots &= (1U << KILN_SLOTS) - 1;
    for (int slot = 0; slot < KILN_SLOTS; slot++)
        if (entry.format.slots[slot].bits == 0)
            entry.is.slots &= (uint16_t) ~(1U << slot);
    for (int slot = 0; slot < KILN_REGISTER_SLOTS; slot++) {
        kiln_slot_format format = entry.format.slots[slot];
        entry.masks[slot] = (uint8_t)((1U << format.bits) - 1);
        entry.banks[slot] = bank_of(format.file);
    }
    opcode->variants.at[opcode->variants.count++] = (uint16_t)dictionary->shapes.count;
    dictionary->shapes.at[dictionary->shapes.count] = entry;
    return (uint32_t)dictionary->shapes.count++;
}

/* What surrounds a shape that is spelled, mostly as other shapes' numbers. */
typedef struct {
    uint32_t expected, previous, before_previous;
    uint32_t also_expected[2];
    uint32_t kernel; /* its place in the history */
} shape_setting;

/* Returns the opcode's number, or 0 if the input is damaged or there is no memory. */
static inline uint32_t code_opcode(value_coder *c, shape_dictionary *dictionary, shape_setting near,
                                   uint32_t opcode) {
    const shape_entry *shapes = dictionary->shapes.at;
    uint32_t expected = shapes[near.expected].is.opcode, previous = shapes[near.previous].is.opcode;
    uint32_t count = (uint32_t)dictionary->opcodes.count;
    question q;
    start_question(&q, FIELD_OPCODE, 0);
    add_fact(&q, hash2(previous, 0));
    add_fact(&q, hash2(expected, 0));
    add_fact(&q, hash2(previous, shapes[near.before_previous].is.opcode));
    if (STRONG) {
        add_fact(&q, hash2(near.previous, 0));
        add_fact(&q, hash2(shapes[near.also_expected[0]].is.opcode, 0));
        add_fact(&q, hash2(shapes[near.also_expected[1]].is.opcode, 0));
        add_fact(&q, hash2(near.kernel, 0));
        add_fact(&q, hash2(near.expected, previous));
    }
    /* In groups of 16, so that the numbering stays as it is when more opcodes come. */
    uint32_t group = 0;
    if (!STRONG)
        group = code_spelling(c, &q, 1000, 4, smaller(opcode / 16, 15));
    while ((STRONG || group >= 15) && count >= 16 * (group + 1) &&
           code_spelling(c, &q, group, 1, opcode / 16 > group))
        group++;
    return 16 * group + code_spelling(c, &q, ~group, 4, opcode % 16);
}

/* Spells a shape. The encoder gives its number and definition. Returns 0 if the input is damaged,
 * or there is no room for a new shape. */
OUT_OF_LINE uint32_t code_shape_in_full(value_coder *c, shape_dictionary *dictionary,
                                        kiln_dialect dialect, shape_setting near, uint32_t number,
                                        kiln_shape is) {
    uint32_t opcode = code_opcode(c, dictionary, near, is.opcode);
    if (opcode == 0 || opcode > dictionary->opcodes.count || opcode > KILN_MOST_SHAPES)
        return 0;
    if (opcode == dictionary->opcodes.count) {
        if (!KILN_RESERVE(dictionary->opcodes, 1))
            return 0;
        dictionary->opcodes.at[dictionary->opcodes.count++] = (opcode_entry){0};
    }
    is.opcode = (uint16_t)opcode;

    /* The variants are asked for in turn, the latest used first. */
    opcode_entry *entry = &dictionary->opcodes.at[opcode];
    uint16_t *variants = entry->variants.at;
    for (size_t rank = 0, at = entry->variants.count; at-- > 0; rank++) {
        uint16_t shape = variants[at];
        decision d;
        start_decision(&d, FIELD_VARIANT, smaller((uint32_t)rank, 7));
        add_context(&d, hash3(smaller((uint32_t)rank, 24), shape == near.expected, 0));
        add_context(&d, hash2(shape, near.previous));
        add_context(&d, hash2(shape, near.expected));
        add_context(&d, hash2(shape, rank == 0));
        if (STRONG) {
            add_context(&d, hash2(shape, variants[entry->variants.count - 1]));
            add_context(&d, hash2(shape, near.before_previous));
            add_context(&d, hash2(shape, near.kernel));
            add_context(&d, hash2(shape == near.also_expected[0] ||
                                      shape == near.also_expected[1] || shape == near.previous,
                                  smaller((uint32_t)rank, 3)));
            add_context(&d, hash2(shape, dictionary->shapes.at[near.previous].is.opcode));
        }
        if (decide(&c->bits, &d, shape == number)) {
            memmove(variants + at, variants + at + 1, rank * sizeof *variants);
            variants[at + rank] = shape;
            return shape;
        }
    }
    return code_new_shape(c, dictionary, dialect, near.expected, is);
}

#endif
