/* Barriers, fences, shuffles and ballots. */
#pragma once
#pragma GCC system_header

#include "kiln/base.h"

namespace kiln_host {

inline int lane() {
    return (int)((threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize);
}

/* `source` is outside [0, 32) where the lane keeps its own value. */
template <class T> inline T shuffle(unsigned mask, T value, int source) {
    uint64_t words[(sizeof(T) + 7) / 8] = {}, values[warpSize];
    memcpy(words, (const void *)&value, sizeof(T));
    for (uint64_t &word : words) {
        unsigned present = kiln_host_exchange(mask, word, values);
        if (source >= 0 && source < warpSize && (present >> source & 1))
            word = values[source];
    }
    memcpy((void *)&value, words, sizeof(T));
    return value;
}

/* Shared addresses are offsets that fit 32 bits. A block's static and dynamic shared memory are
 * thread-local, and so lie close together. */
inline uintptr_t shared_origin() {
    return (uintptr_t)kiln_host_dynamic_shared() - (1U << 30);
}

} // namespace kiln_host

inline int __syncthreads_count(int predicate) {
    uint32_t threads;
    return (int)kiln_host_barrier(predicate, &threads);
}

// clang-format off
inline void __syncthreads() { __syncthreads_count(0); }
inline int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
inline int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); kiln_host_yield(); }
inline void __threadfence_block() { __threadfence(); }
inline void __threadfence_system() { __threadfence(); }
inline void __nanosleep(unsigned) { kiln_host_yield(); }
[[noreturn]] inline void __trap() { kiln_host_trap("__trap() was called"); }
// clang-format on

template <class T> inline T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
    return kiln_host::shuffle(mask, value, (kiln_host::lane() & -width) + (source & (width - 1)));
}

template <class T>
inline T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
    int lane = kiln_host::lane(), step = (int)(delta % warpSize);
    return kiln_host::shuffle(mask, value, lane % width >= step ? lane - step : -1);
}

template <class T>
inline T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = warpSize) {
    int lane = kiln_host::lane(), step = (int)(delta % warpSize);
    return kiln_host::shuffle(mask, value, lane % width + step < width ? lane + step : -1);
}

template <class T>
inline T __shfl_xor_sync(unsigned mask, T value, int lanes, int width = warpSize) {
    int lane = kiln_host::lane(), source = (lane ^ lanes) & (warpSize - 1);
    return kiln_host::shuffle(mask, value, source < (lane & -width) + width ? source : -1);
}

inline unsigned __ballot_sync(unsigned mask, int predicate) {
    uint64_t values[warpSize];
    unsigned present = kiln_host_exchange(mask, predicate != 0, values), votes = 0;
    for (int lane = 0; lane < warpSize; lane++)
        votes |= (unsigned)values[lane] << lane;
    return votes & present;
}

// clang-format off
inline int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
inline int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }
inline void __syncwarp(unsigned mask = ~0U) { __ballot_sync(mask, 0); }
// clang-format on

/* The lanes that come to the same line of the source count as running together. */
inline unsigned __activemask(unsigned line = __builtin_LINE()) {
    return kiln_host_converge(line);
}

inline size_t __cvta_generic_to_shared(const void *address) {
    return (uintptr_t)address - kiln_host::shared_origin();
}

inline void *__cvta_shared_to_generic(size_t address) {
    return (void *)(kiln_host::shared_origin() + address);
}

/* Counts nanoseconds, as a GPU of 1 GHz would count cycles. */
inline long long clock64() {
    timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}
