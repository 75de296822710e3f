#pragma once

#include "kiln_host_float16.h"

namespace kiln_host {
inline unsigned short to_half(float value) {
    unsigned sign = bits<unsigned>(value) >> 16 & 0x8000;
    float size = fabsf(value);
    if (!(size < 65520))
        return (unsigned short)(sign | (size != size ? 0x7fff : 0x7c00));
    int exponent = size < 0x1p-14f ? -14 : ilogbf(size);
    /* Rounding up out of the mantissa carries into the exponent, as it should. */
    return (unsigned short)(sign | (unsigned)((exponent + 14) * 1024 +
                                              (int)rintf(ldexpf(size, 10 - exponent))));
}

inline float from_half(unsigned short half) {
    int exponent = half >> 10 & 31, mantissa = half & 1023;
    float size = exponent == 31 ? (mantissa ? NAN : INFINITY)
                 : exponent     ? ldexpf((float)(mantissa + 1024), exponent - 25)
                                : ldexpf((float)mantissa, -24);
    return half & 0x8000 ? -size : size;
}
} // namespace kiln_host

KILN_FLOAT16(__half, kiln_host::to_half, kiln_host::from_half)

struct alignas(4) __half2 {
    __half x, y;
};
typedef __half half;
typedef __half2 half2;

// clang-format off
inline __half __float2half(float value) { return value; }
inline __half __float2half_rn(float value) { return value; }
inline float __half2float(__half value) { return value; }
inline __half2 __floats2half2_rn(float x, float y) { return {x, y}; }
inline __half2 __float22half2_rn(float2 pair) { return {pair.x, pair.y}; }
inline float2 __half22float2(__half2 pair) { return {pair.x, pair.y}; }
inline __half2 __hadd2(__half2 a, __half2 b) { return {a.x + b.x, a.y + b.y}; }
inline __half2 __hmul2(__half2 a, __half2 b) { return {a.x * b.x, a.y * b.y}; }
// clang-format on
