/* An instruction as a *shape* and the operands that fill it in.
 *
 *     @P0 FFMA R8, R2, 0.5, R8 ;     shape      @P? FFMA R?, R?, ?, R?
 *                                    operands   guard 0, A 2, C 8, result 8; immediate 0x3f000000
 *
 * A shape is the instruction's bits with zeros in the slots that it uses. All else stays in the
 * shape: modifiers, and operands that name nothing, such as RZ. So any bits at all are some
 * instruction, and the knowledge of encodings in sass.c and amd.c only makes the output smaller. */
#ifndef KILN_MODEL_INSTRUCTION_H
#define KILN_MODEL_INSTRUCTION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    KILN_DIALECT_SM70, /* to sm_89 */
    KILN_DIALECT_SM90, /* and later */
    KILN_DIALECT_GFX9,
    KILN_DIALECT_GFX10, /* and later */
    KILN_DIALECT_PTX,
    KILN_DIALECTS
} kiln_dialect;

static inline bool kiln_is_sass(kiln_dialect dialect) {
    return dialect == KILN_DIALECT_SM70 || dialect == KILN_DIALECT_SM90;
}

/* In the order in which they are coded: what is read, then what is written. */
typedef enum {
    KILN_SLOT_A,
    KILN_SLOT_B,
    KILN_SLOT_C,
    KILN_SLOT_GUARD,
    KILN_SLOT_PREDICATE,
    KILN_SLOT_CARRY,
    KILN_SLOT_RESULT,
    KILN_SLOT_PREDICATE_RESULT,
    KILN_REGISTER_SLOTS,
    KILN_SLOT_IMMEDIATE = KILN_REGISTER_SLOTS,
    KILN_SLOTS
} kiln_slot;

/* Where each register file starts in one numbering of all registers. A file has room after its
 * last register for the rest of a wide operand. */
enum {
    KILN_FILE_VECTOR = 0,
    KILN_FILE_UNIFORM = 264,
    KILN_FILE_PREDICATE = 528,
    KILN_FILE_UNIFORM_PREDICATE = 536,
    KILN_FILE_CONVERGENCE = 544,
    KILN_REGISTERS = 576,
};

typedef struct {
    uint8_t position, bits; /* no bits: the encoding has no such slot. Never across bit 64 */
    uint8_t span;           /* how many registers the operand covers: 1, 2 or 4 */
    uint16_t file;
} kiln_slot_format;

typedef struct {
    kiln_slot_format slots[KILN_SLOTS];
    uint32_t opcode; /* equal for instructions that differ in modifiers and operands alone */
    uint8_t size;    /* in bytes */
    bool is_branch;  /* the immediate is a distance in bytes */
} kiln_format;

typedef struct {
    uint64_t words[2];
} kiln_bits;

enum { KILN_MOST_SHAPES = UINT16_MAX };

/* Shapes and opcodes are numbered from 1, in the order of their first use. */
typedef struct {
    kiln_bits bits;
    uint16_t slots; /* a bit for each kiln_slot in use */
    uint16_t opcode;
} kiln_shape;

typedef struct {
    uint8_t operands[KILN_REGISTER_SLOTS]; /* 0 in unused slots */
    uint32_t immediate;
    uint32_t control;
    uint16_t shape;

    /* The model's notes on an instruction that it has coded. */
    uint16_t surprises; /* a bit for each slot that the first guess missed, and one for the shape */
    uint8_t
        last_reads; /* a bit for each slot whose register was written before it was read again */
    bool surprising_control;
} kiln_instruction;

/* The scheduling bits of SASS, which no shape includes. */
enum { KILN_CONTROL_POSITION = 41 /* in the second word */ };

/* An instruction and its shape have the same format. */
kiln_format kiln_sass_format(kiln_bits bits);
kiln_format kiln_amd_format(kiln_bits bits, kiln_dialect dialect);

static inline kiln_format kiln_format_of(kiln_bits bits, kiln_dialect dialect) {
    return kiln_is_sass(dialect) ? kiln_sass_format(bits) : kiln_amd_format(bits, dialect);
}

/* From sm_90 on, a branch keeps the low bits of its distance apart from the rest. These move them
 * to where sm_70 has them and back, in the first word of an instruction that is_split_branch(). */
static inline bool kiln_is_split_branch(uint64_t word) {
    uint32_t opcode = word & 0xfff;
    return opcode == 0x947 || opcode == 0x547 || opcode == 0x944 || opcode == 0x950 ||
           opcode == 0x348;
}
uint64_t kiln_join_branch_distance(uint64_t word);
uint64_t kiln_split_branch_distance(uint64_t word);

#endif
