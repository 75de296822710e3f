// The device language. The same expectations hold on a GPU and on host.

__constant__ int table[4] = {1, 2, 3, 4};
static __device__ int tally;

namespace stats {
__device__ float scale = 0.5F;
}

__global__ void use_globals(double *out) {
    *out = table[3] * stats::scale + ++tally;
}

__global__ void positions(int *out) {
    int block = blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    int thread = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    out[block * blockDim.x * blockDim.y * blockDim.z + thread] = block * 1000 + thread;
}

__global__ void warp_functions(int *out) {
    int t = threadIdx.x, *mine = out + t * 8;
    mine[0] = __shfl_sync(~0U, t, 5, 8);
    mine[1] = __shfl_up_sync(~0U, t, 3);
    mine[2] = (int)__shfl_down_sync(~0U, (double)t, 2, 16);
    mine[3] = __shfl_xor_sync(~0U, t, 9);
    mine[4] = (int)__ballot_sync(~0U, t % 3 == 0);
    mine[5] = __any_sync(~0U, t == 40) + 2 * __all_sync(~0U, t < 40);
    mine[6] = __syncthreads_count(t % 4 == 0);
    // The two halves of each warp go separate ways.
    if (t % 32 < 16)
        mine[7] = __shfl_sync(0x0000ffffU, t, 0);
    else
        mine[7] = -__shfl_sync(0xffff0000U, t, 31);
}

__global__ void atomics(int *out, float *sum) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    __shared__ int count;
    if (threadIdx.x == 0)
        count = 0;
    __syncthreads();
    atomicAdd(&count, 1);
    atomicMax(&out[1], i);
    atomicMin(&out[2], -i);
    atomicOr(&out[3], 1 << i % 20);
    atomicInc((unsigned *)&out[4], 99U);
    for (int seen = 0, was; (was = atomicCAS(&out[5], seen, seen + 2)) != seen;)
        seen = was;
    atomicAdd(sum, 0.5F);
    __syncthreads();
    if (threadIdx.x == 0)
        atomicAdd(&out[0], count);
}

// Reverses `count` words through dynamic shared memory.
__global__ void reverse(int *data, int count) {
    extern __shared__ int words[];
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        words[i] = data[i];
    __syncthreads();
    for (int i = threadIdx.x; i < count; i += blockDim.x)
        data[i] = words[count - 1 - i];
}
