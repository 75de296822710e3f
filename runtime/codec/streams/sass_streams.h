/* The transform for cubins from sm_70 on, whose instructions have 16 bytes:
 *
 *     byte   0 to 1          2             3          4          4 or 5 to 7   8          13 to 15
 *            opcode, guard   destination   source a   source b   immediate     source c   control
 *
 * An instruction's *shape* is what is left without these operands. A block has a few thousand
 * shapes, and a few hundred controls (stalls and barriers), so both become numbers in a list.
 *
 * Registers are what differs most between two copies of one computation. A source is mostly the
 * result of a recent instruction, and then its *distance* is the same in both:
 *
 *     IMAD R4, R2, R3, RZ      IMAD R9, R6, R3, RZ
 *     LOP3 R5, R4, 0xff        LOP3 R7, R9, 0xff       shape; result 1 (the latest); 0xff
 *     FADD R4, R4, R5          FADD R9, R9, R7         shape; result 2, overwritten; result 1
 *
 * Any other source is stored as its difference from the same operand of the last instruction with
 * the same opcode, which is constant through an unrolled loop. Those differences, destinations and
 * immediates are *sorted* by opcode, so that zstd sees like values together.
 *
 * The code is cut into *slices* that share only the lists, so that threads can take one each. Which
 * bytes are which operand is a guess that the shape records: a wrong one costs size, not exactness.
 */
#ifndef KILN_SASS_STREAMS_H
#define KILN_SASS_STREAMS_H

#include "streams.h"

typedef enum {
    KILN_SASS_TABLES, /* all but the code: see layout/elf_join.h */
    KILN_SASS_LISTS,  /* the first image's share: the shapes, then the controls, each after a count
                       */
    KILN_SASS_SLICES, /* for each slice, the sizes of its runs in the streams below */
    KILN_SASS_SHAPES,
    KILN_SASS_CONTROLS,
    KILN_SASS_GUARDS,
    KILN_SASS_SOURCES,
    KILN_SASS_IMMEDIATES, /* these three are sorted by opcode */
    KILN_SASS_DESTINATIONS,
    KILN_SASS_FAR_SOURCES,
    KILN_SASS_STREAMS
} kiln_sass_stream;

enum {
    KILN_SASS_FIRST_RUN = KILN_SASS_SHAPES,
    KILN_SASS_FIRST_SORTED = KILN_SASS_IMMEDIATES,
    KILN_SASS_SORTED_STREAMS = KILN_SASS_STREAMS - KILN_SASS_FIRST_SORTED,

    KILN_SASS_BYTES = 16,
    KILN_SASS_CONTROL_BYTES = 3,
    KILN_SASS_SOURCE_COUNT = 3,
    KILN_SASS_SLICE_INSTRUCTIONS = 1 << 17,
    KILN_SASS_OPCODES = 1 << 12,
    KILN_SASS_KEYS =
        1 << 9, /* for sorting: the opcode less the bits that give its operands' form */
    KILN_SASS_MOST_RUN_BYTES = 5, /* that one instruction adds to one stream */
};

/* Positions in an instruction. A shape has three bytes of its own in place of the control. */
enum {
    KILN_SASS_GUARD = 1, /* the upper half of this byte */
    KILN_SASS_DESTINATION = 2,
    KILN_SASS_SOURCE_A = 3,
    KILN_SASS_SOURCE_B = 4,
    KILN_SASS_SOURCE_C = 8,
    KILN_SASS_CONTROL = 13,
    KILN_SHAPE_OPERANDS = 13,
    KILN_SHAPE_IMMEDIATE_BYTES = 14, /* 0 to 4 */
    KILN_SHAPE_IMMEDIATE_SKIP =
        15, /* 1 if the immediate starts after source b, 0 if in its place */
};

/* The operands that were taken out of a shape. The first three bits are the sources a, b and c. */
enum {
    KILN_SHAPE_HAS_DESTINATION = 8,
    KILN_SHAPE_HAS_GUARD = 16,
    KILN_SHAPE_HAS_OFFSET = 32 /* the destination's byte is part of a branch's immediate */
};

/* A source's byte: a distance, or 0 for a far source, and a flag. */
enum { KILN_SASS_MOST_DISTANCE = 8, KILN_SASS_DISTANCE_MASK = 15, KILN_SASS_OVERWRITTEN = 16 };

/* A number in a list takes one byte, or two, or 255 and three more. */
enum { KILN_SASS_SHORT_NUMBERS = 224, KILN_SASS_LONG_NUMBER = 255 };

size_t kiln_sass_overread(size_t image_size);
kiln_status kiln_sass_invert(const kiln_share *shares, const kiln_share *first,
                             const kiln_block_output *image);

#endif
