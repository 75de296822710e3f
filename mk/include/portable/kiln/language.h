/* The part of CUDA that AMD and host share, and that nvcc offers without any #include. A target's
 * own header comes first, with the vector types, barriers, shuffles and ballots. */
#pragma once
#pragma GCC system_header

#include "integers.h"
#include "memory.h"
#include "rounding.h"
#include "warp.h"

#include <cuda_runtime.h>

/* Last, so that the vendors' headers do not take it for a sign of nvcc. */
#ifndef __CUDACC__
#define __CUDACC__ 1
#endif
#ifdef KILN_CUDA_ARCH
#define __CUDA_ARCH__ KILN_CUDA_ARCH
#endif
