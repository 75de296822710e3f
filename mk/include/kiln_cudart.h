/* The host half of a .cu file is never built, but it has to parse. These are the CUDA runtime's
 * common names, declared and never defined, for the compilers that have no CUDA headers.
 * Define cudaError_t, cudaSuccess, cudaStream_t and cudaEvent_t first. */
#pragma once

enum cudaMemcpyKind {
    cudaMemcpyHostToHost,
    cudaMemcpyHostToDevice,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice,
    cudaMemcpyDefault
};
enum cudaFuncAttribute {
    cudaFuncAttributeMaxDynamicSharedMemorySize = 8,
    cudaFuncAttributePreferredSharedMemoryCarveout = 9
};
enum cudaDeviceAttr {
    cudaDevAttrMaxThreadsPerBlock = 1,
    cudaDevAttrWarpSize = 10,
    cudaDevAttrMultiProcessorCount = 16,
    cudaDevAttrComputeCapabilityMajor = 75,
    cudaDevAttrComputeCapabilityMinor = 76,
    cudaDevAttrMaxSharedMemoryPerBlockOptin = 97
};
enum { cudaStreamDefault = 0, cudaStreamNonBlocking = 1, cudaEventDisableTiming = 2 };

struct cudaDeviceProp {
    char name[256];
    size_t totalGlobalMem, sharedMemPerBlock, sharedMemPerBlockOptin;
    int major, minor, warpSize, multiProcessorCount, regsPerBlock, l2CacheSize;
    int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxThreadsDim[3], maxGridSize[3];
};

const char *cudaGetErrorString(...), *cudaGetErrorName(...);
cudaError_t cudaGetLastError(...), cudaPeekAtLastError(...), cudaGetDevice(...), cudaSetDevice(...),
    cudaGetDeviceCount(...), cudaGetDeviceProperties(...), cudaDeviceGetAttribute(...),
    cudaDeviceSynchronize(...), cudaDeviceReset(...), cudaMalloc(...), cudaMallocAsync(...),
    cudaMallocHost(...), cudaMallocManaged(...), cudaMallocPitch(...), cudaHostAlloc(...),
    cudaFree(...), cudaFreeAsync(...), cudaFreeHost(...), cudaMemGetInfo(...), cudaMemcpy(...),
    cudaMemcpyAsync(...), cudaMemcpy2D(...), cudaMemcpyToSymbol(...), cudaMemcpyToSymbolAsync(...),
    cudaMemcpyFromSymbol(...), cudaGetSymbolAddress(...), cudaMemset(...), cudaMemsetAsync(...),
    cudaStreamCreate(...), cudaStreamCreateWithFlags(...), cudaStreamDestroy(...),
    cudaStreamSynchronize(...), cudaStreamWaitEvent(...), cudaEventCreate(...),
    cudaEventCreateWithFlags(...), cudaEventDestroy(...), cudaEventRecord(...),
    cudaEventSynchronize(...), cudaEventElapsedTime(...), cudaFuncSetAttribute(...),
    cudaLaunchKernel(...), cudaLaunchCooperativeKernel(...),
    cudaOccupancyMaxActiveBlocksPerMultiprocessor(...), cudaOccupancyMaxPotentialBlockSize(...);
