/* CUDA's names for HIP's bfloat16. */
#pragma once

#pragma push_macro("warpSize")
#undef warpSize
#if __has_include(<hip/hip_bf16.h>)
#include <hip/hip_bf16.h>
typedef __hip_bfloat16 __nv_bfloat16;
#else
#include <hip/hip_bfloat16.h>
typedef hip_bfloat16 __nv_bfloat16;
__host__ __device__ inline __nv_bfloat16 __float2bfloat16(float value) {
    return __nv_bfloat16(value);
}
__host__ __device__ inline float __bfloat162float(__nv_bfloat16 value) {
    return value;
}
#endif
#pragma pop_macro("warpSize")
typedef __nv_bfloat16 nv_bfloat16;
