/* A source that includes this is written for HIP: see kiln_cuda_on_hip.h. */
#if defined(KILN_CUDA_WARPS) && !defined(KILN_IN_HIP_HEADER)
#undef KILN_CUDA_WARPS
#undef warpSize
KILN_WARP_FUNCTIONS(warpSize, unsigned long long, __attribute__((enable_if(true, ""))))
#endif

#include_next <hip/hip_runtime.h>
