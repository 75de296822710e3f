/* HIP's __half and __half2, or else kiln's own. Before ROCm 6, the x and y of HIP's __half2 are
 * integers, so CUDA code that reads them would be wrong. */
#pragma once
#pragma GCC system_header

#include "kiln/base.h"

#if HIP_VERSION_MAJOR >= 6 || !defined(KILN_CUDA_WARPS) || \
    defined(HIP_INCLUDE_HIP_AMD_DETAIL_HIP_FP16_H)
#include "kiln_hip_begin.h"
#include <hip/hip_fp16.h>
#include "kiln_hip_end.h"

/* CUDA's raw pair holds two integers, and HIP's two __half_raw. */
struct alignas(4) kiln_half2_raw {
    unsigned short x, y;

    kiln_half2_raw() = default;
    KILN_INLINE kiln_half2_raw(unsigned short low, unsigned short high) : x(low), y(high) {}
    KILN_INLINE kiln_half2_raw(__half2 pair) { __builtin_memcpy(this, &pair, sizeof pair); }
    KILN_INLINE operator __half2() const { return kiln_portable::bits<__half2>(*this); }
};
#define __half2_raw kiln_half2_raw
#else
#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_FP16_H
#define KILN_OWN_TYPES
#endif

#include "kiln/half.h"
