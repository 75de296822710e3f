/* The functions of a 16-bit float and of a pair. A vendor's header keeps those that it has, except
 * where HIP ignores a rounding mode or compares NaN otherwise. See float16.h. */

// clang-format off
#define KILN_FLOAT(value) KILN_BITS::widen(kiln_portable::bits<uint16_t>(value))
#define KILN_FROM_BITS(word) kiln_portable::bits<KILN_ONE>((uint16_t)(word))
#define KILN_FROM_FLOAT(value) KILN_FROM_BITS(KILN_BITS::narrow(value))
#define KILN_LOW(pair) KILN_FROM_BITS(kiln_portable::bits<uint32_t>(pair))
#define KILN_HIGH(pair) KILN_FROM_BITS(kiln_portable::bits<uint32_t>(pair) >> 16)
#define KILN_PAIR(low, high)                                                           \
    kiln_portable::bits<KILN_TWO>(kiln_portable::bits<uint16_t>(low) |                 \
                                  (uint32_t)kiln_portable::bits<uint16_t>(high) << 16)

/* Conversions. */
KILN_FALLBACK float KILN_NAMED(__, 2float)(KILN_ONE a) { return KILN_FLOAT(a); }
KILN_FALLBACK KILN_ONE KILN_NAMED(__float2, )(float a) { return KILN_FROM_FLOAT(a); }
KILN_FALLBACK KILN_ONE KILN_NAMED(__float2, _rn)(float a) { return KILN_FROM_FLOAT(a); }
KILN_OVERRIDE KILN_ONE KILN_NAMED(__double2, )(double a) { return KILN_FROM_BITS(kiln_portable::nearest<KILN_BITS>(a)); }
KILN_FALLBACK short KILN_NAMED(__, _as_short)(KILN_ONE a) { return kiln_portable::bits<short>(a); }
KILN_FALLBACK unsigned short KILN_NAMED(__, _as_ushort)(KILN_ONE a) { return kiln_portable::bits<uint16_t>(a); }
KILN_FALLBACK KILN_ONE KILN_NAMED(__short_as_, )(short a) { return KILN_FROM_BITS(a); }
KILN_FALLBACK KILN_ONE KILN_NAMED(__ushort_as_, )(unsigned short a) { return KILN_FROM_BITS(a); }

#define KILN_FROM(mode, From, name, function)                                                      \
    KILN_OVERRIDE KILN_ONE KILN_NAMED(__##name##2, _##mode)(From a) {                              \
        return KILN_FROM_BITS(kiln_portable::function(KILN_BITS::layout(), kiln_portable::rounding::mode, a)); \
    }
#define KILN_TO(mode, Integer, name)                                                             \
    KILN_OVERRIDE Integer KILN_NAMED(__, 2##name##_##mode)(KILN_ONE a) {                         \
        return kiln_portable::to_integer<Integer>(kiln_portable::rounding::mode, KILN_FLOAT(a)); \
    }
#define KILN_CONVERSIONS(Integer, name)                             \
    KILN_EACH_ROUNDING(KILN_FROM, Integer, name, soft_from_integer) \
    KILN_EACH_ROUNDING(KILN_TO, Integer, name)
KILN_EACH_DIRECTION(KILN_FROM, float, float, soft_narrow)
KILN_CONVERSIONS(short, short)
KILN_CONVERSIONS(unsigned short, ushort)
KILN_CONVERSIONS(int, int)
KILN_CONVERSIONS(unsigned, uint)
KILN_CONVERSIONS(long long, ll)
KILN_CONVERSIONS(unsigned long long, ull)
KILN_TO(rz, signed char, char)
KILN_TO(rz, unsigned char, uchar)

