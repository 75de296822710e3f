/* libcu++ decides here which compiler reads it. As plain C++, its traits and constexpr functions
 * serve kernels too. */
#pragma GCC system_header

#include "kiln/hide_nvcc.h"
#include_next <cuda/std/__cccl/compiler.h>
#include "kiln/restore_nvcc.h"
