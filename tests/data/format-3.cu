// format-3-<level>.kiln is this file, built for sm_80, sm_90, sm_120, compute_80, gfx90a and
// gfx1100 at that level; the pack for `none` has only compute_80. Never rebuild them: they pin the
// decoders.
template <class T, int N> __global__ void smooth(const T *in, T *out, int count) {
    __shared__ T tile[256];
    T sum = 0;
    for (int at = blockIdx.x * blockDim.x + threadIdx.x; at < count; at += gridDim.x * blockDim.x) {
        tile[threadIdx.x] = in[at];
        __syncthreads();
#pragma unroll
        for (int i = 1; i <= N; i++)
            if (threadIdx.x >= i)
                sum += tile[threadIdx.x - i] * T(i) / T(count + i);
        __syncthreads();
    }
    atomicAdd(out, sum);
}

template __global__ void smooth<float, 3>(const float *, float *, int);
template __global__ void smooth<float, 5>(const float *, float *, int);
template __global__ void smooth<int, 4>(const int *, int *, int);
