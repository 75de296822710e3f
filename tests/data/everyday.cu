// The habits of ordinary CUDA code, host half and all.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cuda.h>
#include <cuda_runtime.h>
#include <iostream>
#include <memory>
#include <string>
#include <vector>

using namespace std;

#define CHECK(call)                                       \
    if (cudaError_t error = (call); error != cudaSuccess) \
    cerr << R"(failed: "<<<" )" << cudaGetErrorString(error) << '\n'

extern __shared__ float staged[];
static __constant__ const float weights[] = {1, 2};
template <class T> __device__ T bias = T(1);

struct Value {
    float v;
    __host__ __device__ explicit Value(float v) : v(v) {}
    __device__ __forceinline__ Value operator+(Value other) const { return Value(v + other.v); }
};

__device__ __noinline__ float root(float x) {
    return sqrtf(max(x, 0.0F));
}

__global__ void __launch_bounds__(64, 2) everyday(float *__restrict__ x) {
    volatile __shared__ int arrived;
    auto mirror = [=](unsigned i) { return blockDim.x - 1 - i; };
    arrived = 1'000 / 1000;
    staged[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    float other = staged[mirror(threadIdx.x)];
    x[threadIdx.x] = (Value(root(other)) + Value(other)).v + bias<float> +
                     weights[mirror(threadIdx.x)] * arrived;
    if (threadIdx.x == 0)
        printf("from the kernel\n");
}

void run(vector<float> &data) {
    float *x;
    cudaDeviceProp properties;
    CHECK(cudaGetDeviceProperties(&properties, 0));
    CHECK(cudaMalloc((void **)&x, data.size() * sizeof(float)));
    CHECK(cudaMemcpy(x, data.data(), data.size() * sizeof(float), cudaMemcpyHostToDevice));
    if (!data.empty())
        everyday<<<1, min(properties.warpSize, 2), sizeof(vector<vector<int>>)>>>(x);
    else
        cout << string("nothing") << endl;
}
