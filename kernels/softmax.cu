#include "warp.cuh"

// One block a row, which it keeps in `columns` floats of dynamic shared memory.
__global__ void softmax(int columns, const float *in, float *out) {
    extern __shared__ float row[];
    size_t start = (size_t)blockIdx.x * columns;
    float largest = -INFINITY, sum = 0;
    for (int i = threadIdx.x; i < columns; i += BLOCK) {
        row[i] = in[start + i];
        largest = fmaxf(largest, row[i]);
    }
    largest = block_reduce(largest, Max());
    for (int i = threadIdx.x; i < columns; i += BLOCK) {
        row[i] = expf(row[i] - largest);
        sum += row[i];
    }
    sum = block_reduce(sum, Sum());
    for (int i = threadIdx.x; i < columns; i += BLOCK)
        out[start + i] = row[i] / sum;
}
