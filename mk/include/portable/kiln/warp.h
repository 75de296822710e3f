/* A thread's place in a warp of 32 lanes, and the functions of such a warp. */
#pragma once

#include "base.h"

namespace kiln_portable {

__device__ inline unsigned thread_in_block() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

__device__ inline unsigned lane() {
    return thread_in_block() % 32;
}

} // namespace kiln_portable

#define KILN_LANES unsigned
#define KILN_PREFERENCE
#include "collectives.h"
