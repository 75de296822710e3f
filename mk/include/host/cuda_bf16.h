/* The toolkit's types and their arithmetic for the CPU, or else kiln's own. */
#pragma once
#pragma GCC system_header

#include <cuda_fp16.h>

#ifdef KILN_CUDA_HEADERS
#include "kiln/hide_nvcc.h"
/* The CPU code of these two orders -0 and +0 otherwise than the GPU does, so kiln's take over. */
#define __hmax2_nan kiln_vendor_hmax2_nan
#define __hmin2_nan kiln_vendor_hmin2_nan
#include_next <cuda_bf16.h>
#undef __hmax2_nan
#undef __hmin2_nan
#include "kiln/restore_nvcc.h"
#else
#define KILN_OWN_TYPES
#endif

#include "kiln/bfloat16.h"
