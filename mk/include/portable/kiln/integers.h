/* Integer intrinsics that HIP lacks or defines differently. Those that only host lacks are in
 * kiln_host_intrinsics.h. */
#pragma once

#include "base.h"

// clang-format off
KILN_OVERRIDE int __hadd(int a, int b) { return (int)(((long long)a + b) >> 1); }
KILN_OVERRIDE int __rhadd(int a, int b) { return (int)(((long long)a + b + 1) >> 1); }
KILN_OVERRIDE unsigned __uhadd(unsigned a, unsigned b) { return (unsigned)(((uint64_t)a + b) >> 1); }
KILN_OVERRIDE unsigned __urhadd(unsigned a, unsigned b) { return (unsigned)(((uint64_t)a + b + 1) >> 1); }

KILN_FALLBACK unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return (unsigned)(((uint64_t)high << 32 | low) << (shift & 31) >> 32);
}
KILN_FALLBACK unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return shift < 32 ? __funnelshift_l(low, high, shift) : low;
}
KILN_FALLBACK unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return (unsigned)(((uint64_t)high << 32 | low) >> (shift & 31));
}
KILN_FALLBACK unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return shift < 32 ? __funnelshift_r(low, high, shift) : high;
}

/* Where the operands' signs differ, CUDA compares them as unsigned. */
#define KILN_MIN_MAX(Result, A, B)                                               \
    KILN_FALLBACK Result min(A a, B b) { return (Result)b < (Result)a ? b : a; } \
    KILN_FALLBACK Result max(A a, B b) { return (Result)b > (Result)a ? b : a; }
#define KILN_MIN_MAX_MIXED(Signed)                                  \
    KILN_MIN_MAX(Signed, Signed, Signed)                            \
    KILN_MIN_MAX(unsigned Signed, unsigned Signed, unsigned Signed) \
    KILN_MIN_MAX(unsigned Signed, unsigned Signed, Signed)          \
    KILN_MIN_MAX(unsigned Signed, Signed, unsigned Signed)
KILN_MIN_MAX_MIXED(int)
KILN_MIN_MAX_MIXED(long)
KILN_MIN_MAX_MIXED(long long)
#undef KILN_MIN_MAX_MIXED
#undef KILN_MIN_MAX

#define KILN_MIN_MAX(Result, A, B)                                                             \
    KILN_FALLBACK Result min(A a, B b) { return kiln_portable::extreme<Result>(a, b, false); } \
    KILN_FALLBACK Result max(A a, B b) { return kiln_portable::extreme<Result>(a, b, true); }
KILN_MIN_MAX(float, float, float)
KILN_MIN_MAX(double, double, double)
KILN_MIN_MAX(double, double, float)
KILN_MIN_MAX(double, float, double)
#undef KILN_MIN_MAX

#define KILN_NAMED_MIN_MAX(prefix, T)                               \
    KILN_FALLBACK T prefix##min(T a, T b) { return b < a ? b : a; } \
    KILN_FALLBACK T prefix##max(T a, T b) { return b > a ? b : a; }
KILN_NAMED_MIN_MAX(u, unsigned)
KILN_NAMED_MIN_MAX(ll, long long)
KILN_NAMED_MIN_MAX(ull, unsigned long long)
#undef KILN_NAMED_MIN_MAX
// clang-format on

/* The rest treat a word as two 16-bit or four 8-bit elements. */
namespace kiln_portable {

template <class Element> KILN_INLINE int element(unsigned word, int index) {
    return (Element)(word >> 8 * sizeof(Element) * index);
}

template <class Left, class Right>
KILN_INLINE unsigned dot(unsigned a, unsigned b, unsigned sum, int first_of_b) {
    for (int i = 0; i < (int)(4 / sizeof(Left)); i++)
        sum += (unsigned)(element<Left>(a, i) * element<Right>(b, first_of_b + i));
    return sum;
}

template <class Element> KILN_INLINE int clamped(int value) {
    int count = 1 << 8 * sizeof(Element), least = std::is_signed<Element>::value ? -count / 2 : 0;
    return value < least ? least : value >= least + count ? least + count - 1 : value;
}

template <class Element, class Operation>
KILN_INLINE unsigned each_element(unsigned a, unsigned b, Operation operation) {
    unsigned result = 0;
    for (int i = 0; i < (int)(4 / sizeof(Element)); i++)
        result |= (unsigned)(word_of<sizeof(Element)>)operation(element<Element>(a, i),
                                                                element<Element>(b, i))
                  << 8 * sizeof(Element) * i;
    return result;
}

} // namespace kiln_portable

// clang-format off
#define KILN_DOT(name, Sum, Left, Right, LeftVector, RightVector, first)            \
    KILN_FALLBACK Sum name(Sum a, Sum b, Sum sum) {                                 \
        return (Sum)kiln_portable::dot<Left, Right>(a, b, sum, first);              \
    }                                                                               \
    KILN_FALLBACK Sum name(LeftVector a, RightVector b, Sum sum) {                  \
        return name(kiln_portable::bits<Sum>(a), kiln_portable::bits<Sum>(b), sum); \
    }
