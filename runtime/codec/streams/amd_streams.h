/* The transform for AMD code objects. An instruction is one or two 32-bit words, and the top of the
 * first says which operation it is. That *head* goes to one stream. The other bytes, mostly
 * operands, go to another, sorted by their head, so that zstd sees like values together.
 *
 *     ds_read_b32 v1, v0 offset:256       d8 6c   | 00 01 00 00 00 01
 *     v_add_u32   v2, v1, v3              68      | 01 07 04
 *     ds_read_b32 v4, v0 offset:512       d8 6c   | 00 02 00 00 00 04
 *
 *     heads      d8 6c, 68, d8 6c
 *     operands   01 07 04; 00 01 00 00 00 01, 00 02 00 00 00 04
 *
 * A head gives its instruction's size, so the decoder finds where each head's operands start by
 * counting. A code section is cut into slices, which threads can take one each. */
#ifndef KILN_AMD_STREAMS_H
#define KILN_AMD_STREAMS_H

#include "streams.h"

typedef enum {
    KILN_AMD_TABLES, /* all but the code: see layout/elf_join.h */
    KILN_AMD_SLICES, /* for each slice, the sizes of its heads and of its operands */
    KILN_AMD_HEADS,
    KILN_AMD_OPERANDS,
    KILN_AMD_STREAMS
} kiln_amd_stream;

enum {
    KILN_AMD_WORD = 4,
    KILN_AMD_SLICE_BYTES = 1 << 20,
    KILN_AMD_KEYS = 1024,
    /* By an instruction's top byte: */
    KILN_AMD_LONG_HEAD = 0xbf, /* from here on, the head has the byte below it too */
    KILN_AMD_TWO_WORDS = 0xc0, /* from here on, there is a second word */
    KILN_AMD_PLAIN_WORD = 0xff /* no instruction's: a head for one word that is all operand */
};

typedef struct {
    uint32_t head_bytes, operand_bytes, bytes, key;
} kiln_amd_form;

/* `below` is the head's second byte, and is ignored if it has none. */
static inline kiln_amd_form kiln_amd_form_of(uint32_t top, uint32_t below) {
    if (top < KILN_AMD_LONG_HEAD)
        return (kiln_amd_form){.head_bytes = 1, .operand_bytes = 3, .bytes = 4, .key = top};
    if (top == KILN_AMD_PLAIN_WORD)
        return (kiln_amd_form){.head_bytes = 1, .operand_bytes = 4, .bytes = 4, .key = top};
    uint32_t bytes = top < KILN_AMD_TWO_WORDS ? 4 : 8;
    return (kiln_amd_form){.head_bytes = 2,
                           .operand_bytes = bytes - 2,
                           .bytes = bytes,
                           .key = 256 + (top * 101 + below) % (KILN_AMD_KEYS - 256)};
}

size_t kiln_amd_overread(size_t image_size);
kiln_status kiln_amd_invert(const kiln_share *shares, const kiln_share *first,
                            const kiln_block_output *image);

#endif
