#pragma once

#ifdef KILN_CUDA_WARPS
#include "kiln/groups.h"
#else
/* A source that is written for HIP has wavefronts of the true size, and so HIP's own groups. */
#include <hip/hip_cooperative_groups.h>
#endif
