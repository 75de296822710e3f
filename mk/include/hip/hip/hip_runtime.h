/* A source that includes this is written for HIP: see kiln_cuda_on_hip.h. */
#if defined(KILN_CUDA_WARPS) && !defined(KILN_IN_HIP_HEADER)
#undef KILN_CUDA_WARPS
#undef warpSize
#undef __CUDACC__
#define KILN_LANES unsigned long long
#define KILN_PREFERENCE __attribute__((enable_if(true, "")))
KILN_WARP_FUNCTIONS(warpSize, KILN_LANES, KILN_PREFERENCE)
#include "kiln/collectives.h"
#endif

#include_next <hip/hip_runtime.h>