/* Making pairs, and taking them apart. */
KILN_FALLBACK KILN_TWO KILN_NAMED(make_, 2)(KILN_ONE a, KILN_ONE b) { return KILN_PAIR(a, b); }
KILN_FALLBACK KILN_TWO KILN_NAMED(__halves2, 2)(KILN_ONE a, KILN_ONE b) { return KILN_PAIR(a, b); }
KILN_FALLBACK KILN_TWO KILN_PASTE(KILN_NAMED(__, 2), KILN_FORMAT, 2)(KILN_ONE a) { return KILN_PAIR(a, a); }
KILN_FALLBACK KILN_TWO KILN_NAMED(__floats2, 2_rn)(float a, float b) { return KILN_PAIR(KILN_FROM_FLOAT(a), KILN_FROM_FLOAT(b)); }
KILN_FALLBACK KILN_TWO KILN_NAMED(__float2, 2_rn)(float a) { return KILN_NAMED(__floats2, 2_rn)(a, a); }
KILN_FALLBACK KILN_TWO KILN_NAMED(__float22, 2_rn)(float2 a) { return KILN_NAMED(__floats2, 2_rn)(a.x, a.y); }
KILN_FALLBACK KILN_ONE KILN_NAMED(__low2, )(KILN_TWO a) { return KILN_LOW(a); }
KILN_FALLBACK KILN_ONE KILN_NAMED(__high2, )(KILN_TWO a) { return KILN_HIGH(a); }
KILN_FALLBACK KILN_TWO KILN_NAMED(__low2, 2)(KILN_TWO a) { return KILN_PAIR(KILN_LOW(a), KILN_LOW(a)); }
KILN_FALLBACK KILN_TWO KILN_NAMED(__high2, 2)(KILN_TWO a) { return KILN_PAIR(KILN_HIGH(a), KILN_HIGH(a)); }
KILN_FALLBACK KILN_TWO KILN_NAMED(__lows2, 2)(KILN_TWO a, KILN_TWO b) { return KILN_PAIR(KILN_LOW(a), KILN_LOW(b)); }
KILN_FALLBACK KILN_TWO KILN_NAMED(__highs2, 2)(KILN_TWO a, KILN_TWO b) { return KILN_PAIR(KILN_HIGH(a), KILN_HIGH(b)); }
KILN_FALLBACK KILN_TWO __lowhigh2highlow(KILN_TWO a) { return KILN_PAIR(KILN_HIGH(a), KILN_LOW(a)); }
KILN_FALLBACK float __low2float(KILN_TWO a) { return KILN_FLOAT(KILN_LOW(a)); }
KILN_FALLBACK float __high2float(KILN_TWO a) { return KILN_FLOAT(KILN_HIGH(a)); }
KILN_FALLBACK float2 KILN_NAMED(__, 22float2)(KILN_TWO a) { return make_float2(__low2float(a), __high2float(a)); }

/* Each of these defines a function of one value, and the same for both values of a pair. */
#define KILN_UNARY(one, two, result)                                                               \
    KILN_FALLBACK KILN_ONE one(KILN_ONE a) { return result; }                                      \
    KILN_FALLBACK KILN_TWO two(KILN_TWO a) { return KILN_PAIR(one(KILN_LOW(a)), one(KILN_HIGH(a))); }
#define KILN_BINARY(one, two, result)                                                     \
    KILN_FALLBACK KILN_ONE one(KILN_ONE a, KILN_ONE b) {                                  \
        float x = KILN_FLOAT(a), y = KILN_FLOAT(b);                                       \
        return result;                                                                    \
    }                                                                                     \
    KILN_FALLBACK KILN_TWO two(KILN_TWO a, KILN_TWO b) {                                  \
        return KILN_PAIR(one(KILN_LOW(a), KILN_LOW(b)), one(KILN_HIGH(a), KILN_HIGH(b))); \
    }
#define KILN_FUSED(one, two, result)                                                               \
    KILN_FALLBACK KILN_ONE one(KILN_ONE a, KILN_ONE b, KILN_ONE c) {                               \
        KILN_ONE sum = KILN_FROM_BITS(KILN_BITS::fused(KILN_FLOAT(a), KILN_FLOAT(b), KILN_FLOAT(c))); \
        return result;                                                                             \
    }                                                                                              \
    KILN_FALLBACK KILN_TWO two(KILN_TWO a, KILN_TWO b, KILN_TWO c) {                               \
        return KILN_PAIR(one(KILN_LOW(a), KILN_LOW(b), KILN_LOW(c)),                               \
                         one(KILN_HIGH(a), KILN_HIGH(b), KILN_HIGH(c)));                           \
    }

