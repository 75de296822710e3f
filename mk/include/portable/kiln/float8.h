/* CUDA's 8-bit floats, E4M3 and E5M2, where the toolkit's header cannot serve. */
#pragma once

#include <cuda_bf16.h>

typedef unsigned char __nv_fp8_storage_t;
typedef unsigned short __nv_fp8x2_storage_t;
typedef unsigned int __nv_fp8x4_storage_t;
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };

/* E4M3 has no infinity: its top exponent holds numbers, all but the NaN 0x7f. */
KILN_INLINE __nv_fp8_storage_t __nv_cvt_double_to_fp8(double value, __nv_saturation_t saturation,
                                                      __nv_fp8_interpretation_t kind) {
    using namespace kiln_portable;
    if (is_nan(value))
        return kind == __NV_E4M3 ? 0x7f : 0x7e;
    unpacked number = unpack(value);
    uint64_t largest = kind == __NV_E4M3 ? 0x7e : 0x7b;
    uint64_t magnitude =
        round_magnitude(kind == __NV_E4M3 ? format{4, 3} : format{5, 2}, rounding::rn, number);
    if (magnitude > largest)
        magnitude = saturation == __NV_SATFINITE ? largest : largest + 1;
    return (__nv_fp8_storage_t)(number.negative ? magnitude | 0x80 : magnitude);
}

KILN_INLINE __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t value,
                                               __nv_fp8_interpretation_t kind) {
    using namespace kiln_portable;
    uint16_t sign = (uint16_t)((value & 0x80) << 8), rest = value & 0x7f;
    if (rest > (kind == __NV_E4M3 ? 0x7e : 0x7c))
        return bits<__half_raw>((uint16_t)0x7fff);
    if (kind == __NV_E5M2)
        return bits<__half_raw>((uint16_t)(value << 8));
    /* The product corrects the exponent's bias. */
    return bits<__half_raw>(
        half_bits::narrow(half_bits::widen((uint16_t)(sign | rest << 7)) * 256));
}

KILN_INLINE __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t pair,
                                                   __nv_fp8_interpretation_t kind) {
    __half_raw halves[] = {__nv_cvt_fp8_to_halfraw((__nv_fp8_storage_t)pair, kind),
                           __nv_cvt_fp8_to_halfraw((__nv_fp8_storage_t)(pair >> 8), kind)};
    return kiln_portable::bits<__half2_raw>(halves);
}

// clang-format off
#define KILN_TO_FP8(name, One, value)                                                              \
    KILN_INLINE __nv_fp8_storage_t __nv_cvt_##name##_to_fp8(One a, __nv_saturation_t saturation,   \
                                                            __nv_fp8_interpretation_t kind) {      \
        return kiln_portable::is_nan(value) ? 0x7f : __nv_cvt_double_to_fp8(value, saturation, kind); \
    }
