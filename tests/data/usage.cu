// A kernel for each thing that can be used up. Blocks of 1,024 threads leave few registers.
template <class T> __device__ __forceinline__ void hog(volatile T *y) {
    T kept[100];
#pragma unroll
    for (int i = 0; i < 100; i++)
        kept[i] = y[i];
#pragma unroll
    for (int i = 0; i < 100; i++)
        y[i] = kept[99 - i] * kept[i];
}

__device__ __noinline__ void callee(double *y) {
    hog(y);
}

extern "C" __global__ void plain(float *y) {
    y[threadIdx.x] += 1;
}

extern "C" __global__ void shares(float *y) {
    __shared__ float tile[300];
    tile[threadIdx.x] = y[threadIdx.x];
    __syncthreads();
    y[threadIdx.x] = tile[299 - threadIdx.x];
}

extern "C" __global__ void stacks(float *y, int n) {
    volatile float array[64];
    for (int i = 0; i < n; i++)
        array[i] = y[i];
    y[0] = array[n / 2];
}

extern "C" __global__ void __launch_bounds__(1024) spills(double *y) {
    hog(y);
}

extern "C" __global__ void __launch_bounds__(1024) calls(double *y) {
    callee(y);
    callee(y + 1);
}
