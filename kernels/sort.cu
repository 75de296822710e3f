// Each block sorts its own 4 * BLOCK keys: with CUB's radix sort on NVIDIA, and with a bitonic
// network where there is no CUB.

constexpr int ITEMS = 4, KEYS = ITEMS * BLOCK;

#ifdef __NVCC__

#include <cub/block/block_radix_sort.cuh>

__global__ void __launch_bounds__(BLOCK) sort_blocks(int *keys) {
    using Sort = cub::BlockRadixSort<int, BLOCK, ITEMS>;
    __shared__ typename Sort::TempStorage storage;
    int *mine = keys + blockIdx.x * KEYS + threadIdx.x * ITEMS, held[ITEMS];
    for (int i = 0; i < ITEMS; i++)
        held[i] = mine[i];
    Sort(storage).Sort(held);
    for (int i = 0; i < ITEMS; i++)
        mine[i] = held[i];
}

#else

__global__ void sort_blocks(int *keys) {
    keys += blockIdx.x * KEYS;
    for (int run = 2; run <= KEYS; run *= 2) {
        for (int gap = run / 2; gap > 0; gap /= 2) {
            for (int i = threadIdx.x; i < KEYS; i += BLOCK) {
                int partner = i ^ gap;
                if (partner > i && (keys[i] > keys[partner]) == !(i & run)) {
                    int key = keys[i];
                    keys[i] = keys[partner];
                    keys[partner] = key;
                }
            }
            __syncthreads();
        }
    }
}

#endif
