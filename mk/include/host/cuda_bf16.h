#pragma once

#include "kiln_host_float16.h"

namespace kiln_host {
inline unsigned short to_bfloat16(float value) {
    unsigned word = bits<unsigned>(value);
    return (unsigned short)(value != value ? 0x7fff : (word + 0x7fff + (word >> 16 & 1)) >> 16);
}

inline float from_bfloat16(unsigned short value) {
    return bits<float>((unsigned)value << 16);
}
} // namespace kiln_host

KILN_FLOAT16(__nv_bfloat16, kiln_host::to_bfloat16, kiln_host::from_bfloat16)
typedef __nv_bfloat16 nv_bfloat16;

// clang-format off
inline __nv_bfloat16 __float2bfloat16(float value) { return value; }
inline __nv_bfloat16 __float2bfloat16_rn(float value) { return value; }
inline float __bfloat162float(__nv_bfloat16 value) { return value; }
// clang-format on
