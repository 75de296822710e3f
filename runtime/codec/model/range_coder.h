/* A binary arithmetic coder: a bit of probability p costs -log2(p) bits of output.
 *
 * The output is one long fraction. Each bit narrows the interval in which that fraction must lie:
 * a one keeps the lower share, and a zero the upper share.
 *
 *     [0, 1)      a 1 with P(1) = 3/4      [0, 3/4)
 *     [0, 3/4)    a 0 with P(1) = 1/2      [3/8, 3/4)     so the fraction 1/2 stands for both
 *
 * The decoder reads zeros after the end of its input, so the encoder leaves trailing zeros off, and
 * no input can make the decoder read outside it. */
#ifndef KILN_MODEL_RANGE_CODER_H
#define KILN_MODEL_RANGE_CODER_H

#include "layout/array.h"
#include "variant.h"

#include <stdint.h>

/* Probabilities are in 65,536ths, and neither 0 nor CERTAIN. */
enum { CERTAIN = 1 << 16 };

typedef struct {
    uint64_t range;
    uint64_t value; /* the encoder's lower bound; the decoder's distance above that bound */
    const uint8_t *in;
    size_t in_size;
    kiln_byte_array out;
    bool out_of_memory;
} range_coder;

OUT_OF_LINE void shift_coder(range_coder *coder) {
    for (int i = 0; i < 4; i++) {
        uint8_t top = (uint8_t)(coder->value >> 56);
        coder->value <<= 8;
        if (ENCODING) {
            if (!kiln_append_bytes(&coder->out, &top, 1))
                coder->out_of_memory = true;
        } else if (coder->in_size > 0) {
            coder->value |= *coder->in++;
            coder->in_size--;
        }
    }
    coder->range <<= 32;
}

static inline void start_coder(range_coder *coder, const uint8_t *in, size_t in_size) {
    *coder = (range_coder){.in = in, .in_size = in_size};
    if (!ENCODING) {
        shift_coder(coder);
        shift_coder(coder);
    }
    coder->range = UINT64_MAX;
}

static inline void raise_lower_bound(range_coder *coder, uint64_t step) {
    coder->value += step;
    if (coder->value >= step)
        return;
    for (size_t at = coder->out.count; at > 0; at--)
        if (++coder->out.at[at - 1] != 0)
            break;
}

INLINE bool code_bit(range_coder *coder, uint32_t probability_of_one, bool bit) {
    uint64_t split = (coder->range >> 16) * probability_of_one;
    if (ENCODING) {
        if (!bit)
            raise_lower_bound(coder, split);
    } else {
        bit = coder->value < split;
        coder->value -= bit ? 0 : split;
    }
    coder->range = bit ? split : coder->range - split;
    if (coder->range >> 32 == 0)
        shift_coder(coder);
    return bit;
}

INLINE void narrow_interval(range_coder *coder, uint64_t start, uint64_t size) {
    if (ENCODING)
        raise_lower_bound(coder, start);
    else
        coder->value -= start;
    coder->range = size;
    if (coder->range >> 32 == 0)
        shift_coder(coder);
}

/* Writes the number in the interval that ends in the most zeros. */
static inline void finish_encoding(range_coder *coder) {
    uint64_t unit = 1ULL << (63 - __builtin_clzll(coder->range));
    raise_lower_bound(coder, (0 - coder->value) & (unit - 1));
    shift_coder(coder);
    while (coder->out.count > 0 && coder->out.at[coder->out.count - 1] == 0)
        coder->out.count--;
}

#endif
