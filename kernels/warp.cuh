// Reductions over a warp and over a block of BLOCK threads.
#pragma once

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffU;

struct Sum {
    __device__ float operator()(float a, float b) const { return a + b; }
};

struct Max {
    __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};

template <class Op> __device__ float warp_reduce(float value, Op op) {
    for (int lanes = WARP / 2; lanes > 0; lanes /= 2)
        value = op(value, __shfl_xor_sync(ALL_LANES, value, lanes));
    return value;
}

// Every thread gets the result.
template <class Op> __device__ float block_reduce(float value, Op op) {
    __shared__ float partial[BLOCK / WARP];
    value = warp_reduce(value, op);
    if (threadIdx.x % WARP == 0)
        partial[threadIdx.x / WARP] = value;
    __syncthreads();
    value = partial[0];
    for (int warp = 1; warp < BLOCK / WARP; warp++)
        value = op(value, partial[warp]);
    __syncthreads();
    return value;
}
