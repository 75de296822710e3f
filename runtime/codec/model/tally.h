/* Codes four bits in one step, from counts. This is how `smallest` spells what it did not guess.
 *
 * A *tally* counts how often each of 16 symbols has followed a context, as running totals. The
 * tallies of a few contexts are added up, so one that has seen nothing changes nothing.
 *
 *     symbol            0    1    2   ...  15
 *     first context     0    8    8        8
 *     second context    4    4    12       12
 *     one each          1    2    3        16
 *     sum               5    14   23       36      symbol 1 gets the share from 5/36 to 14/36
 */
#ifndef KILN_MODEL_TALLY_H
#define KILN_MODEL_TALLY_H

#include "range_coder.h"

#include <string.h>

#if defined(__SSE2__) && !defined(KILN_MODEL_PORTABLE)
#include <emmintrin.h>
#endif

enum { SYMBOLS = 16 };

typedef struct {
    uint16_t totals[SYMBOLS];
} tally;

static const tally one_each = {{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16}};

/* All totals stay below 2^15. count_symbol() halves a tally that has reached `limit`. */
#if defined(__SSE2__) && !defined(KILN_MODEL_PORTABLE)

INLINE __m128i load_half(const tally *of, int half) {
    return _mm_loadu_si128((const __m128i *)(const void *)of->totals + half);
}

INLINE void store_half(tally *of, int half, __m128i totals) {
    _mm_storeu_si128((__m128i *)(void *)of->totals + half, totals);
}

INLINE void add_tally(tally *sum, const tally *more) {
    UNROLL
    for (int half = 0; half < 2; half++)
        store_half(sum, half, _mm_add_epi16(load_half(sum, half), load_half(more, half)));
}

INLINE uint32_t symbol_at(const tally *of, uint32_t position) {
    __m128i wanted = _mm_set1_epi16((short)position);
    __m128i above = _mm_packs_epi16(_mm_cmpgt_epi16(load_half(of, 0), wanted),
                                    _mm_cmpgt_epi16(load_half(of, 1), wanted));
    return (uint32_t)__builtin_ctz((uint32_t)_mm_movemask_epi8(above) | 1U << (SYMBOLS - 1));
}

INLINE void count_symbol(tally *of, uint32_t symbol, uint16_t step, uint16_t limit) {
    __m128i shift = _mm_cvtsi32_si128(of->totals[SYMBOLS - 1] >= limit);
    UNROLL
    for (int half = 0; half < 2; half++) {
        __m128i from_symbol_on =
            _mm_cmpgt_epi16(load_half(&one_each, half), _mm_set1_epi16((short)symbol));
        __m128i steps = _mm_and_si128(from_symbol_on, _mm_set1_epi16((short)step));
        store_half(of, half, _mm_add_epi16(_mm_srl_epi16(load_half(of, half), shift), steps));
    }
}

#else

INLINE void add_tally(tally *sum, const tally *more) {
    for (int i = 0; i < SYMBOLS; i++)
        sum->totals[i] = (uint16_t)(sum->totals[i] + more->totals[i]);
}

INLINE uint32_t symbol_at(const tally *of, uint32_t position) {
    uint32_t symbol = 0;
    for (int i = 0; i < SYMBOLS - 1; i++)
        symbol += of->totals[i] <= position;
    return symbol;
}

INLINE void count_symbol(tally *of, uint32_t symbol, uint16_t step, uint16_t limit) {
    int shift = of->totals[SYMBOLS - 1] >= limit;
    for (uint32_t i = 0; i < SYMBOLS; i++)
        of->totals[i] = (uint16_t)((of->totals[i] >> shift) + (i >= symbol ? step : 0));
}

#endif

INLINE uint32_t code_symbol(range_coder *coder, const tally *sum, uint32_t symbol) {
    uint64_t unit = coder->range / sum->totals[SYMBOLS - 1];
    if (!ENCODING)
        symbol = symbol_at(sum, (uint32_t)(coder->value / unit) & INT16_MAX);
    uint32_t below = sum->totals[(symbol - 1) % SYMBOLS] & (0U - (symbol > 0));
    narrow_interval(coder, unit * below, unit * (sum->totals[symbol] - below));
    return symbol;
}

#endif