KILN_DOT(__dp4a, int, int8_t, int8_t, char4, char4, 0)
KILN_DOT(__dp4a, unsigned, uint8_t, uint8_t, uchar4, uchar4, 0)
KILN_DOT(__dp2a_lo, int, int16_t, int8_t, short2, char4, 0)
KILN_DOT(__dp2a_lo, unsigned, uint16_t, uint8_t, ushort2, uchar4, 0)
KILN_DOT(__dp2a_hi, int, int16_t, int8_t, short2, char4, 2)
KILN_DOT(__dp2a_hi, unsigned, uint16_t, uint8_t, ushort2, uchar4, 2)
#undef KILN_DOT

/* `result` is an expression of the elements x and y. The element type is a template parameter so
 * that the body is compiled only where it is used. */
#define KILN_SIMD_OF(name, Type, result)                                                        \
    template <class Element = Type> KILN_INLINE unsigned name(unsigned a, unsigned b) {         \
        return kiln_portable::each_element<Element>(a, b, [](int x, int y) { return result; }); \
    }
#define KILN_SIMD(name, sign, result)                                                  \
    KILN_SIMD_OF(name##2, sign short, result) KILN_SIMD_OF(name##4, sign char, result)
#define KILN_SIMD_EACH_SIGN(name, result)                                   \
    KILN_SIMD(name##s, signed, result) KILN_SIMD(name##u, unsigned, result)
#define KILN_SIMD_ORDER(name, symbol)                \
    KILN_SIMD_EACH_SIGN(__vcmp##name, -(x symbol y)) \
    KILN_SIMD_EACH_SIGN(__vset##name, +(x symbol y))
KILN_SIMD(__vadd, unsigned, x + y)
KILN_SIMD(__vsub, unsigned, x - y)
KILN_SIMD(__vaddss, signed, kiln_portable::clamped<Element>(x + y))
KILN_SIMD(__vsubss, signed, kiln_portable::clamped<Element>(x - y))
KILN_SIMD(__vaddus, unsigned, kiln_portable::clamped<Element>(x + y))
KILN_SIMD(__vsubus, unsigned, kiln_portable::clamped<Element>(x - y))
KILN_SIMD(__vhaddu, unsigned, (x + y) >> 1)
KILN_SIMD_EACH_SIGN(__vavg, (x + y + (x + y >= 0)) >> 1)
KILN_SIMD_EACH_SIGN(__vabsdiff, x > y ? x - y : y - x)
KILN_SIMD_EACH_SIGN(__vmax, x > y ? x : y)
KILN_SIMD_EACH_SIGN(__vmin, x < y ? x : y)
KILN_SIMD(__vcmpeq, unsigned, -(x == y))
KILN_SIMD(__vcmpne, unsigned, -(x != y))
KILN_SIMD(__vseteq, unsigned, +(x == y))
KILN_SIMD(__vsetne, unsigned, +(x != y))
KILN_SIMD_ORDER(ge, >=)
KILN_SIMD_ORDER(gt, >)
KILN_SIMD_ORDER(le, <=)
KILN_SIMD_ORDER(lt, <)

#define KILN_SIMD_DERIVED(count, Signed, Unsigned, ones)                                        \
    template <class T = Signed> KILN_INLINE unsigned __vabs##count(unsigned a) {                \
        return __vabsdiffs##count<T>(a, 0);                                                     \
    }                                                                                           \
    template <class T = Signed> KILN_INLINE unsigned __vneg##count(unsigned a) {                \
        return __vsub##count<T>(0, a);                                                          \
    }                                                                                           \
    template <class T = Signed> KILN_INLINE unsigned __vnegss##count(unsigned a) {              \
        return __vsubss##count<T>(0, a);                                                        \
    }                                                                                           \
    template <class T = Signed> KILN_INLINE unsigned __vabsss##count(unsigned a) {              \
        return __vmaxs##count<T>(a, __vnegss##count<T>(a));                                     \
    }                                                                                           \
    template <class T = Signed> KILN_INLINE unsigned __vsads##count(unsigned a, unsigned b) {   \
        return kiln_portable::dot<Unsigned, Unsigned>(__vabsdiffs##count<T>(a, b), ones, 0, 0); \
    }                                                                                           \
    template <class T = Unsigned> KILN_INLINE unsigned __vsadu##count(unsigned a, unsigned b) { \
        return kiln_portable::dot<T, T>(__vabsdiffu##count<T>(a, b), ones, 0, 0);               \
    }
KILN_SIMD_DERIVED(2, int16_t, uint16_t, 0x00010001)
KILN_SIMD_DERIVED(4, int8_t, uint8_t, 0x01010101)
// clang-format on

#undef KILN_SIMD_OF
#undef KILN_SIMD
#undef KILN_SIMD_EACH_SIGN
#undef KILN_SIMD_ORDER
#undef KILN_SIMD_DERIVED
