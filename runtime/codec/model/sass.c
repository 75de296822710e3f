/* Where the operands are in NVIDIA's 128-bit instructions, from sm_70 on.
 *
 *     bits    0     12      16       24   32               64   81       87          105
 *             op    guard   result   A    B or immediate   C    result   predicate   control
 *
 * The opcode's low nine bits are the operation, and the three above say what B and C are: 0x223 is
 * FFMA R, R, R, R and 0x823 is FFMA R, R, immediate, R. NVIDIA publishes none of this; it is what
 * ptxas is seen to write. */
#include "instruction.h"

enum {
    CS2R = 0x005,
    FSETP = 0x00b,
    ISETP = 0x00c,
    IADD3 = 0x010,
    PLOP3 = 0x01c,
    IMAD_WIDE = 0x025,
    DMUL = 0x028,
    DFMA = 0x02b,
    IADD = 0x035,
    IMMA = 0x037,
    LDSM = 0x03b,
    HMMA = 0x03c,
    UNIFORM_FIRST = 0x080, /* a uniform operation is its vector twin plus this */
    UNIFORM_LAST = 0x0bf,
    ULDC = 0x0b9,
    R2UR_SM90 = 0x0ca,
    BSYNC = 0x141,
    BREAK = 0x142,
    BSSY = 0x145,
    LD = 0x180,
    LDG = 0x181,
    LDC = 0x182,
    ST = 0x185,
    STG = 0x186,
    STS = 0x188,
    LDCU = 0x1ac,
    R2UR = 0x1c2,
    S2UR = 0x1c3,
};

/* What the top three bits of an arithmetic opcode put in bits 32 to 63. */
enum {
    FORM_IMMEDIATE_C = 2,
    FORM_CONSTANT_C = 3,
    FORM_IMMEDIATE_B = 4,
    FORM_CONSTANT_B = 5,
    FORM_UNIFORM_B = 6
};

static kiln_slot_format operand(uint8_t position, uint8_t bits, uint16_t file) {
    return (kiln_slot_format){.position = position, .bits = bits, .span = 1, .file = file};
}

static void describe_memory_access(kiln_slot_format *slots, uint32_t operation, uint64_t high) {
    static const uint8_t spans[8] = {1, 1, 1, 1, 1, 2, 4, 1}; /* .U8 to .32, .64, .128 */
    uint8_t span = spans[high >> 9 & 7];
    bool is_store = operation >= ST && operation <= STS;
    slots[is_store ? KILN_SLOT_B : KILN_SLOT_RESULT].span = span;
    slots[is_store ? KILN_SLOT_C : KILN_SLOT_B].file = KILN_FILE_UNIFORM;
    if (operation == LD || operation == LDG || operation == ST || operation == STG)
        slots[KILN_SLOT_A].span = 2;
}

static void set_spans(kiln_slot_format *slots, uint8_t result, uint8_t a, uint8_t b, uint8_t c) {
    slots[KILN_SLOT_RESULT].span = result;
    slots[KILN_SLOT_A].span = a;
    slots[KILN_SLOT_B].span = b;
    slots[KILN_SLOT_C].span = c;
}

static void describe_operation(kiln_slot_format *slots, uint32_t operation, uint64_t high) {
    uint16_t predicates = slots[KILN_SLOT_PREDICATE].file;
    switch (operation) {
    case FSETP:
    case ISETP:
    case UNIFORM_FIRST + ISETP:
        slots[KILN_SLOT_C].bits = 0;
        slots[KILN_SLOT_CARRY] = operand(68, 3, predicates);
        break;
    case PLOP3:
    case UNIFORM_FIRST + PLOP3:
        slots[KILN_SLOT_RESULT].bits = 0;
        slots[KILN_SLOT_C] = operand(68, 3, predicates);
        slots[KILN_SLOT_CARRY] = operand(77, 3, predicates);
        break;
    case IADD3:
    case UNIFORM_FIRST + IADD3:
        slots[KILN_SLOT_CARRY] = operand(77, 3, predicates);
        break;
    case CS2R:
        set_spans(slots, 2, 1, 1, 1);
        break;
    case IMAD_WIDE:
    case UNIFORM_FIRST + IMAD_WIDE:
        set_spans(slots, 2, 1, 1, 2);
        break;
    case IADD:
        if (high >> 9 & 1)
            set_spans(slots, 2, 2, 2, 1);
        break;
    case IMMA:
        set_spans(slots, 4, 2, 1, 4);
        break;
    case HMMA: {
        uint8_t sums = high >> 12 & 1 ? 4 : 2, depth = high >> 11 & 1 ? 2 : 1;
        set_spans(slots, sums, (uint8_t)(2 * depth), depth, sums);
        break;
    }
    case LDSM: {
        static const uint8_t matrices[4] = {1, 2, 4, 4};
        slots[KILN_SLOT_RESULT].span = matrices[high >> 8 & 3];
        break;
    }
    case R2UR:
    case R2UR_SM90:
    case S2UR:
        slots[KILN_SLOT_RESULT].file = KILN_FILE_UNIFORM;
        break;
    case BSSY:
    case BSYNC:
    case BREAK:
        slots[KILN_SLOT_RESULT] = operand(16, 4, KILN_FILE_CONVERGENCE);
        break;
    default:
        if (operation >= DMUL && operation <= DFMA)
            set_spans(slots, 2, 2, 2, 2);
        else if ((operation >= LD && operation <= STS) || operation == ULDC || operation == LDCU)
            describe_memory_access(slots, operation, high);
        break;
    }
}

