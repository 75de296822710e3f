/* A source that includes this is written for HIP: see kiln_cuda_on_hip.h. */
#undef warpSize
#include_next <hip/hip_runtime.h>
