/* CUDA's name for HIP's header. HIP's own code must see the true wavefront size. */
#pragma once

#pragma push_macro("warpSize")
#undef warpSize
#include <hip/hip_cooperative_groups.h>
#pragma pop_macro("warpSize")
