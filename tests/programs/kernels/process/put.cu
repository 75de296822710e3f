// Built with the variants SLOTS=2,4, so that a launch has to choose one and take pooled scratch.
#include <kiln_scratch.h>

#ifndef SLOTS
#define SLOTS 2
#endif

__global__ void put(int value, int *out) {
    kiln::scratch<int, SLOTS> slots;
    if (threadIdx.x == 1)
        slots[0] = value;
    __syncthreads();
    if (threadIdx.x == 0)
        *out = slots[0];
}
