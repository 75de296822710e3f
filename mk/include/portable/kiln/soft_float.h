/* IEEE 754 arithmetic in integers, for the rounding modes and formats that the processor lacks. No
 * compiler flag or floating-point mode can change its results.
 *
 * Every format widens to double exactly, so operands are doubles. A result is worked out as
 * significand * 2^exponent, with any bits that were lost ORed into the lowest one, and is then
 * rounded once. For example, 1 + 2^-80 becomes (2^63 + 1) * 2^-63, which rounds up to the float
 * after 1, and down or to nearest to 1. */
#pragma once

#include "base.h"

namespace kiln_portable {

/* The suffixes of CUDA's intrinsics: to nearest even, towards zero, up and down. */
enum class rounding { rn, rz, ru, rd };

struct format {
    int exponent_bits, fraction_bits;
};
constexpr format binary64() {
    return {11, 52};
}
constexpr format binary32() {
    return {8, 23};
}
constexpr format binary16() {
    return {5, 10};
}
constexpr format brain16() {
    return {8, 7};
}

struct unpacked {
    bool negative, finite;
    uint64_t significand; /* 0, or with bit 52 as its highest */
    int exponent;
};

KILN_INLINE unpacked unpack(double value) {
    uint64_t word = bits<uint64_t>(value), fraction = word & ((1ULL << 52) - 1);
    int biased = (int)(word >> 52 & 0x7ff);
    bool negative = word >> 63;
    if (biased)
        return {negative, biased != 0x7ff, fraction | 1ULL << 52, biased - 1075};
    int shift = fraction ? __builtin_clzll(fraction) - 11 : 0;
    return {negative, true, fraction << shift, -1074 - shift};
}

/* The bits of the rounded magnitude, as if the exponent had no upper limit. */
KILN_INLINE uint64_t round_magnitude(format to, rounding mode, const unpacked &value) {
    if (!value.significand)
        return 0;
    int lead = __builtin_clzll(value.significand), dropped = 63 - to.fraction_bits;
    int biased = value.exponent + 63 - lead + (1 << (to.exponent_bits - 1)) - 1;
    uint64_t significand = value.significand << lead;
    if (biased < 1) {
        dropped += 1 - biased;
        biased = 1;
    }
    uint64_t kept = dropped < 64 ? significand >> dropped : 0;
    uint64_t rest = dropped <= 64 ? significand << (64 - dropped) : 1, tie = 1ULL << 63;
    bool away = mode == rounding::rn
                    ? rest > tie || (rest == tie && (kept & 1))
                    : rest && mode == (value.negative ? rounding::rd : rounding::ru);
    /* The leading bit, and a carry out of the fraction, add to the exponent. */
    return ((uint64_t)(biased - 1) << to.fraction_bits) + kept + away;
}

KILN_INLINE uint64_t pack(format to, rounding mode, const unpacked &value) {
    uint64_t sign = 1ULL << (to.exponent_bits + to.fraction_bits);
    uint64_t infinity = sign - (1ULL << to.fraction_bits), magnitude = infinity;
    if (!value.finite && value.significand != 1ULL << 52)
        return sign - 1;
    if (value.finite) {
        bool may_overflow =
            mode == rounding::rn || mode == (value.negative ? rounding::rd : rounding::ru);
        magnitude = round_magnitude(to, mode, value);
        if (magnitude >= infinity)
            magnitude = may_overflow ? infinity : infinity - 1;
    }
    return value.negative ? sign | magnitude : magnitude;
}

KILN_INLINE uint64_t soft_narrow(format to, rounding mode, double value) {
    return pack(to, mode, unpack(value));
}

template <class Integer>
KILN_INLINE uint64_t soft_from_integer(format to, rounding mode, Integer value) {
    bool negative = std::is_signed<Integer>::value && (int64_t)value < 0;
    return pack(to, mode, {negative, true, negative ? 0 - (uint64_t)value : (uint64_t)value, 0});
}

KILN_INLINE __uint128_t shift_right_sticky(__uint128_t value, int count) {
    if (count > 127)
        return value != 0;
    return value >> count | ((value >> count << count) != value);
}

KILN_INLINE uint64_t soft_fma(format to, rounding mode, double a, double b, double c) {
    unpacked x = unpack(a), y = unpack(b), z = unpack(c);
    if (!x.finite || !y.finite)
        return soft_narrow(to, mode, opaque(opaque(a) * opaque(b)) + opaque(c));
    bool negative = x.negative != y.negative;
    /* Both terms get their highest bit at 124 or 125. */
    __uint128_t product = (__uint128_t)x.significand * y.significand << 20;
    __uint128_t addend = (__uint128_t)z.significand << 72;
    if (!z.finite || (!product && addend))
        return pack(to, mode, z);
    int exponent = x.exponent + y.exponent - 20, gap = addend ? z.exponent - 72 - exponent : 0;
    if (gap > 0) {
        product = shift_right_sticky(product, gap);
        exponent += gap;
    } else {
        addend = shift_right_sticky(addend, -gap);
    }
    __uint128_t sum = product + addend;
    if (negative != z.negative) {
        sum = product > addend ? product - addend : addend - product;
        if (!sum)
            negative = mode == rounding::rd;
        else if (addend > product)
            negative = z.negative;
    }
    int excess = sum >> 64 ? 64 - __builtin_clzll((uint64_t)(sum >> 64)) : 0;
    return pack(to, mode,
                {negative, true, (uint64_t)shift_right_sticky(sum, excess), exponent + excess});
}

KILN_INLINE uint64_t soft_multiply(format to, rounding mode, double a, double b) {
    uint64_t sign = (bits<uint64_t>(a) ^ bits<uint64_t>(b)) & 1ULL << 63;
    return soft_fma(to, mode, a, b, opaque(bits<double>(sign)));
}

KILN_INLINE uint64_t soft_divide(format to, rounding mode, double a, double b) {
    unpacked x = unpack(a), y = unpack(b);
    if (!x.finite || !y.finite || !x.significand || !y.significand)
        return soft_narrow(to, mode, opaque(a) / opaque(b));
    uint64_t quotient = 0, rest = x.significand;
    int steps = to.fraction_bits + 5;
    for (int step = 0; step < steps; step++) {
        bool fits = rest >= y.significand;
        quotient = quotient << 1 | fits;
        rest = (fits ? rest - y.significand : rest) << 1;
    }
    return pack(to, mode,
                {x.negative != y.negative, true, quotient | (rest != 0),
                 x.exponent - y.exponent - (steps - 1)});
}

KILN_INLINE uint64_t soft_sqrt(format to, rounding mode, double a) {
    unpacked x = unpack(a);
    if (x.negative && x.significand)
        return pack(to, mode, {false, false, 0, 0});
    if (!x.finite || !x.significand)
        return pack(to, mode, x);
    int shift = 62 + (x.exponent & 1);
    __uint128_t square = (__uint128_t)x.significand << shift;
    uint64_t root = 0;
    for (uint64_t bit = 1ULL << 58; bit; bit >>= 1)
        if ((__uint128_t)(root | bit) * (root | bit) <= square)
            root |= bit;
    bool inexact = (__uint128_t)root * root != square;
    return pack(to, mode, {false, true, root | inexact, (x.exponent - shift) / 2});
}

// clang-format off
KILN_INLINE float whole(rounding mode, float x) {
    return mode == rounding::rn ? __builtin_rintf(x) : mode == rounding::rz ? __builtin_truncf(x)
         : mode == rounding::ru ? __builtin_ceilf(x) : __builtin_floorf(x);
}

KILN_INLINE double whole(rounding mode, double x) {
    return mode == rounding::rn ? __builtin_rint(x) : mode == rounding::rz ? __builtin_trunc(x)
         : mode == rounding::ru ? __builtin_ceil(x) : __builtin_floor(x);
}
// clang-format on

/* A conversion to an integer saturates. NaN gives 0, or the top bit where either type has 64. */
template <class Integer, class Float> KILN_INLINE Integer to_integer(rounding mode, Float value) {
    constexpr bool is_signed = std::is_signed<Integer>::value;
    constexpr uint64_t top_bit = 1ULL << (8 * sizeof(Integer) - 1);
    if (is_nan(value))
        return sizeof(Integer) == 8 || sizeof(Float) == 8 ? (Integer)top_bit : 0;
    Float rounded = whole(mode, value), limit = (Float)top_bit * (is_signed ? 1 : 2);
    if (rounded >= limit)
        return (Integer)(is_signed ? top_bit - 1 : ~0ULL);
    if (rounded <= (is_signed ? -limit : 0))
        return (Integer)(is_signed ? top_bit : 0);
    return (Integer)rounded;
}

} // namespace kiln_portable

/* Calls `each(mode, ...)` for CUDA's rounding suffixes. */
#define KILN_EACH_DIRECTION(each, ...) \
    each(rz, __VA_ARGS__) each(ru, __VA_ARGS__) each(rd, __VA_ARGS__)
#define KILN_EACH_ROUNDING(each, ...) each(rn, __VA_ARGS__) KILN_EACH_DIRECTION(each, __VA_ARGS__)
