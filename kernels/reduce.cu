#include "warp.cuh"

// Adds x[0..n) to *total. Any grid; blocks of BLOCK threads.
__global__ void reduce(int n, const float *x, float *total) {
    float sum = 0;
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK)
        sum += x[i];
    sum = block_reduce(sum, Sum());
    if (threadIdx.x == 0)
        atomicAdd(total, sum);
}
