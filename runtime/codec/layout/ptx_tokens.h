/* PTX as *tokens*: bytes that repeat where the text only resembles itself, for zstd to compress.
 *
 * Compilers number registers in order, so two copies of one loop differ in every line. As a shape
 * (see ptx_shapes.h) and distances from the newest register, they are the same bytes.
 *
 *     add.s32 %r41, %r40, %r38;      shape, +1, -1, -3
 *     add.s32 %r97, %r96, %r94;      shape, +1, -1, -3
 *
 * A shape's code is a hash of its text, and so is the same in neighbouring modules. The tokens of
 * one text are five streams, which compress best apart. */
#ifndef KILN_PTX_TOKENS_H
#define KILN_PTX_TOKENS_H

#include "ptx_shapes.h"

typedef enum {
    KILN_PTX_SHAPES,    /* the shapes' texts, in the order of their first use */
    KILN_PTX_NAMES,     /* the functions' names, each followed by a newline */
    KILN_PTX_LINES,     /* for each line, its shape's code and a byte for each register or label */
    KILN_PTX_FAR,       /* LEB128: the registers and labels that no byte could give */
    KILN_PTX_CONSTANTS, /* LEB128 */
    KILN_PTX_STREAMS
} kiln_ptx_stream;

/* The byte for a register or a label. Each kind of number has a newest and a last far value. */
enum {
    KILN_PTX_NEWEST = 111,     /* 0 to 127: newest - 111 to newest + 16, which moves it forwards */
    KILN_PTX_FIRST_FAR = 128,  /* 128 to 253: the last far value - 63 to + 62, which moves it */
    KILN_PTX_LAST_FAR = 191,   /* the last far value itself */
    KILN_PTX_SET_FAR = 254,    /* the far stream has the number, which becomes the last far value */
    KILN_PTX_SET_NEWEST = 255, /* likewise, and it becomes the newest */
    KILN_PTX_CODES = 1 << 16,  /* the last of them means that a shape's number follows in `far` */
    KILN_PTX_MOST_CODED = 1 << 15 /* later shapes get no code */
};

/* The code of a new shape: the first from its hash on that is 0 in `taken`. */
uint16_t kiln_ptx_code_for(const uint8_t *shape, size_t size, const uint32_t *taken);

typedef struct {
    const uint8_t *bytes;
    size_t size;
} kiln_ptx_tokens;

/* Writes `size` bytes of text, and may write KILN_PTX_SLACK more. The streams are untrusted, and
 * need no slack. Sets no message. */
kiln_status kiln_ptx_from_tokens(const kiln_ptx_tokens streams[KILN_PTX_STREAMS], uint8_t *text,
                                 size_t size);

#endif
