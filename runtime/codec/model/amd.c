/* Where the operands are in AMD's instructions, after the "Microcode Formats" chapter of the ISA
 * manuals. The top bits of the first 32-bit word name the encoding.
 *
 *     v_add_f32 v3, 0.25, v2     VOP2: 0 | op | result 3 | B 2 | A 255, then the literal 0x3e800000
 *
 * A source of nine bits is a vector register if its top bit is set. That bit stays in the shape.
 * Inline constants count as scalar registers. */
#include "instruction.h"

/* The file of a source that the bit above it chooses. */
enum { EITHER = KILN_REGISTERS, VECTOR = KILN_FILE_VECTOR, SCALAR = KILN_FILE_UNIFORM };
enum { ONLY_GFX9 = 1, ONLY_GFX10 = 2, ALL = ONLY_GFX9 | ONLY_GFX10 };

typedef struct {
    uint8_t position, bits;
    uint16_t file;
} bit_field;

typedef struct {
    uint16_t prefix;
    uint8_t prefix_bits, dialects, size;
    bool takes_literal;
    bit_field opcode, a, b, c, result, immediate;
} encoding;

/* The first that fits. The last takes any word. */
// clang-format off
static const encoding encodings[] = {
    /* VOP1 */    {0x3f,  7, ALL, 4, true, {9, 8, 0}, {0, 8, EITHER}, .result = {17, 8, VECTOR}},
    /* VOPC */    {0x3e,  7, ALL, 4, true, {17, 8, 0}, {0, 8, EITHER}, .b = {9, 8, VECTOR}},
    /* VOP2 */    {0x0,   1, ALL, 4, true, {25, 6, 0}, {0, 8, EITHER}, {9, 8, VECTOR}, .result = {17, 8, VECTOR}},
    /* SOP1 */    {0x17d, 9, ALL, 4, true, {8, 8, 0}, {0, 8, SCALAR}, .result = {16, 7, SCALAR}},
    /* SOPC */    {0x17e, 9, ALL, 4, true, {16, 7, 0}, {0, 8, SCALAR}, .b = {8, 8, SCALAR}},
    /* SOPP */    {0x17f, 9, ALL, 4, false, {16, 7, 0}, .immediate = {0, 16, 0}},
    /* SOPK */    {0xb,   4, ALL, 4, false, {23, 5, 0}, .result = {16, 7, SCALAR}, .immediate = {0, 16, 0}},
    /* SOP2 */    {0x2,   2, ALL, 4, true, {23, 7, 0}, {0, 8, SCALAR}, {8, 8, SCALAR}, .result = {16, 7, SCALAR}},
    /* SMEM */    {0x30,  6, ONLY_GFX9, 8, false, {18, 8, 0}, {0, 6, SCALAR}, .result = {6, 7, SCALAR}, .immediate = {32, 21, 0}},
    /* SMEM */    {0x3d,  6, ONLY_GFX10, 8, false, {13, 13, 0}, {0, 6, SCALAR}, .result = {6, 7, SCALAR}, .immediate = {32, 24, 0}},
    /* VOP3 */    {0x34,  6, ONLY_GFX9, 8, false, {16, 10, 0}, {32, 8, EITHER}, {41, 8, EITHER}, {50, 8, EITHER}, .result = {0, 8, VECTOR}},
    /* VOP3 */    {0x35,  6, ONLY_GFX10, 8, true, {16, 10, 0}, {32, 8, EITHER}, {41, 8, EITHER}, {50, 8, EITHER}, .result = {0, 8, VECTOR}},
    /* VOP3P */   {0x33,  6, ONLY_GFX10, 8, true, {16, 10, 0}, {32, 8, EITHER}, {41, 8, EITHER}, {50, 8, EITHER}, .result = {0, 8, VECTOR}},
    /* VOPD */    {0x32,  6, ONLY_GFX10, 8, true, {17, 9, 0}, {0, 8, EITHER}, {9, 8, VECTOR}, {32, 8, EITHER}, .result = {56, 8, VECTOR}, .immediate = {41, 15, 0}},
    /* DS */      {0x36,  6, ALL, 8, false, {17, 9, 0}, {32, 8, VECTOR}, {40, 8, VECTOR}, {48, 8, VECTOR}, {56, 8, VECTOR}, {0, 16, 0}},
    /* FLAT */    {0x37,  6, ALL, 8, false, {18, 8, 0}, {32, 8, VECTOR}, {40, 8, VECTOR}, {48, 7, SCALAR}, {56, 8, VECTOR}, {0, 13, 0}},
    /* VFLAT */   {0x3b,  6, ONLY_GFX10, 12, false, {14, 12, 0}, {64, 8, VECTOR}, {55, 8, VECTOR}, {0, 7, SCALAR}, {32, 8, VECTOR}, {72, 24, 0}},
    /* VBUFFER */ {0x31,  6, ONLY_GFX10, 12, false, {14, 12, 0}, {64, 8, VECTOR}, {41, 7, SCALAR}, {0, 7, SCALAR}, {32, 8, VECTOR}, {72, 24, 0}},
    /* MUBUF */   {0x0,   0, ALL, 8, false, {18, 14, 0}, {32, 8, VECTOR}, {56, 8, SCALAR}, {48, 5, SCALAR}, {40, 8, VECTOR}, {0, 12, 0}},
};
// clang-format on

