/* kiln's own bfloat16 types, since HIP's lack some of CUDA's conversions. A source that is written
 * for HIP gets HIP's, where they have raw forms. */
#pragma once
#pragma GCC system_header

#include <cuda_fp16.h>

#if HIP_VERSION_MAJOR * 100 + HIP_VERSION_MINOR >= 602 && \
    (!defined(KILN_CUDA_WARPS) || defined(_HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16_H_))
#include "kiln_hip_begin.h"
#include <hip/hip_bf16.h>
#include "kiln_hip_end.h"
typedef __hip_bfloat16 __nv_bfloat16;
typedef __hip_bfloat162 __nv_bfloat162;
typedef __hip_bfloat16_raw __nv_bfloat16_raw;
typedef __hip_bfloat162_raw __nv_bfloat162_raw;
#include "kiln/bfloat16.h"
#else
#define KILN_OWN_TYPES
#include "kiln/bfloat16.h"

/* HIP's header would now clash, so kiln's types stand in for its. */
#ifndef _HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16_H_
#define _HIP_INCLUDE_HIP_AMD_DETAIL_HIP_BF16_H_
typedef __nv_bfloat16 __hip_bfloat16;
typedef __nv_bfloat162 __hip_bfloat162;
typedef __nv_bfloat16_raw __hip_bfloat16_raw;
typedef __nv_bfloat162_raw __hip_bfloat162_raw;
#endif
#endif
