/* A line of PTX as a *shape* and its numbers.
 *
 * A megabyte of PTX has a few hundred different lines once the numbers are taken out. A shape is a
 * line in which a marker byte stands for each number, and says what the number counts.
 *
 *     line      ld.shared.u32 %r942, [%rd16+2368];
 *     shape     ld.shared.u32 %r<R>, [%rd<RD>+<CONSTANT>];
 *     numbers   942 16 2368
 *
 * The function's own name, which every use of a parameter repeats, has a marker too. This file
 * keeps a dictionary of shapes, cut at their markers so that a line is quick to print. */
#ifndef KILN_PTX_SHAPES_H
#define KILN_PTX_SHAPES_H

#include "array.h"
#include "kiln.h"

#include <stdint.h>
#include <string.h>

typedef enum {
    KILN_PTX_R,
    KILN_PTX_RD,
    KILN_PTX_RS,
    KILN_PTX_F,
    KILN_PTX_FD,
    KILN_PTX_P,
    KILN_PTX_OTHER_REGISTER,
    KILN_PTX_LABEL,    /* the 7 of $L__BB3_7 */
    KILN_PTX_SEQUENCE, /* the 3 of $L__BB3_7, and numbers in other names that start with $ */
    KILN_PTX_CONSTANT,
    KILN_PTX_NAME,     /* the current function's name */
    KILN_PTX_NEW_NAME, /* the name of a function that starts here */
    KILN_PTX_LINE_END, /* no marker: the newline stays in the text */
} kiln_ptx_operand;

enum {
    KILN_PTX_NUMBER_KINDS = KILN_PTX_CONSTANT + 1,
    KILN_PTX_FIRST_MARKER = 0x10, /* plus a kiln_ptx_operand */
    KILN_PTX_MARKERS = KILN_PTX_NEW_NAME + 1,
    KILN_PTX_LARGEST_NUMBER = 99999999,
    KILN_PTX_SLACK =
        48, /* how far printing a fragment and a number may write past the text's end */
};

static inline bool kiln_ptx_is_marker(uint8_t byte) {
    return (uint8_t)(byte - KILN_PTX_FIRST_MARKER) < KILN_PTX_MARKERS;
}

/* Some text, and the operand that follows it. */
typedef struct {
    uint32_t text, size;
    kiln_ptx_operand operand;
} kiln_ptx_fragment;

/* All zeros is empty. */
typedef struct {
    kiln_byte_array text;
    KILN_ARRAY(kiln_ptx_fragment) fragments; /* each shape's, up to one with KILN_PTX_LINE_END */
    KILN_ARRAY(uint32_t) first_fragments;    /* by shape */
} kiln_ptx_shapes;

/* Adds a shape, which ends with its only newline. False if there is no memory. */
bool kiln_ptx_add_shape(kiln_ptx_shapes *shapes, const uint8_t *shape, size_t size);
void kiln_ptx_free_shapes(kiln_ptx_shapes *shapes);

/* The caller has checked that the fragment fits, with KILN_PTX_SLACK bytes to spare. */
static inline uint8_t *kiln_ptx_print_fragment(uint8_t *out, const uint8_t *text, size_t size) {
    memcpy(out, text, 32);
    if (size > 32)
        memcpy(out, text, size);
    return out + size;
}

/* Writes 8 bytes, and returns the end of the digits. A number above the largest prints wrongly.
 * The digits are split in halves three times, side by side in one word, with no branch. */
static inline uint8_t *kiln_ptx_print_number(uint8_t *out, uint32_t number) {
    uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007fU;
    uint64_t twos = hundreds | (fours - hundreds * 100) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000fU;
    uint64_t digits = tens | (twos - tens * 10) << 8;
    unsigned leading_zeros = (unsigned)__builtin_ctzll(digits | 1ULL << 56) / 8;
    uint64_t text = (digits | 0x3030303030303030U) >> leading_zeros * 8;
    memcpy(out, &text, sizeof text);
    return out + 8 - leading_zeros;
}

#endif
