/* The functions of CUDA's math library that C's lacks. They are worked out in long double, and the
 * fast approximations are the accurate functions here. */
#pragma once
#pragma GCC system_header

#include "kiln/base.h"

namespace kiln_host {

constexpr long double pi = 3.141592653589793238462643383279502884L;
constexpr long double root_of_two = 1.414213562373095048801688724209698079L;
constexpr long double root_of_pi = 1.772453850905516027298167483341145183L;

/* The argument is reduced exactly, before it is multiplied by pi. */
inline long double sin_pi(long double x) {
    long double turn = remainderl(x, 2);
    if (fabsl(turn) > 0.5L)
        turn = copysignl(1, turn) - turn;
    return turn == 0 ? copysignl(0, x) : sinl(pi * turn);
}

inline long double cos_pi(long double x) {
    return sinl(pi * (0.5L - fabsl(remainderl(x, 2))));
}

/* exp(x * x) * erfc(x), by its asymptotic series where the two factors leave the range. */
inline long double scaled_erfc(long double x) {
    if (!(x > 25))
        return expl(x * x) * erfcl(x);
    long double sum = 1, term = 1;
    for (int n = 1; n < 12; n++) {
        term *= -(2 * n - 1) / (2 * x * x);
        sum += term;
    }
    return sum / (x * root_of_pi);
}

/* The x >= 0 with erf(x) = y and erfc(x) = rest, by Newton's method on the smaller of the two. */
inline long double inverse_erf(long double y, long double rest) {
    if (!(rest > 0))
        return rest == 0 ? HUGE_VALL : NAN;
    long double x = y < 0.5L ? y : sqrtl(-logl(rest));
    for (int step = 0; step < 8; step++) {
        if (y < 0.5L)
            x -= (erfl(x) - y) * expl(x * x) * root_of_pi / 2;
        else
            x += logl(erfcl(x) / rest) * scaled_erfc(x) * root_of_pi / 2;
    }
    return x;
}

inline long double inverse_erfc(long double y) {
    return y > 1 ? -inverse_erf(y - 1, 2 - y) : inverse_erf(1 - y, y);
}

template <class Float> inline long double length(int count, const Float *parts) {
    long double sum = 0;
    for (int i = 0; i < count; i++)
        sum = hypotl(sum, parts[i]);
    return sum;
}

} // namespace kiln_host

/* noexcept, because newer C libraries declare some of these names so. */
// clang-format off
#define KILN_MATH(name, result)                                                              \
    inline double name(double x) noexcept { return (double)(result); }                       \
    inline float name##f(float x) noexcept { return (float)name((double)x); }                \
    template <class T, class = typename std::enable_if<std::is_same<T, float>::value>::type> \
    inline float name(T x) { return name##f(x); }
KILN_MATH(rsqrt, 1 / sqrt(x))
KILN_MATH(rcbrt, 1 / cbrtl(x))
KILN_MATH(sinpi, kiln_host::sin_pi(x))
KILN_MATH(cospi, kiln_host::cos_pi(x))
KILN_MATH(erfcx, kiln_host::scaled_erfc(x))
KILN_MATH(erfinv, copysignl(kiln_host::inverse_erf(fabsl(x), 1 - fabsl(x)), x))
KILN_MATH(erfcinv, kiln_host::inverse_erfc(x))
KILN_MATH(normcdf, erfcl(-x / kiln_host::root_of_two) / 2)
KILN_MATH(normcdfinv, 0 - kiln_host::root_of_two * kiln_host::inverse_erfc(2.0L * x))
#undef KILN_MATH

#define KILN_LENGTHS(T, f)                                                                         \
    inline void sincospi##f(T x, T *sine, T *cosine) { *sine = sinpi(x); *cosine = cospi(x); }     \
    inline T norm##f(int count, const T *parts) { return (T)kiln_host::length(count, parts); }     \
    inline T rnorm##f(int count, const T *parts) { return (T)(1 / kiln_host::length(count, parts)); } \
    inline T norm4d##f(T a, T b, T c, T d) { T parts[] = {a, b, c, d}; return norm##f(4, parts); } \
    inline T rnorm4d##f(T a, T b, T c, T d) { T parts[] = {a, b, c, d}; return rnorm##f(4, parts); } \
    inline T norm3d##f(T a, T b, T c) { return norm4d##f(a, b, c, 0); }                            \
    inline T rnorm3d##f(T a, T b, T c) { return rnorm4d##f(a, b, c, 0); }                          \
    inline T rhypot##f(T a, T b) { return rnorm4d##f(a, b, 0, 0); }
KILN_LENGTHS(float, f)
KILN_LENGTHS(double, )
#undef KILN_LENGTHS

inline void sincos(float x, float *sine, float *cosine) { sincosf(x, sine, cosine); }
inline void sincospi(float x, float *sine, float *cosine) { sincospif(x, sine, cosine); }
inline float fdividef(float a, float b) { return a / b; }
/* CUDA documents this zero for divisors above 2^126. */
inline float __fdividef(float a, float b) { return fabsf(b) > 0x1p126f ? a * copysignf(0, b) : a / b; }

/* glibc declares these names for itself, and does not export them. */
extern "C" {
inline float __expf(float x) noexcept { return expf(x); }
inline float __exp10f(float x) noexcept { return exp10f(x); }
inline float __logf(float x) noexcept { return logf(x); }
inline float __log2f(float x) noexcept { return log2f(x); }
inline float __log10f(float x) noexcept { return log10f(x); }
inline float __sinf(float x) noexcept { return sinf(x); }
inline float __cosf(float x) noexcept { return cosf(x); }
inline float __tanf(float x) noexcept { return tanf(x); }
inline float __tanhf(float x) noexcept { return tanhf(x); }
inline void __sincosf(float x, float *sine, float *cosine) noexcept { sincosf(x, sine, cosine); }
inline float __powf(float x, float y) noexcept { return exp2f(y * log2f(x)); }
}
// clang-format on
