/* CUDA's arithmetic intrinsics. The fast approximations are exact here. */
#pragma once

namespace kiln_host {
template <class To, class From> inline To bits(From from) {
    To to{};
    memcpy((void *)&to, &from, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
    return to;
}

/* A conversion to an integer saturates on a GPU, and gives 0 for NaN. */
template <class To> inline To saturate(double value, To least, To most) {
    return value != value ? 0 : value <= least ? least : value >= most ? most : (To)value;
}
} // namespace kiln_host

#define KILN_MIN_MAX(Result, A, B)                      \
    inline Result min(A a, B b) {                       \
        return (Result)b < (Result)a || a != a ? b : a; \
    }                                                   \
    inline Result max(A a, B b) {                       \
        return (Result)b > (Result)a || a != a ? b : a; \
    }
#define KILN_MIN_MAX_MIXED(Wide, Narrow) \
    KILN_MIN_MAX(Narrow, Narrow, Narrow) \
    KILN_MIN_MAX(Wide, Wide, Wide)       \
    KILN_MIN_MAX(Wide, Wide, Narrow)     \
    KILN_MIN_MAX(Wide, Narrow, Wide)
KILN_MIN_MAX_MIXED(unsigned, int)
KILN_MIN_MAX_MIXED(unsigned long, long)
KILN_MIN_MAX_MIXED(unsigned long long, long long)
KILN_MIN_MAX_MIXED(double, float)
#undef KILN_MIN_MAX_MIXED
#undef KILN_MIN_MAX

/* glibc declares these names for itself, and does not export them. */
#define __expf(x) expf(x)
#define __exp10f(x) exp10f(x)
#define __logf(x) logf(x)
#define __log2f(x) log2f(x)
#define __log10f(x) log10f(x)
#define __sinf(x) sinf(x)
#define __cosf(x) cosf(x)
#define __tanf(x) tanf(x)
#define __sincosf(x, s, c) sincosf(x, s, c)
#define __powf(x, y) powf(x, y)
#define rsqrtf(x) (1.0f / sqrtf(x))
#define rsqrt(x) (1 / sqrt(x))

// clang-format off
inline float __fdividef(float a, float b) { return a / b; }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __fsqrt_rn(float x) { return sqrtf(x); }
inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline float __saturatef(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }

inline int __float_as_int(float x) { return kiln_host::bits<int>(x); }
inline unsigned __float_as_uint(float x) { return kiln_host::bits<unsigned>(x); }
inline float __int_as_float(int x) { return kiln_host::bits<float>(x); }
inline float __uint_as_float(unsigned x) { return kiln_host::bits<float>(x); }
inline long long __double_as_longlong(double x) { return kiln_host::bits<long long>(x); }
inline double __longlong_as_double(long long x) { return kiln_host::bits<double>(x); }
inline float __int2float_rn(int x) { return (float)x; }
inline float __uint2float_rn(unsigned x) { return (float)x; }
inline int __float2int_rn(float x) { return kiln_host::saturate(rintf(x), INT_MIN, INT_MAX); }
inline int __float2int_rz(float x) { return kiln_host::saturate(x, INT_MIN, INT_MAX); }
inline int __float2int_rd(float x) { return kiln_host::saturate(floorf(x), INT_MIN, INT_MAX); }
inline int __float2int_ru(float x) { return kiln_host::saturate(ceilf(x), INT_MIN, INT_MAX); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x ? __builtin_clz((unsigned)x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll((unsigned long long)x) : 64; }
inline int __mulhi(int a, int b) { return (int)((long long)a * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned)((uint64_t)a * b >> 32); }
inline uint64_t __umul64hi(uint64_t a, uint64_t b) { return (uint64_t)((__uint128_t)a * b >> 64); }
template <class T> inline T __ldg(const T *address) { return *address; }
// clang-format on

inline unsigned __brev(unsigned x) {
    unsigned reversed = 0;
    for (int bit = 0; bit < 32; bit++)
        reversed |= (x >> bit & 1) << (31 - bit);
    return reversed;
}