#define KILN_TO_FP8X2(name, One, Two)                                                              \
    KILN_INLINE __nv_fp8x2_storage_t __nv_cvt_##name##2_to_fp8x2(Two a, __nv_saturation_t saturation, \
                                                                 __nv_fp8_interpretation_t kind) { \
        struct both { One low, high; } pair = kiln_portable::bits<both>(a);                        \
        return (__nv_fp8x2_storage_t)(__nv_cvt_##name##_to_fp8(pair.low, saturation, kind) |       \
                                      __nv_cvt_##name##_to_fp8(pair.high, saturation, kind) << 8); \
    }
KILN_TO_FP8(float, float, a)
KILN_TO_FP8(halfraw, __half_raw, kiln_portable::half_bits::widen(a.x))
KILN_TO_FP8(bfloat16raw, __nv_bfloat16_raw, kiln_portable::bfloat16_bits::widen(a.x))
KILN_TO_FP8X2(double, double, double2)
KILN_TO_FP8X2(float, float, float2)
KILN_TO_FP8X2(halfraw, __half_raw, __half2_raw)
KILN_TO_FP8X2(bfloat16raw, __nv_bfloat16_raw, __nv_bfloat162_raw)

/* The constructors saturate, as CUDA's do. */
#define KILN_FP8(name, kind)                                                                       \
    struct __nv_fp8_##name {                                                                       \
        __nv_fp8_storage_t __x;                                                                    \
        __nv_fp8_##name() = default;                                                               \
        template <class Value, class = kiln_portable::if_number<Value>>                            \
        KILN_INLINE explicit __nv_fp8_##name(Value a) : __x(__nv_cvt_double_to_fp8((double)a, __NV_SATFINITE, kind)) {} \
        KILN_INLINE explicit __nv_fp8_##name(float a) : __x(__nv_cvt_float_to_fp8(a, __NV_SATFINITE, kind)) {} \
        KILN_INLINE explicit __nv_fp8_##name(__half a) : __nv_fp8_##name(__half2float(a)) {}       \
        KILN_INLINE explicit __nv_fp8_##name(__nv_bfloat16 a) : __nv_fp8_##name(__bfloat162float(a)) {} \
        KILN_INLINE explicit operator __half() const { return __half(__nv_cvt_fp8_to_halfraw(__x, kind)); } \
        KILN_INLINE explicit operator float() const { return __half2float(operator __half()); }    \
        KILN_INLINE explicit operator double() const { return operator float(); }                  \
        KILN_INLINE explicit operator __nv_bfloat16() const { return __float2bfloat16(operator float()); } \
        KILN_INLINE explicit operator bool() const { return (__x & 0x7f) != 0; }                   \
        template <class Value, class = kiln_portable::if_integer<Value>> KILN_INLINE explicit operator Value() const { \
            return kiln_portable::to_integer<Value>(kiln_portable::rounding::rz, operator float()); \
        }                                                                                          \
    };                                                                                             \
    struct __nv_fp8x2_##name {                                                                     \
        __nv_fp8x2_storage_t __x;                                                                  \
        __nv_fp8x2_##name() = default;                                                             \
        KILN_INLINE explicit __nv_fp8x2_##name(double2 a) : __x(__nv_cvt_double2_to_fp8x2(a, __NV_SATFINITE, kind)) {} \
        KILN_INLINE explicit __nv_fp8x2_##name(float2 a) : __x(__nv_cvt_float2_to_fp8x2(a, __NV_SATFINITE, kind)) {} \
        KILN_INLINE explicit __nv_fp8x2_##name(__half2 a) : __nv_fp8x2_##name(__half22float2(a)) {} \
        KILN_INLINE explicit __nv_fp8x2_##name(__nv_bfloat162 a) : __nv_fp8x2_##name(__bfloat1622float2(a)) {} \
        KILN_INLINE explicit operator __half2() const { return __half2(__nv_cvt_fp8x2_to_halfraw2(__x, kind)); } \
        KILN_INLINE explicit operator float2() const { return __half22float2(operator __half2()); } \
    };                                                                                             \
    struct __nv_fp8x4_##name {                                                                     \
        __nv_fp8x4_storage_t __x;                                                                  \
        __nv_fp8x4_##name() = default;                                                             \
        KILN_INLINE explicit __nv_fp8x4_##name(double4 a) : __x(join(make_double2(a.x, a.y), make_double2(a.z, a.w))) {} \
        KILN_INLINE explicit __nv_fp8x4_##name(float4 a) : __x(join(make_float2(a.x, a.y), make_float2(a.z, a.w))) {} \
        KILN_INLINE explicit __nv_fp8x4_##name(__half2 low, __half2 high) : __x(join(low, high)) {} \
        KILN_INLINE explicit __nv_fp8x4_##name(__nv_bfloat162 low, __nv_bfloat162 high) : __x(join(low, high)) {} \
        KILN_INLINE explicit operator float4() const {                                             \
            float2 low = kiln_portable::bits<__nv_fp8x2_##name>(__x).operator float2();            \
            float2 high = kiln_portable::bits<__nv_fp8x2_##name>(__x >> 16).operator float2();     \
            return make_float4(low.x, low.y, high.x, high.y);                                      \
        }                                                                                          \
                                                                                                   \
      private:                                                                                     \
        template <class Pair> static KILN_INLINE unsigned join(Pair low, Pair high) {              \
            return __nv_fp8x2_##name(low).__x | (unsigned)__nv_fp8x2_##name(high).__x << 16;       \
        }                                                                                          \
    };
KILN_FP8(e4m3, __NV_E4M3)
KILN_FP8(e5m2, __NV_E5M2)
// clang-format on

#undef KILN_TO_FP8
#undef KILN_TO_FP8X2
#undef KILN_FP8
