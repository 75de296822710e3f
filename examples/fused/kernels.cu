// Two fused steps of a transformer block. Blocks have BLOCK threads.
#include <cuda_fp16.h>
#include <stdint.h>

constexpr int BLOCK = 256;

// out = silu(gate) * up
template <class T> __global__ void swiglu(int64_t count, const T *gate, const T *up, T *out) {
    int64_t i = (int64_t)blockIdx.x * BLOCK + threadIdx.x;
    if (i < count)
        out[i] = T((float)gate[i] / (1 + expf(-(float)gate[i])) * (float)up[i]);
}
template __global__ void swiglu(int64_t, const float *, const float *, float *);
template __global__ void swiglu(int64_t, const __half *, const __half *, __half *);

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