#define KILN_ARITHMETIC(name, symbol)                                                              \
    KILN_BINARY(__h##name, __h##name##2, KILN_FROM_FLOAT(x symbol y))                              \
    KILN_BINARY(__h##name##_rn, __h##name##2_rn, KILN_FROM_FLOAT(kiln_portable::opaque(x symbol y))) \
    KILN_BINARY(__h##name##_sat, __h##name##2_sat, KILN_FROM_FLOAT(kiln_portable::saturate(x symbol y)))
KILN_ARITHMETIC(add, +)
KILN_ARITHMETIC(sub, -)
KILN_ARITHMETIC(mul, *)
KILN_BINARY(__hdiv, __h2div, KILN_FROM_FLOAT(x / y))
KILN_UNARY(__hneg, __hneg2, KILN_FROM_BITS(kiln_portable::bits<uint16_t>(a) ^ 0x8000))
KILN_UNARY(__habs, __habs2, KILN_FROM_BITS(kiln_portable::bits<uint16_t>(a) & 0x7fff))

#define KILN_EXTREME(name, greatest)                                                               \
    KILN_BINARY(name, name##2, KILN_FROM_FLOAT(kiln_portable::extreme(x, y, greatest)))            \
    KILN_BINARY(name##_nan, name##2_nan,                                                           \
                kiln_portable::is_nan(x) || kiln_portable::is_nan(y) ? KILN_FROM_BITS(0x7fff) : name(a, b))
KILN_EXTREME(__hmax, true)
KILN_EXTREME(__hmin, false)

KILN_FUSED(__hfma, __hfma2, sum)
KILN_FUSED(__hfma_sat, __hfma2_sat, KILN_FROM_FLOAT(kiln_portable::saturate(KILN_FLOAT(sum))))
KILN_FUSED(__hfma_relu, __hfma2_relu, __hmax_nan(sum, KILN_FROM_BITS(0)))
KILN_FALLBACK KILN_TWO __hcmadd(KILN_TWO a, KILN_TWO b, KILN_TWO c) {
    KILN_ONE real = __hfma(KILN_LOW(a), KILN_LOW(b), KILN_LOW(c));
    KILN_ONE imaginary = __hfma(KILN_LOW(a), KILN_HIGH(b), KILN_HIGH(c));
    return KILN_PAIR(__hfma(__hneg(KILN_HIGH(a)), KILN_HIGH(b), real),
                     __hfma(KILN_HIGH(a), KILN_LOW(b), imaginary));
}

#define KILN_MATH(name, function) KILN_UNARY(h##name, h2##name, KILN_FROM_FLOAT(function(KILN_FLOAT(a))))
KILN_MATH(ceil, ::ceilf) KILN_MATH(floor, ::floorf) KILN_MATH(rint, ::rintf) KILN_MATH(trunc, ::truncf)
KILN_MATH(exp, ::expf) KILN_MATH(exp2, ::exp2f) KILN_MATH(exp10, ::exp10f)
KILN_MATH(log, ::logf) KILN_MATH(log2, ::log2f) KILN_MATH(log10, ::log10f)
KILN_MATH(sin, ::sinf) KILN_MATH(cos, ::cosf) KILN_MATH(tanh, ::tanhf) KILN_MATH(tanh_approx, ::tanhf)
KILN_MATH(sqrt, ::sqrtf) KILN_MATH(rsqrt, 1 / ::sqrtf) KILN_MATH(rcp, 1 /)

/* Comparisons. One with `u` in its name also holds where an operand is NaN. */
#define KILN_COMPARISON(name, result)                                                        \
    KILN_OVERRIDE bool __h##name(KILN_ONE a, KILN_ONE b) {                                   \
        float x = KILN_FLOAT(a), y = KILN_FLOAT(b);                                          \
        return result;                                                                       \
    }                                                                                        \
    KILN_OVERRIDE bool __hb##name##2(KILN_TWO a, KILN_TWO b) {                               \
        return __h##name(KILN_LOW(a), KILN_LOW(b)) && __h##name(KILN_HIGH(a), KILN_HIGH(b)); \
    }                                                                                        \
    KILN_OVERRIDE KILN_TWO __h##name##2(KILN_TWO a, KILN_TWO b) {                            \
        return KILN_PAIR(KILN_FROM_FLOAT(__h##name(KILN_LOW(a), KILN_LOW(b))),               \
                         KILN_FROM_FLOAT(__h##name(KILN_HIGH(a), KILN_HIGH(b))));            \
    }                                                                                        \
    KILN_FALLBACK unsigned __h##name##2_mask(KILN_TWO a, KILN_TWO b) {                       \
        return (__h##name(KILN_LOW(a), KILN_LOW(b)) ? 0xffffU : 0) |                         \
               (__h##name(KILN_HIGH(a), KILN_HIGH(b)) ? 0xffff0000U : 0);                    \
    }
KILN_COMPARISON(eq, x == y) KILN_COMPARISON(equ, !(x < y || x > y))
KILN_COMPARISON(ne, x < y || x > y) KILN_COMPARISON(neu, x != y)
KILN_COMPARISON(lt, x < y) KILN_COMPARISON(ltu, !(x >= y))
KILN_COMPARISON(le, x <= y) KILN_COMPARISON(leu, !(x > y))
KILN_COMPARISON(gt, x > y) KILN_COMPARISON(gtu, !(x <= y))
KILN_COMPARISON(ge, x >= y) KILN_COMPARISON(geu, !(x < y))

KILN_FALLBACK bool __hisnan(KILN_ONE a) { return kiln_portable::is_nan(KILN_FLOAT(a)); }
KILN_OVERRIDE KILN_TWO __hisnan2(KILN_TWO a) {
    return KILN_PAIR(KILN_FROM_FLOAT(__hisnan(KILN_LOW(a))), KILN_FROM_FLOAT(__hisnan(KILN_HIGH(a))));
}
KILN_OVERRIDE int __hisinf(KILN_ONE a) {
    uint32_t word = kiln_portable::bits<uint32_t>(KILN_FLOAT(a));
    return word == 0x7f800000 ? 1 : word == 0xff800000 ? -1 : 0;
}

#ifndef KILN_NO_OPERATORS
#define KILN_OPERATOR(T, symbol, function)                                               \
    KILN_FALLBACK T operator symbol(const T &a, const T &b) { return function(a, b); }   \
    KILN_FALLBACK T &operator symbol##=(T &a, const T &b) { return a = function(a, b); }
#define KILN_RELATION(T, symbol, function)                                                \
    KILN_FALLBACK bool operator symbol(const T &a, const T &b) { return function(a, b); }
#define KILN_STEP(T, symbol, function, unit)                                                     \
    KILN_FALLBACK T &operator symbol(T &a) { return a = function(a, unit); }                     \
    KILN_FALLBACK T operator symbol(T &a, int) { T old = a; a = function(a, unit); return old; }
#define KILN_OPERATORS(T, two, divide, compare, unit)                              \
    KILN_OPERATOR(T, +, __hadd##two) KILN_OPERATOR(T, -, __hsub##two)              \
    KILN_OPERATOR(T, *, __hmul##two) KILN_OPERATOR(T, /, divide)                   \
    KILN_RELATION(T, ==, compare##eq##two) KILN_RELATION(T, !=, compare##neu##two) \
    KILN_RELATION(T, <, compare##lt##two) KILN_RELATION(T, <=, compare##le##two)   \
    KILN_RELATION(T, >, compare##gt##two) KILN_RELATION(T, >=, compare##ge##two)   \
    KILN_STEP(T, ++, __hadd##two, unit) KILN_STEP(T, --, __hsub##two, unit)        \
    KILN_FALLBACK T operator+(const T &a) { return a; }                            \
    KILN_FALLBACK T operator-(const T &a) { return __hneg##two(a); }
KILN_OPERATORS(KILN_ONE, , __hdiv, __h, KILN_FROM_FLOAT(1))
KILN_OPERATORS(KILN_TWO, 2, __h2div, __hb, KILN_NAMED(__float2, 2_rn)(1.0f))
#endif
// clang-format on

#undef KILN_FLOAT
#undef KILN_FROM_BITS
#undef KILN_FROM_FLOAT
#undef KILN_LOW
#undef KILN_HIGH
#undef KILN_PAIR
#undef KILN_FROM
#undef KILN_TO
#undef KILN_CONVERSIONS
#undef KILN_UNARY
#undef KILN_BINARY
#undef KILN_FUSED
#undef KILN_ARITHMETIC
#undef KILN_EXTREME
#undef KILN_MATH
#undef KILN_COMPARISON
#undef KILN_OPERATOR
#undef KILN_RELATION
#undef KILN_STEP
#undef KILN_OPERATORS
#undef KILN_NO_OPERATORS
#undef KILN_FORMAT
#undef KILN_ONE
#undef KILN_TWO
