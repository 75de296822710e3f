/* Which bytes of an instruction are its operands: see runtime/codec/streams/sass_streams.h. NVIDIA
 * does not document this. It is what real code shows, and need not be right for a round trip. */
#ifndef EMBED_SASS_SHAPES_H
#define EMBED_SASS_SHAPES_H

#include "streams/sass_streams.h"

#include <string.h>

enum { SASS_REGISTERS = 4, SASS_ZERO_REGISTER = 255, SASS_ALWAYS = 7 /* the guard PT */ };

/* In the order of a shape's bits for them. */
static const uint8_t sass_register_bytes[SASS_REGISTERS] = {
    KILN_SASS_SOURCE_A, KILN_SASS_SOURCE_B, KILN_SASS_SOURCE_C, KILN_SASS_DESTINATION};

static inline uint32_t sass_opcode(const uint8_t *instruction) {
    return (instruction[0] | (uint32_t)instruction[1] << 8) % KILN_SASS_OPCODES;
}

static inline bool sass_is_branch(uint32_t opcode) {
    enum { BRA = 0x947, BRA_UNIFORM = 0x547, CALL = 0x944, RET = 0x950, BSSY = 0x945 };
    enum { WARPSYNC_COLLECTIVE = 0x348 };
    return opcode == BRA || opcode == BRA_UNIFORM || opcode == CALL || opcode == RET ||
           opcode == BSSY || opcode == WARPSYNC_COLLECTIVE;
}

/* Whether 32 bits of immediate stand where source b would. The opcode's top bits give the form. */
static inline bool sass_has_wide_immediate(uint32_t opcode) {
    enum { IMMEDIATE_FOR_C = 4, IMMEDIATE_FOR_B = 8, WARPSYNC = 0x948 };
    return opcode >> 8 == IMMEDIATE_FOR_C || opcode >> 8 == IMMEDIATE_FOR_B || opcode == WARPSYNC ||
           sass_is_branch(opcode);
}

/* A register's byte is zero in every instruction whose opcode has no such operand. This gives the
 * bits of those that are not zero here. */
static inline uint8_t sass_registers_seen(const uint8_t *instruction) {
    uint32_t seen = 0;
    for (uint32_t r = 0; r < SASS_REGISTERS; r++)
        seen |= (uint32_t)(instruction[sass_register_bytes[r]] != 0) << r;
    return (uint8_t)seen;
}

static inline uint8_t sass_immediate_bytes(const uint8_t *instruction, uint32_t skip) {
    uint32_t value;
    memcpy(&value, instruction + KILN_SASS_SOURCE_B, sizeof value);
    value >>= 8 * skip;
    if (value > UINT16_MAX)
        return (uint8_t)(sizeof value - skip);
    return (uint8_t)((value > 0) + (value > UINT8_MAX));
}

/* `registers` has the bits of those that the opcode was ever seen with. */
static inline void sass_shape_of(const uint8_t *instruction, uint32_t registers,
                                 uint8_t shape[KILN_SASS_BYTES]) {
    enum { SOURCE_B = 2 };
    uint32_t opcode = sass_opcode(instruction), has = 0;
    uint8_t skip = !sass_has_wide_immediate(opcode);
    uint8_t immediate_bytes = sass_immediate_bytes(instruction, skip);
    memcpy(shape, instruction, KILN_SASS_BYTES);
    if (!skip)
        registers &= ~(uint32_t)SOURCE_B;
    if (sass_is_branch(opcode) && (registers & KILN_SHAPE_HAS_DESTINATION)) {
        registers &= ~(uint32_t)KILN_SHAPE_HAS_DESTINATION;
        has |= KILN_SHAPE_HAS_OFFSET;
        shape[KILN_SASS_DESTINATION] = 0;
    }
    for (uint32_t r = 0; r < SASS_REGISTERS; r++) {
        if (registers >> r & 1 && instruction[sass_register_bytes[r]] != SASS_ZERO_REGISTER) {
            has |= 1U << r;
            shape[sass_register_bytes[r]] = 0;
        }
    }
    if (instruction[KILN_SASS_GUARD] >> 4 != SASS_ALWAYS) {
        has |= KILN_SHAPE_HAS_GUARD;
        shape[KILN_SASS_GUARD] &= 15;
    }
    for (uint32_t i = 0; i < immediate_bytes; i++)
        shape[KILN_SASS_SOURCE_B + skip + i] = 0;
    shape[KILN_SHAPE_OPERANDS] = (uint8_t)has;
    shape[KILN_SHAPE_IMMEDIATE_BYTES] = immediate_bytes;
    shape[KILN_SHAPE_IMMEDIATE_SKIP] = skip;
}

#endif
