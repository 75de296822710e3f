// Kernels for the launch features that only a real NVIDIA GPU has.
#include <cooperative_groups.h>

namespace cg = cooperative_groups;

__global__ void add(int *data, int amount) {
    data[threadIdx.x] += amount;
}

__global__ void stage(int *data) {
    extern __shared__ int words[];
    words[threadIdx.x] = data[threadIdx.x];
    data[threadIdx.x] = words[threadIdx.x] + 1;
}

// Each block reads its neighbour's shared memory.
__global__ void neighbours(int *data) {
#if __CUDA_ARCH__ >= 900
    __shared__ int mine;
    cg::cluster_group cluster = cg::this_cluster();
    mine = blockIdx.x;
    cluster.sync();
    data[blockIdx.x] =
        *cluster.map_shared_rank(&mine, (cluster.block_rank() + 1) % cluster.num_blocks());
    cluster.sync();
#endif
}

__global__ void count_blocks(int *data) {
    if (threadIdx.x == 0)
        atomicAdd(data, 1);
    cg::this_grid().sync();
    if (threadIdx.x == 0 && blockIdx.x == 0)
        data[1] = *(volatile int *)data;
}

// Waits, for up to about a second, for data[0] to be set. data[1] says whether it was.
__global__ void wait_for_signal(volatile int *data) {
#if __CUDA_ARCH__ >= 900
    cudaTriggerProgrammaticLaunchCompletion();
#endif
    for (int i = 0; i < 10000 && !data[0]; i++)
        __nanosleep(100000);
    data[1] = data[0];
}

__global__ void send_signal(volatile int *data) {
    data[0] = 1;
}
