/* What CUDA has and HIP lacks, so that a .cu file builds for AMD as it is.
 *
 * CUDA code assumes 32 lanes, in literals and in 32-bit masks, while a wavefront may have 64. So a
 * .cu file sees each half of such a wavefront as a warp. One that includes <hip/hip_runtime.h>
 * itself knows about AMD, and from there on sees the true size. */
#pragma once
#pragma GCC system_header

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static constexpr int kiln_cuda_warp_size = 32;
#define warpSize kiln_cuda_warp_size
#define KILN_CUDA_WARPS

#define __grid_constant__
#define __maxnreg__(count)
#ifndef __align__
#define __align__(bytes) __attribute__((aligned(bytes)))
#endif

namespace kiln_hip {

/* A wavefront runs in lockstep, so a shuffle needs no mask. */
template <class Value, class Move> __device__ inline Value shuffle(Value value, Move move) {
    int words[(sizeof(Value) + 3) / 4] = {};
    __builtin_memcpy(words, (const void *)&value, sizeof(Value));
    for (int &word : words)
        word = move(word);
    __builtin_memcpy((void *)&value, words, sizeof(Value));
    return value;
}

__device__ inline unsigned long long ballot(int warp, unsigned long long mask, int predicate) {
    unsigned long long votes = __ballot(predicate);
    return (warp == 32 ? (unsigned)(votes >> (__lane_id() & 32)) : votes) & mask;
}

typedef __attribute__((address_space(3))) char *shared_pointer;

} // namespace kiln_hip

/* The functions that depend on a warp's size. kiln's <hip/hip_runtime.h> defines them again, for
 * the true size, with a `preference` that makes later calls choose those. */
// clang-format off
#define KILN_SHUFFLE(name, native, operand, lanes, preference)                                     \
    template <class Value>                                                                         \
    preference __device__ inline Value name(unsigned long long, Value value, int by, int width = lanes) { \
        return kiln_hip::shuffle(value, [=](int word) { return native(word, operand, width); });   \
    }
#define KILN_WARP_FUNCTIONS(lanes, Mask, preference)                                               \
    KILN_SHUFFLE(__shfl_sync, __shfl, by & (width - 1), lanes, preference)                         \
    KILN_SHUFFLE(__shfl_up_sync, __shfl_up, by, lanes, preference)                                 \
    KILN_SHUFFLE(__shfl_down_sync, __shfl_down, by, lanes, preference)                             \
    KILN_SHUFFLE(__shfl_xor_sync, __shfl_xor, by, lanes, preference)                               \
    preference __device__ inline Mask __ballot_sync(unsigned long long mask, int predicate) {      \
        return (Mask)kiln_hip::ballot(lanes, mask, predicate);                                     \
    }                                                                                              \
    preference __device__ inline int __any_sync(unsigned long long mask, int predicate) {          \
        return kiln_hip::ballot(lanes, mask, predicate) != 0;                                      \
    }                                                                                              \
    preference __device__ inline int __all_sync(unsigned long long mask, int predicate) {          \
        return kiln_hip::ballot(lanes, mask, !predicate) == 0;                                     \
    }                                                                                              \
    preference __device__ inline Mask __activemask() { return (Mask)kiln_hip::ballot(lanes, ~0ULL, 1); }
KILN_WARP_FUNCTIONS(kiln_cuda_warp_size, unsigned, )
// clang-format on

template <int = 0> __device__ inline void __syncwarp(unsigned long long = 0) {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

/* CUDA allows any pause from none to twice the one asked for. */
template <int = 0> __device__ inline void __nanosleep(unsigned nanoseconds) {
    for (unsigned slept = 64; slept < nanoseconds && slept < 1000000; slept += 64)
        __builtin_amdgcn_s_sleep(1);
}

template <int = 0> [[noreturn]] __device__ inline void __trap() {
    __builtin_trap();
}

template <int = 0> __device__ inline size_t __cvta_generic_to_shared(const void *address) {
    return (size_t)(kiln_hip::shared_pointer)(char *)address;
}

template <int = 0> __device__ inline void *__cvta_shared_to_generic(size_t address) {
    return (char *)(kiln_hip::shared_pointer)address;
}

template <int = 0> __device__ inline float __tanhf(float x) {
    return tanhf(x);
}

template <int = 0> __device__ inline void sincos(float x, float *sine, float *cosine) {
    sincosf(x, sine, cosine);
}

template <int = 0> __device__ inline void sincospi(float x, float *sine, float *cosine) {
    sincospif(x, sine, cosine);
}

#include "kiln/language.h"
