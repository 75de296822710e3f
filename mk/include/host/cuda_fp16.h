/* The toolkit's types and their arithmetic for the CPU, or else kiln's own. */
#pragma once
#pragma GCC system_header

#ifdef KILN_CUDA_HEADERS
#include "kiln/hide_nvcc.h"
#include_next <cuda_fp16.h>
#include "kiln/restore_nvcc.h"
#else
#define KILN_OWN_TYPES
#endif

#include "kiln/half.h"
