// Compiles only if runtime/driver/cuda/cuda_api.h agrees with NVIDIA's cuda.h.
#include "abi.h"
#include "cuda/cuda_api.h"

#include <cuda.h>

// A header declares only its own release's versions of these, and drivers export all of them.
#undef cuEventElapsedTime
#undef cuStreamGetCaptureInfo_v2
#if CUDA_VERSION < 12040
extern "C" CUresult cuFuncLoad(CUfunction);
#endif
#if CUDA_VERSION >= 13000
extern "C" CUresult cuEventElapsedTime(float *, CUevent, CUevent);
extern "C" CUresult cuStreamGetCaptureInfo_v2(CUstream, CUstreamCaptureStatus *, cuuint64_t *,
                                              CUgraph *, const CUgraphNode **, size_t *);
#endif

KILN_CUDA_FUNCTIONS(CHECK_FUNCTION)
KILN_CUDA_STREAM_FUNCTIONS(CHECK_FUNCTION)
KILN_CUDA_CONSTANTS(CHECK_CONSTANT)

#define SAME_PLACE(ours, field, theirs, their_field) \
    static_assert(offsetof(ours, field) == offsetof(theirs, their_field))
SAME_PLACE(kiln_cuda_launch, grid, CUlaunchConfig, gridDimX);
SAME_PLACE(kiln_cuda_launch, block, CUlaunchConfig, blockDimX);
SAME_PLACE(kiln_cuda_launch, shared_bytes, CUlaunchConfig, sharedMemBytes);
SAME_PLACE(kiln_cuda_launch, stream, CUlaunchConfig, hStream);
SAME_PLACE(kiln_cuda_launch, attributes, CUlaunchConfig, attrs);
SAME_PLACE(kiln_cuda_launch, attribute_count, CUlaunchConfig, numAttrs);
SAME_PLACE(kiln_cuda_attribute, value, CUlaunchAttribute, value);
static_assert(sizeof(kiln_cuda_launch) == sizeof(CUlaunchConfig));
static_assert(sizeof(kiln_cuda_attribute) == sizeof(CUlaunchAttribute));

int main() {
    return (size_t)CU_STREAM_PER_THREAD != KILN_CU_STREAM_PER_THREAD ||
           (size_t)CU_STREAM_LEGACY > KILN_CU_STREAM_PER_THREAD;
}
