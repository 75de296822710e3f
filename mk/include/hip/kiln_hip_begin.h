/* Until kiln_hip_end.h, HIP's own headers see the true wavefront size, and no sign of nvcc. */
#include "kiln/hide_nvcc.h"
#pragma push_macro("warpSize")
#undef warpSize
#define KILN_IN_HIP_HEADER
