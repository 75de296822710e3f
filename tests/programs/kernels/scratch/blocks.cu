#include <kiln_scratch.h>

constexpr int most_threads = 64;

static __device__ int rank_in_block() {
    return threadIdx.y * blockDim.x + threadIdx.x;
}

/* The next thread's value. */
template <class T> __device__ __attribute__((noinline)) T pass_left(T value) {
    kiln::scratch<T, most_threads, 32> all;
    all[rank_in_block()] = value;
    __syncthreads();
    return all[(rank_in_block() + 1) % (blockDim.x * blockDim.y)];
}

/* Inlined, with a way out in the middle. */
static __device__ inline int block_sum(int value, bool skip) {
    kiln::scratch<int, most_threads> all;
    if (skip)
        return value;
    all[rank_in_block()] = value;
    __syncthreads();
    int sum = 0;
    for (unsigned i = 0; i < blockDim.x * blockDim.y; i++)
        sum += all[i];
    return sum;
}

/* Holds nothing while it recurses. */
static __device__ __attribute__((noinline)) int pass_often(int value, int times) {
    return times ? pass_often(pass_left(value), times - 1) : value;
}

/* For thread t of n in block b, with v(t) = seed + 100 b + t:
 * out = v(n - 1 - t) + v(t + times) + v(t + 1) + the sum of v. */
__global__ void mix(long long *out, int seed, int times) {
    int n = blockDim.x * blockDim.y, t = rank_in_block();
    int b = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x, v = seed + 100 * b + t;
    kiln::scratch<int, most_threads> kept;
    kept[t] = v;
    long long result = pass_often(v, times);
    result += (long long)pass_left((double)v);
    result += block_sum(v, times < 0);
    out[b * n + t] = result + kept[n - 1 - t];
}

__global__ void where(void **out) {
    kiln::scratch<char, 100, 128> bytes;
    out[blockIdx.x] = bytes.data();
}

__global__ void none(int *out) {
    *out = 1;
}
