// Two fused steps of a transformer block.
#include <stdint.h>

// out = silu(gate) * up
__global__ void swiglu(int64_t count, const float *gate, const float *up, float *out) {
    for (int64_t i = (int64_t)blockIdx.x * BLOCK + threadIdx.x; i < count;
         i += (int64_t)gridDim.x * BLOCK)
        out[i] = gate[i] / (1 + expf(-gate[i])) * up[i];
}

// residual += x, then out = residual / rms(residual) * weight. One block a row.
__global__ void add_rms_norm(int64_t columns, float epsilon, const float *x, const float *weight,
                             float *residual, float *out) {
    __shared__ float sums[BLOCK];
    int64_t start = blockIdx.x * columns;
    float squares = 0;
    for (int64_t i = threadIdx.x; i < columns; i += BLOCK) {
        float value = residual[start + i] += x[start + i];
        squares += value * value;
    }
    sums[threadIdx.x] = squares;
    __syncthreads();
    for (unsigned half = BLOCK / 2; half > 0; half /= 2) {
        if (threadIdx.x < half)
            sums[threadIdx.x] += sums[threadIdx.x + half];
        __syncthreads();
    }
    float scale = rsqrtf(sums[0] / columns + epsilon);
    for (int64_t i = threadIdx.x; i < columns; i += BLOCK)
        out[start + i] = residual[start + i] * scale * weight[i];
}