kiln_format kiln_sass_format(kiln_bits bits) {
    uint32_t opcode = bits.words[0] & 0xfff, operation = opcode & 0x1ff, form = opcode >> 9;
    bool is_uniform =
        (operation >= UNIFORM_FIRST && operation <= UNIFORM_LAST) || operation == LDCU;
    bool is_arithmetic = operation < 0x100 && operation != LDSM;
    uint16_t registers = is_uniform ? KILN_FILE_UNIFORM : KILN_FILE_VECTOR;
    uint16_t predicates = is_uniform ? KILN_FILE_UNIFORM_PREDICATE : KILN_FILE_PREDICATE;
    kiln_format format = {
        .slots =
            {
                [KILN_SLOT_GUARD] = operand(12, 3, predicates),
                [KILN_SLOT_RESULT] = operand(16, 8, registers),
                [KILN_SLOT_A] = operand(24, 8, registers),
                [KILN_SLOT_B] =
                    operand(32, 8, form >= FORM_UNIFORM_B ? KILN_FILE_UNIFORM : registers),
                /* Arithmetic has a constant's bank and offset here, and modifiers above them. */
                [KILN_SLOT_IMMEDIATE] = operand(40, is_arithmetic ? 19 : 24, 0),
                [KILN_SLOT_C] = operand(64, 8, registers),
                [KILN_SLOT_PREDICATE_RESULT] = operand(81, 3, predicates),
                [KILN_SLOT_PREDICATE] = operand(87, 3, predicates),
            },
        .opcode = opcode,
        .size = 16,
        .is_branch = kiln_is_split_branch(opcode) || operation == BSSY,
    };
    describe_operation(format.slots, operation, bits.words[1]);

    bool is_constant = is_arithmetic ? form == FORM_CONSTANT_C || form == FORM_CONSTANT_B
                                     : operation == LDC || operation == LDCU;
    if (format.is_branch ||
        (is_arithmetic && (form == FORM_IMMEDIATE_B || form == FORM_IMMEDIATE_C))) {
        format.slots[KILN_SLOT_B].bits = 0;
        format.slots[KILN_SLOT_IMMEDIATE] = operand(32, 32, 0);
    } else if (is_constant) {
        format.slots[KILN_SLOT_B].bits = 0;
        format.slots[KILN_SLOT_IMMEDIATE] = operand(32, 27, 0);
    }
    return format;
}

/* Bits 16 to 23 hold bits 2 to 9 of the distance, and bits 34 on hold its bits 10 on. The byte
 * that is pushed out at the top is all sign, and so is stored as its difference from the sign. */
uint64_t kiln_join_branch_distance(uint64_t word) {
    uint32_t upper = (uint32_t)(word >> 32), lower = word >> 16 & 0xff;
    uint32_t distance = (upper & 3) | lower << 2 | (upper >> 2) << 10;
    uint64_t spare = (upper >> 24 ^ (0 - (distance >> 31))) & 0xff;
    return (word & 0xff00ffff) | spare << 16 | (uint64_t)distance << 32;
}

uint64_t kiln_split_branch_distance(uint64_t word) {
    uint32_t distance = (uint32_t)(word >> 32), spare = word >> 16 & 0xff;
    uint32_t upper =
        (distance & 3) | (distance >> 10) << 2 | (spare ^ (0 - (distance >> 31))) << 24;
    return (word & 0xff00ffff) | (distance >> 2 & 0xff) << 16 | (uint64_t)upper << 32;
}
