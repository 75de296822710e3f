/* What CUDA has and HIP lacks, so that a .cu file builds for AMD as it is.
 *
 * CUDA code assumes 32 lanes, in literals and in 32-bit masks, while a wavefront may have 64. So a
 * .cu file sees each half of such a wavefront as a warp. One that includes <hip/hip_runtime.h>
 * itself knows about AMD, and from there on sees the true size. */
#pragma once

#include <assert.h>

static constexpr int kiln_cuda_warp_size = 32;
#define warpSize kiln_cuda_warp_size

#define __grid_constant__
#ifndef __align__
#define __align__(bytes) __attribute__((aligned(bytes)))
#endif

typedef hipError_t cudaError_t;
typedef hipStream_t cudaStream_t;
typedef hipEvent_t cudaEvent_t;
static constexpr hipError_t cudaSuccess = hipSuccess;
#include "../kiln_cudart.h"

namespace kiln_hip {

/* A wavefront runs in lockstep, so a shuffle needs no mask. */
#define KILN_SHUFFLE(name, native)                                                                \
    template <class T>                                                                            \
    __device__ inline T name(int warp, unsigned long long, T value, int operand, int width = 0) { \
        width = width ? width : warp;                                                             \
        int words[(sizeof(T) + 3) / 4] = {};                                                      \
        __builtin_memcpy(words, &value, sizeof(T));                                               \
        for (int &word : words)                                                                   \
            word = native;                                                                        \
        __builtin_memcpy(&value, words, sizeof(T));                                               \
        return value;                                                                             \
    }
KILN_SHUFFLE(shuffle, __shfl(word, (operand & (width - 1)), width))
KILN_SHUFFLE(shuffle_up, __shfl_up(word, operand, width))
KILN_SHUFFLE(shuffle_down, __shfl_down(word, operand, width))
KILN_SHUFFLE(shuffle_xor, __shfl_xor(word, operand, width))
#undef KILN_SHUFFLE

__device__ inline unsigned long long ballot(int warp, unsigned long long mask, int predicate) {
    unsigned long long votes = __ballot(predicate);
    return (warp == 32 ? (unsigned)(votes >> (__lane_id() & 32)) : votes) & mask;
}

__device__ inline void sync_warp(unsigned long long = 0) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

} // namespace kiln_hip

/* Macros, so that each use sees what warpSize means at that place. */
#define __shfl_sync(...) kiln_hip::shuffle(warpSize, __VA_ARGS__)
#define __shfl_up_sync(...) kiln_hip::shuffle_up(warpSize, __VA_ARGS__)
#define __shfl_down_sync(...) kiln_hip::shuffle_down(warpSize, __VA_ARGS__)
#define __shfl_xor_sync(...) kiln_hip::shuffle_xor(warpSize, __VA_ARGS__)
#define __ballot_sync(mask, ...) kiln_hip::ballot(warpSize, mask, __VA_ARGS__)
#define __any_sync(mask, ...) (__ballot_sync(mask, __VA_ARGS__) != 0)
#define __all_sync(mask, ...) (__ballot_sync(mask, !(__VA_ARGS__)) == 0)
#define __activemask() __ballot_sync(~0ULL, 1)
#define __syncwarp(...) kiln_hip::sync_warp(__VA_ARGS__)
#define __trap() __builtin_trap()
