/* The intrinsics whose names end in a rounding mode. HIP has most of the names, but ignores the
 * mode in many, and lets the compiler fuse __fmul_rn with an addition. */
#pragma once

#include "soft_float.h"

// clang-format off
#define KILN_ROUNDED(mode, Float, layout, name, parameters, function, ...)                  \
    KILN_OVERRIDE Float name##_##mode parameters {                                          \
        return kiln_portable::bits<Float>((kiln_portable::word_of<sizeof(Float)>)           \
            kiln_portable::function(kiln_portable::layout(), kiln_portable::rounding::mode, \
                                    __VA_ARGS__));                                          \
    }

#define KILN_ARITHMETIC(mode, T, layout, prefix, fused)                         \
    KILN_ROUNDED(mode, T, layout, prefix##add, (T a, T b), soft_fma, a, 1, b)   \
    KILN_ROUNDED(mode, T, layout, prefix##sub, (T a, T b), soft_fma, b, -1, a)  \
    KILN_ROUNDED(mode, T, layout, prefix##mul, (T a, T b), soft_multiply, a, b) \
    KILN_ROUNDED(mode, T, layout, prefix##div, (T a, T b), soft_divide, a, b)   \
    KILN_ROUNDED(mode, T, layout, prefix##rcp, (T a), soft_divide, 1, a)        \
    KILN_ROUNDED(mode, T, layout, prefix##sqrt, (T a), soft_sqrt, a)            \
    KILN_ROUNDED(mode, T, layout, fused, (T a, T b, T c), soft_fma, a, b, c)
KILN_EACH_DIRECTION(KILN_ARITHMETIC, float, binary32, __f, __fmaf)
KILN_EACH_DIRECTION(KILN_ARITHMETIC, double, binary64, __d, __fma)
KILN_EACH_DIRECTION(KILN_ROUNDED, float, binary32, __double2float, (double a), soft_narrow, a)

/* The processor rounds to nearest, as long as the compiler leaves the operation alone. */
#define KILN_NEAREST(T, name, Wide, symbol)                       \
    KILN_OVERRIDE T name(T a, T b) {                              \
        using kiln_portable::opaque;                              \
        return (T)opaque(opaque((Wide)a) symbol opaque((Wide)b)); \
    }
KILN_NEAREST(float, __fadd_rn, float, +)
KILN_NEAREST(float, __fsub_rn, float, -)
KILN_NEAREST(float, __fmul_rn, float, *)
KILN_NEAREST(double, __dadd_rn, double, +)
KILN_NEAREST(double, __dsub_rn, double, -)
KILN_NEAREST(double, __dmul_rn, double, *)
KILN_OVERRIDE float __double2float_rn(double a) { return kiln_portable::opaque((float)a); }

/* With -ffast-math a compiler may estimate a quotient or a root, and split a fused operation. */
#ifdef __FAST_MATH__
KILN_ROUNDED(rn, float, binary32, __fdiv, (float a, float b), soft_divide, a, b)
KILN_ROUNDED(rn, float, binary32, __fsqrt, (float a), soft_sqrt, a)
KILN_ROUNDED(rn, float, binary32, __fmaf, (float a, float b, float c), soft_fma, a, b, c)
KILN_ROUNDED(rn, double, binary64, __ddiv, (double a, double b), soft_divide, a, b)
KILN_ROUNDED(rn, double, binary64, __dsqrt, (double a), soft_sqrt, a)
KILN_ROUNDED(rn, double, binary64, __fma, (double a, double b, double c), soft_fma, a, b, c)
#else
KILN_NEAREST(float, __fdiv_rn, float, /)
KILN_NEAREST(double, __ddiv_rn, double, /)
KILN_OVERRIDE float __fsqrt_rn(float a) { return (float)::sqrt(kiln_portable::opaque((double)a)); }
KILN_FALLBACK double __dsqrt_rn(double a) { return ::sqrt(a); }
KILN_FALLBACK float __fmaf_rn(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
KILN_FALLBACK double __fma_rn(double a, double b, double c) { return __builtin_fma(a, b, c); }
#endif
KILN_OVERRIDE float __frcp_rn(float a) { return __fdiv_rn(1.0f, a); }
KILN_OVERRIDE double __drcp_rn(double a) { return __ddiv_rn(1.0, a); }
KILN_OVERRIDE float __frsqrt_rn(float a) { return (float)__drcp_rn(__dsqrt_rn((double)a)); }

#define KILN_FMA_IEEE(mode, name)                                                                  \
    KILN_FALLBACK float name##_##mode(float a, float b, float c) { return __fmaf_##mode(a, b, c); }
KILN_EACH_ROUNDING(KILN_FMA_IEEE, __fmaf_ieee)

#define KILN_TO_INTEGER(mode, Float, Integer, name)                                  \
    KILN_OVERRIDE Integer __##Float##2##name##_##mode(Float a) {                     \
        return kiln_portable::to_integer<Integer>(kiln_portable::rounding::mode, a); \
    }
#define KILN_FROM_INTEGER(Float, layout, Integer, name)                                       \
    KILN_FALLBACK Float name##_rn(Integer a) { return (Float)a; }                             \
    KILN_EACH_DIRECTION(KILN_ROUNDED, Float, layout, name, (Integer a), soft_from_integer, a)
#define KILN_CONVERSIONS(Integer, name)                           \
    KILN_EACH_ROUNDING(KILN_TO_INTEGER, float, Integer, name)     \
    KILN_EACH_ROUNDING(KILN_TO_INTEGER, double, Integer, name)    \
    KILN_FROM_INTEGER(float, binary32, Integer, __##name##2float)
KILN_CONVERSIONS(int, int)
KILN_CONVERSIONS(unsigned, uint)
KILN_CONVERSIONS(long long, ll)
KILN_CONVERSIONS(unsigned long long, ull)
KILN_FROM_INTEGER(double, binary64, long long, __ll2double)
KILN_FROM_INTEGER(double, binary64, unsigned long long, __ull2double)
KILN_FALLBACK double __int2double_rn(int a) { return a; }
KILN_FALLBACK double __uint2double_rn(unsigned a) { return a; }

KILN_OVERRIDE float __saturatef(float a) { return kiln_portable::saturate(a); }
// clang-format on

#undef KILN_ROUNDED
#undef KILN_ARITHMETIC
#undef KILN_NEAREST
#undef KILN_FMA_IEEE
#undef KILN_TO_INTEGER
#undef KILN_FROM_INTEGER
#undef KILN_CONVERSIONS
