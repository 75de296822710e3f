/* The integer and bit intrinsics that HIP has on AMD, and that only host lacks. */
#pragma once
#pragma GCC system_header

#include "kiln/base.h"

// clang-format off
inline int __float_as_int(float x) { return kiln_portable::bits<int>(x); }
inline unsigned __float_as_uint(float x) { return kiln_portable::bits<unsigned>(x); }
inline float __int_as_float(int x) { return kiln_portable::bits<float>(x); }
inline float __uint_as_float(unsigned x) { return kiln_portable::bits<float>(x); }
inline long long __double_as_longlong(double x) { return kiln_portable::bits<long long>(x); }
inline double __longlong_as_double(long long x) { return kiln_portable::bits<double>(x); }
inline int __double2hiint(double x) { return (int)(__double_as_longlong(x) >> 32); }
inline int __double2loint(double x) { return (int)__double_as_longlong(x); }
inline double __hiloint2double(int high, int low) { return kiln_portable::bits<double>((uint64_t)high << 32 | (unsigned)low); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x ? __builtin_clz((unsigned)x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll((unsigned long long)x) : 64; }
inline int __mulhi(int a, int b) { return (int)((long long)a * b >> 32); }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned)((uint64_t)a * b >> 32); }
inline long long __mul64hi(long long a, long long b) { return (long long)((__int128_t)a * b >> 64); }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (uint64_t)((__uint128_t)a * b >> 64); }
inline int __mul24(int a, int b) { return (int)((long long)((int)((unsigned)a << 8) >> 8) * ((int)((unsigned)b << 8) >> 8)); }
inline unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
inline unsigned __sad(int a, int b, unsigned sum) { return sum + (a > b ? (unsigned)a - b : (unsigned)b - a); }
inline unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + (a > b ? a - b : b - a); }
// clang-format on

inline unsigned __brev(unsigned x) {
    x = (x >> 1 & 0x55555555) | (x & 0x55555555) << 1;
    x = (x >> 2 & 0x33333333) | (x & 0x33333333) << 2;
    return __builtin_bswap32((x >> 4 & 0x0f0f0f0f) | (x & 0x0f0f0f0f) << 4);
}

inline unsigned long long __brevll(unsigned long long x) {
    return (unsigned long long)__brev((unsigned)x) << 32 | __brev((unsigned)(x >> 32));
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    uint64_t bytes = (uint64_t)high << 32 | low;
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= (unsigned)(bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}
