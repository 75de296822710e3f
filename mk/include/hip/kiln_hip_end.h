/* Ends what kiln_hip_begin.h began. */
#undef KILN_IN_HIP_HEADER
#pragma pop_macro("warpSize")
#include "kiln/restore_nvcc.h"
