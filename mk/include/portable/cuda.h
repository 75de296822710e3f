/* The driver's names, for a file's host half, where a toolkit has them. */
#pragma once
#pragma GCC system_header

#include <cuda_runtime.h>
#ifdef KILN_CUDA_HEADERS
#undef CUDA_SUCCESS /* which HIP defines */
#include_next <cuda.h>
#endif
