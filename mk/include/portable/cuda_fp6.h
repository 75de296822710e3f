/* The toolkit's 6-bit floats, whose plain C++ serves AMD too. */
#pragma once
#pragma GCC system_header

#include <cuda_fp8.h>

#include "kiln/hide_nvcc.h"
#define __CUDACC__ 1 /* for __host__ __device__ */
#include_next <cuda_fp6.h>
#include "kiln/restore_nvcc.h"