static uint32_t read_field(kiln_bits bits, unsigned position, unsigned count) {
    return (uint32_t)(bits.words[position / 64] >> position % 64) & ((1U << count) - 1);
}

static const encoding *encoding_of(uint32_t word, kiln_dialect dialect) {
    unsigned wanted = dialect == KILN_DIALECT_GFX9 ? ONLY_GFX9 : ONLY_GFX10;
    for (const encoding *e = encodings;; e++)
        if (e->dialects & wanted && (uint64_t)word >> (32 - e->prefix_bits) == e->prefix)
            return e;
}

static kiln_slot_format slot_of(kiln_bits bits, bit_field field) {
    uint16_t file = field.file;
    if (file == EITHER)
        file = read_field(bits, field.position + field.bits, 1) ? VECTOR : SCALAR;
    return (kiln_slot_format){
        .position = field.position, .bits = field.bits, .span = 1, .file = file};
}

/* v_fmamk and v_fmaak, whose constant always follows. */
static bool has_fixed_literal(uint32_t word, kiln_dialect dialect) {
    uint32_t opcode = word >> 25;
    if (dialect == KILN_DIALECT_GFX9)
        return opcode == 0x17 || opcode == 0x18 || opcode == 0x24 || opcode == 0x25;
    return opcode == 0x2c || opcode == 0x2d || opcode == 0x37 || opcode == 0x38;
}

/* These sources stand for another word after the instruction, and stay in the shape. */
static bool announces_word(uint32_t source) {
    enum { DPP8 = 233, DPP8_FI = 234, SDWA = 249, DPP = 250, LITERAL = 255 };
    return source == LITERAL || source == SDWA || source == DPP || source == DPP8 ||
           source == DPP8_FI;
}

kiln_format kiln_amd_format(kiln_bits bits, kiln_dialect dialect) {
    uint32_t word = (uint32_t)bits.words[0];
    const encoding *e = encoding_of(word, dialect);
    kiln_format format = {
        .slots =
            {
                [KILN_SLOT_A] = slot_of(bits, e->a),
                [KILN_SLOT_B] = slot_of(bits, e->b),
                [KILN_SLOT_C] = slot_of(bits, e->c),
                [KILN_SLOT_RESULT] = slot_of(bits, e->result),
                [KILN_SLOT_IMMEDIATE] = slot_of(bits, e->immediate),
            },
        .opcode = (uint32_t)(e - encodings + 1) << 16 |
                  read_field(bits, e->opcode.position, e->opcode.bits),
        .size = e->size,
    };
    bool has_literal = has_fixed_literal(word, dialect);
    for (int slot = KILN_SLOT_A; e->takes_literal && slot <= KILN_SLOT_C; slot++) {
        kiln_slot_format *source = &format.slots[slot];
        if (source->file == SCALAR &&
            announces_word(read_field(bits, source->position, source->bits))) {
            source->bits = 0;
            has_literal = true;
        }
    }
    if (has_literal) {
        format.slots[KILN_SLOT_IMMEDIATE] =
            (kiln_slot_format){.position = (uint8_t)(8 * e->size), .bits = 32};
        format.size += 4;
    }
    return format;
}
