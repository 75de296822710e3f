// Compiles only if runtime/driver/cuda/cuda_api.h agrees with NVIDIA's cuda.h.
#include "abi.h"
#include "cuda/cuda_api.h"

#include <cuda.h>

#define KILN_CAPTURE_ID cuuint64_t
#include "../../runtime/addons/tune/timer_api.h"

KILN_CUDA_FUNCTIONS(CHECK_FUNCTION)
KILN_CUDA_CONSTANTS(CHECK_CONSTANT)

#define CHECK_SHARED(need, field, cuda, hip, parameters) \
    CHECK_FUNCTION(need, field, cuda, parameters)
#define CHECK_SHARED_CONSTANT(name, cuda, hip, value) CHECK_CONSTANT(cuda, value)
// CUDA 13 declares later versions of two of these, and its drivers still export the earlier ones.
#if CUDA_VERSION < 13000
#undef cuEventElapsedTime
KILN_STREAM_FUNCTIONS(CHECK_SHARED)
KILN_TIMER_FUNCTIONS(CHECK_SHARED)
#endif
KILN_GRAPH_FUNCTIONS(CHECK_SHARED)
KILN_PAUSE_FUNCTIONS(CHECK_SHARED)
KILN_FILL_FUNCTIONS(CHECK_SHARED, CUdeviceptr)
KILN_STREAM_CONSTANTS(CHECK_SHARED_CONSTANT)
static_assert(sizeof(cuuint64_t) == sizeof(unsigned long long));
static_assert(+KILN_OBJECT_NO_SYNC == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC &&
              +KILN_OBJECT_MOVE == CU_GRAPH_USER_OBJECT_MOVE);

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
