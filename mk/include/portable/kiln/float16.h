/* What __half and __nv_bfloat16 are built from. Their structs may be the toolkit's, HIP's or kiln's
 * own, so only their bits are touched. Arithmetic is done in float, which is exact for one
 * operation, as float has more than twice their precision. */
#pragma once

#include "soft_float.h"

#include <math.h>

namespace kiln_portable {

struct half_bits {
    static constexpr format layout() { return binary16(); }

#ifdef KILN_HOST
    static float widen(uint16_t word) {
        uint32_t sign = (uint32_t)(word & 0x8000) << 16, rest = (uint32_t)(word & 0x7fff) << 13;
        if (rest >= 0x0f800000)
            return bits<float>(sign | rest | 0x7f800000);
        /* The product corrects the exponent's bias, for subnormals too. */
        return bits<float>(sign | bits<uint32_t>(opaque(bits<float>(rest) * 0x1p112f)));
    }
    static uint16_t narrow(float value) {
        return (uint16_t)soft_narrow(layout(), rounding::rn, value);
    }
    static uint16_t fused(float a, float b, float c) {
        return (uint16_t)soft_fma(layout(), rounding::rn, a, b, c);
    }
#else
    static KILN_INLINE float widen(uint16_t word) {
        return bits<_Float16>(word);
    }
    static KILN_INLINE uint16_t narrow(float value) {
        return bits<uint16_t>((_Float16)value);
    }
    static KILN_INLINE uint16_t fused(float a, float b, float c) {
        return bits<uint16_t>(__builtin_fmaf16((_Float16)a, (_Float16)b, (_Float16)c));
    }
#endif
};

struct bfloat16_bits {
    static constexpr format layout() { return brain16(); }

    static KILN_INLINE float widen(uint16_t word) { return bits<float>((uint32_t)word << 16); }
    static KILN_INLINE uint16_t narrow(float value) {
        uint32_t word = bits<uint32_t>(value);
        return is_nan(value) ? 0x7fff : (uint16_t)((word + 0x7fff + (word >> 16 & 1)) >> 16);
    }
    /* Rounding twice goes wrong only where the first rounding lands on a tie of the second. */
    static KILN_INLINE uint16_t fused(float a, float b, float c) {
        float sum = __builtin_fmaf(a, b, c);
#ifndef __FAST_MATH__
        if ((bits<uint32_t>(sum) & 0xffff) != 0x8000)
            return narrow(sum);
#endif
        return (void)sum, (uint16_t)soft_fma(layout(), rounding::rn, a, b, c);
    }
};

/* The nearest value to any number, with one rounding. */
template <class Bits, class Number> KILN_INLINE uint16_t nearest(Number value) {
    if (std::is_same<Number, float>::value || sizeof(Number) <= 2)
        return Bits::narrow((float)value);
    if (std::is_integral<Number>::value)
        return (uint16_t)soft_from_integer(
            Bits::layout(), rounding::rn,
            (typename std::conditional<std::is_unsigned<Number>::value, uint64_t, int64_t>::type)
                value);
    return (uint16_t)soft_narrow(Bits::layout(), rounding::rn, (double)value);
}

template <class Value>
using if_number = typename std::enable_if<std::is_arithmetic<Value>::value ||
                                          (std::is_enum<Value>::value &&
                                           std::is_convertible<Value, int>::value)>::type;
template <class Value>
using if_integer = typename std::enable_if<std::is_integral<Value>::value &&
                                           !std::is_same<Value, bool>::value>::type;

} // namespace kiln_portable

/* float16_types.h and float16_functions.h are included once for each format. The includer defines
 * KILN_FORMAT as `half` or `bfloat16`, the word in the functions' names, and KILN_ONE and KILN_TWO
 * as the types of one value and of a pair. */
#define KILN_PASTE_EXPANDED(a, b, c) a##b##c
#define KILN_PASTE(a, b, c) KILN_PASTE_EXPANDED(a, b, c)
#define KILN_NAMED(before, after) KILN_PASTE(before, KILN_FORMAT, after)
#define KILN_BITS kiln_portable::KILN_NAMED(, _bits)
