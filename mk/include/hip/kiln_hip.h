/* Included before every source that is built for AMD. */
#pragma once

#include "kiln/like_nvcc.h"

/* From ROCm 7 on, HIP has _sync functions of its own, for whole wavefronts and 64-bit masks. */
#if defined(KILN_CUDA_SOURCE) && !defined(HIP_DISABLE_WARP_SYNC_BUILTINS)
#undef HIP_ENABLE_WARP_SYNC_BUILTINS
#define HIP_DISABLE_WARP_SYNC_BUILTINS
#endif

/* Sources define atomicAdd for double themselves for an old __CUDA_ARCH__, or none. kiln's, which
 * calls HIP's, gives way to them. */
#ifdef KILN_CUDA_SOURCE
#define atomicAdd kiln_hip_atomic_add
#endif
#include <hip/hip_runtime.h>
#undef atomicAdd

#if HIP_VERSION_MAJOR == 5 && HIP_VERSION_MINOR < 6 && __clang_major__ > 16
/* These HIP headers call a function that newer device libraries no longer have. */
extern "C" __device__ inline void
__atomic_work_item_fence(__cl_mem_fence_flags, __memory_order order, __memory_scope scope) {
#define KILN_FENCE(ordering)                           \
    if (scope == __memory_scope_work_group)            \
        __builtin_amdgcn_fence(ordering, "workgroup"); \
    else if (scope == __memory_scope_device)           \
        __builtin_amdgcn_fence(ordering, "agent");     \
    else                                               \
        __builtin_amdgcn_fence(ordering, "")
    if (order == __memory_order_acquire) {
        KILN_FENCE(__ATOMIC_ACQUIRE);
    } else if (order == __memory_order_release) {
        KILN_FENCE(__ATOMIC_RELEASE);
    } else {
        KILN_FENCE(__ATOMIC_SEQ_CST);
    }
#undef KILN_FENCE
}
#endif

#ifdef KILN_CUDA_SOURCE
#include "kiln_cuda_on_hip.h"
#endif
