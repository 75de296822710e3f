/* What the headers that AMD and host share are built from. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <type_traits>

#ifdef KILN_HOST
#define KILN_INLINE inline
#else
#define KILN_INLINE __host__ __device__ inline
#endif

/* CUDA's names are functions here, never macros, and must live beside those that the vendor's
 * headers or the user's source may also define.
 *
 * KILN_FALLBACK makes a template, which loses to a plain function with the same parameters.
 * KILN_OVERRIDE is for names that HIP defines with other results than CUDA's: clang prefers the
 * overload that has an enable_if. */
#define KILN_FALLBACK template <int = 0> KILN_INLINE
#ifdef KILN_HOST
#define KILN_OVERRIDE KILN_FALLBACK
#else
#define KILN_OVERRIDE __attribute__((enable_if(true, ""))) KILN_INLINE
#endif

namespace kiln_portable {

/* Stops template deduction, so that atomicAdd(&some_float, 1) converts as it does in CUDA. */
template <class T> using same = typename std::enable_if<true, T>::type;

template <size_t Bytes>
using word_of = typename std::conditional<
    Bytes == 1, uint8_t,
    typename std::conditional<
        Bytes == 2, uint16_t,
        typename std::conditional<Bytes == 4, uint32_t, uint64_t>::type>::type>::type;

template <class To, class From> KILN_INLINE To bits(const From &from) {
    To to{};
    __builtin_memcpy((void *)&to, (const void *)&from,
                     sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}

/* Hides a value from the optimizer, which then cannot fuse or reorder the operations around it. */
template <class T> KILN_INLINE T opaque(T value) {
#if defined(__AMDGCN__)
    __asm__("" : "+v"(value));
#elif defined(__x86_64__)
    __asm__("" : "+x"(value));
#else
    __asm__("" : "+r"(value));
#endif
    return value;
}

template <class Float> KILN_INLINE bool is_nan(Float x) {
#if __FINITE_MATH_ONLY__
    /* The compiler now takes it that x == x, so only hidden bits can tell. */
    using word = word_of<sizeof(Float)>;
    constexpr word infinity = (word)(sizeof(Float) == 4 ? 0x7f800000 : 0x7ff0000000000000);
    return (word)(bits<word>(opaque(x)) << 1) > (word)(infinity << 1);
#else
    return x != x;
#endif
}

/* A GPU's minimum and maximum ignore a NaN, and put -0 below +0. */
template <class Float> KILN_INLINE Float extreme(Float a, Float b, bool greatest) {
    using word = word_of<sizeof(Float)>;
    if (is_nan(a) || is_nan(b))
        return is_nan(a) ? b : a;
    if (a == b)
        return bits<Float>(greatest ? bits<word>(a) & bits<word>(b)
                                    : bits<word>(a) | bits<word>(b));
    return (a > b) == greatest ? a : b;
}

KILN_INLINE float saturate(float x) {
    if (is_nan(x))
        return 0;
    return x > 1 ? 1 : x > 0 ? x : 0;
}

} // namespace kiln_portable
