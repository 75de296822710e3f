/* The toolkit's 8-bit floats, whose plain C++ serves AMD too, or else kiln's own. HIP's are not
 * used, since on gfx942 they are other formats than CUDA's. */
#pragma once
#pragma GCC system_header

#include <cuda_bf16.h>

#ifdef KILN_CUDA_HEADERS
#include <cuda_runtime.h>

#include "kiln/hide_nvcc.h"
#define __CUDACC__ 1 /* for __host__ __device__ */
#include_next <cuda_fp8.h>
#include "kiln/restore_nvcc.h"
#else
#define __CUDA_FP8_TYPES_EXIST__
#include "kiln/float8.h"
#endif
