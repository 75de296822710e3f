// The source of format-2.kiln, which kiln 0.1.0 built with the ABI tag "golden" and the variants
// N=1,2, for sm_80, compute_80, gfx90a and host (x86-64). Its tuned table has N=2 for the shape 512
// on host. Never rebuild it.
#include <kiln_scratch.h>

__global__ void fill(int *out) {
    kiln::scratch<int, 2> values;
    values[threadIdx.x] = 10 * N + threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = values[1 - threadIdx.x];
}
