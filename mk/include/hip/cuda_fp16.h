/* CUDA's name for HIP's header. HIP's own code must see the true wavefront size. */
#pragma once

#pragma push_macro("warpSize")
#undef warpSize
#include <hip/hip_fp16.h>
#pragma pop_macro("warpSize")
