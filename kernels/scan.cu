// An inclusive prefix sum in three launches: scan each block, scan the blocks' totals, add them.
#include "warp.cuh"

namespace scan {

// `in` and `out` may be the same. `totals` gets each block's sum, unless it is null.
template <class T> __global__ void blocks(int n, const T *in, T *out, T *totals) {
    __shared__ T warp_sums[BLOCK / WARP];
    int i = blockIdx.x * BLOCK + threadIdx.x, lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    T value = i < n ? in[i] : T(0);
    for (int step = 1; step < WARP; step *= 2) {
        T below = __shfl_up_sync(ALL_LANES, value, step);
        if (lane >= step)
            value += below;
    }
    if (lane == WARP - 1)
        warp_sums[warp] = value;
    __syncthreads();
    for (int before = 0; before < warp; before++)
        value += warp_sums[before];
    if (i < n)
        out[i] = value;
    if (totals && threadIdx.x == BLOCK - 1)
        totals[blockIdx.x] = value;
}

template <class T> __global__ void add_totals(int n, T *data, const T *totals) {
    int i = blockIdx.x * BLOCK + threadIdx.x;
    if (blockIdx.x > 0 && i < n)
        data[i] += totals[blockIdx.x - 1];
}

template __global__ void blocks<int>(int, const int *, int *, int *);
template __global__ void add_totals<int>(int, int *, const int *);

} // namespace scan
