#include "split_instructions.h"

#include "layout/little_endian.h"

#include <stdlib.h>

enum { SASS_BYTES = 16, SLOT_BITS = 17, URZ_BEFORE_SM100 = 63, AMD_SCALAR_REGISTERS = 106 };

/* Reads one instruction, or what is left of one. */
static kiln_format read_instruction(const uint8_t *code, size_t left, kiln_dialect dialect,
                                    kiln_bits *bits) {
    *bits = (kiln_bits){0};
    memcpy(bits, code, left < sizeof *bits ? left : sizeof *bits);
    if (dialect == KILN_DIALECT_SM90 && kiln_is_split_branch(bits->words[0]))
        bits->words[0] = kiln_join_branch_distance(bits->words[0]);
    kiln_format format = kiln_format_of(*bits, dialect);
    memset((uint8_t *)bits + format.size, 0, sizeof *bits - format.size);
    return format;
}

size_t size_of_whole_instructions(const uint8_t *code, size_t size, kiln_dialect dialect) {
    if (kiln_is_sass(dialect))
        return size - size % SASS_BYTES;
    for (size_t at = 0;;) {
        kiln_bits bits;
        size_t next = at + read_instruction(code + at, size - at, dialect, &bits).size;
        if (next > size)
            return at;
        at = next;
    }
}

static uint64_t mask_of(kiln_slot_format slot) {
    return (1ULL << slot.bits) - 1;
}

static uint32_t value_in(kiln_bits bits, kiln_slot_format slot) {
    return (uint32_t)(bits.words[slot.position / 64] >> slot.position % 64 & mask_of(slot));
}

static size_t survey_index(const kiln_format *format) {
    enum { PRIME = 8191 };
    return format->opcode % PRIME;
}

void survey_instructions(instruction_splitter *splitter, const uint8_t *code, size_t size,
                         kiln_dialect dialect) {
    for (size_t at = 0; at < size;) {
        kiln_bits bits;
        kiln_format format = read_instruction(code + at, size - at, dialect, &bits);
        for (int slot = 0; slot < KILN_SLOTS; slot++)
            if (value_in(bits, format.slots[slot]) != 0)
                splitter->used_slots[survey_index(&format)] |= (uint16_t)(1 << slot);
        at += format.size;
    }
}

/* RZ, URZ and PT name no register, nor do AMD's inline constants, VCC and EXEC. */
static bool belongs_to_shape(kiln_slot_format of, uint32_t value, bool is_sass) {
    if (!is_sass)
        return of.file == KILN_FILE_UNIFORM && value >= AMD_SCALAR_REGISTERS;
    return value == mask_of(of) || (of.file == KILN_FILE_UNIFORM && value == URZ_BEFORE_SM100);
}

/* Returns 0 if there is no room. */
static uint16_t number_of_opcode(instruction_splitter *splitter, opcode_key key) {
    for (size_t i = 0; i < splitter->opcodes.count; i++)
        if (splitter->opcodes.at[i].opcode == key.opcode &&
            splitter->opcodes.at[i].dialect == key.dialect)
            return (uint16_t)(i + 1);
    if (!KILN_RESERVE(splitter->opcodes, 1))
        return 0;
    splitter->opcodes.at[splitter->opcodes.count++] = key;
    return (uint16_t)splitter->opcodes.count;
}

/* Returns 0 if there is no room. */
static uint16_t number_of_shape(instruction_splitter *splitter, kiln_shape shape, opcode_key key) {
    uint64_t hash =
        (shape.bits.words[0] * 0x9e3779b97f4a7c15U + shape.bits.words[1] * 0x100 + shape.slots) *
        0xc2b2ae3d27d4eb4fU;
    size_t probe = (size_t)(hash >> (64 - SLOT_BITS));
    for (; splitter->slots[probe] != 0; probe = (probe + 1) % (1 << SLOT_BITS)) {
        const kiln_shape *known = &splitter->shapes.at[splitter->slots[probe]];
        if (known->bits.words[0] == shape.bits.words[0] &&
            known->bits.words[1] == shape.bits.words[1] && known->slots == shape.slots &&
            splitter->opcodes.at[known->opcode - 1].dialect == key.dialect)
            return splitter->slots[probe];
    }
    shape.opcode = number_of_opcode(splitter, key);
    if (shape.opcode == 0 || splitter->shapes.count > KILN_MOST_SHAPES ||
        !KILN_RESERVE(splitter->shapes, 1))
        return 0;
    splitter->shapes.at[splitter->shapes.count] = shape;
    return splitter->slots[probe] = (uint16_t)splitter->shapes.count++;
}

static kiln_instruction split(instruction_splitter *splitter, kiln_bits bits,
                              const kiln_format *format, kiln_dialect dialect) {
    bool is_sass = kiln_is_sass(dialect);
    kiln_instruction out = {.control = (uint32_t)(bits.words[1] >> KILN_CONTROL_POSITION)};
    kiln_shape shape = {.bits = bits};
    uint32_t used = splitter->used_slots[survey_index(format)];
    shape.bits.words[1] &= (1ULL << KILN_CONTROL_POSITION) - 1;
    for (int slot = 0; slot < KILN_SLOTS; slot++) {
        kiln_slot_format of = format->slots[slot];
        uint32_t value = value_in(bits, of);
        if (of.bits == 0 || !(used >> slot & 1))
            continue;
        if (slot != KILN_SLOT_IMMEDIATE && belongs_to_shape(of, value, is_sass))
            continue;
        shape.slots |= (uint16_t)(1 << slot);
        shape.bits.words[of.position / 64] &= ~(mask_of(of) << of.position % 64);
        if (slot == KILN_SLOT_IMMEDIATE)
            out.immediate = value;
        else
            out.operands[slot] = (uint8_t)value;
    }
    opcode_key key = {.opcode = format->opcode,
                      .dialect = (uint8_t)(is_sass ? KILN_DIALECT_SM70 : dialect)};
    out.shape = number_of_shape(splitter, shape, key);
    return out;
}

bool split_instructions(instruction_splitter *splitter, const uint8_t *code, size_t size,
                        kiln_dialect dialect) {
    if (!splitter->slots) {
        splitter->slots = calloc(1 << SLOT_BITS, sizeof *splitter->slots);
        if (!splitter->slots || !KILN_RESERVE(splitter->shapes, 1))
            return false;
        splitter->shapes.at[splitter->shapes.count++] = (kiln_shape){0};
    }
    splitter->instructions.count = 0;
    for (size_t at = 0; at < size;) {
        kiln_bits bits;
        kiln_format format = read_instruction(code + at, size - at, dialect, &bits);
        kiln_instruction instruction = split(splitter, bits, &format, dialect);
        if (instruction.shape == 0 || !KILN_RESERVE(splitter->instructions, 1))
            return false;
        splitter->instructions.at[splitter->instructions.count++] = instruction;
        at += format.size;
    }
    return true;
}

void free_splitter(instruction_splitter *splitter) {
    free(splitter->shapes.at);
    free(splitter->opcodes.at);
    free(splitter->slots);
    free(splitter->instructions.at);
}
