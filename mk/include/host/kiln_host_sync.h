/* Barriers, warp functions and atomics. */
#pragma once

namespace kiln_host {

inline int lane() {
    return (int)((threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % warpSize);
}

/* `source` is outside [0, 32) where the lane keeps its own value. */
template <class T> inline T shuffle(unsigned mask, T value, int source) {
    static_assert(sizeof(T) <= sizeof(uint64_t), "a shuffle moves at most 8 bytes");
    uint64_t values[warpSize];
    unsigned present = kiln_host_exchange(mask, bits<uint64_t>(value), values);
    return source >= 0 && source < warpSize && (present >> source & 1) ? bits<T>(values[source])
                                                                       : value;
}

template <class T, class Combine> inline T fold(unsigned mask, T value, T result, Combine combine) {
    uint64_t values[warpSize];
    unsigned present = kiln_host_exchange(mask, bits<uint64_t>(value), values);
    for (int i = 0; i < warpSize; i++)
        if (present >> i & 1)
            result = combine(result, bits<T>(values[i]), i);
    return result;
}

/* Stops template deduction, so that atomicAdd(&some_float, 1) converts as it does in CUDA. */
template <class T> using same = typename std::enable_if<true, T>::type;

template <class T, class Update> inline T update(T *address, Update next) {
    T old, wanted;
    __atomic_load(address, &old, __ATOMIC_RELAXED);
    do
        wanted = next(old);
    while (!__atomic_compare_exchange(address, &old, &wanted, true, __ATOMIC_SEQ_CST,
                                      __ATOMIC_RELAXED));
    /* An operation that changes nothing is how kernels spin, perhaps on a thread of this block. */
    if (memcmp(&old, &wanted, sizeof old) == 0)
        kiln_host_yield();
    return old;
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
    return kiln_host::fold(mask, predicate ? 1U : 0U, 0U,
                           [](unsigned all, unsigned one, int lane) { return all | one << lane; });
}

// clang-format off
inline int __any_sync(unsigned mask, int predicate) { return __ballot_sync(mask, predicate) != 0; }
inline int __all_sync(unsigned mask, int predicate) { return __ballot_sync(mask, !predicate) == 0; }
inline void __syncwarp(unsigned mask = ~0U) { __ballot_sync(mask, 0); }
// clang-format on

#define KILN_ATOMIC_IN_SCOPE(name, expression)                                                \
    template <class T> inline T name(T *address, kiln_host::same<T> value) {                  \
        return kiln_host::update(address, [=](T old) { return (void)old, (T)(expression); }); \
    }
#define KILN_ATOMIC(name, expression)              \
    KILN_ATOMIC_IN_SCOPE(name, expression)         \
    KILN_ATOMIC_IN_SCOPE(name##_block, expression) \
    KILN_ATOMIC_IN_SCOPE(name##_system, expression)
KILN_ATOMIC(atomicAdd, old + value)
KILN_ATOMIC(atomicSub, old - value)
KILN_ATOMIC(atomicExch, value)
KILN_ATOMIC(atomicMin, value < old ? value : old)
KILN_ATOMIC(atomicMax, value > old ? value : old)
KILN_ATOMIC(atomicAnd, value &old)
KILN_ATOMIC(atomicOr, value | old)
KILN_ATOMIC(atomicXor, value ^ old)
KILN_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
KILN_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
#undef KILN_ATOMIC
#undef KILN_ATOMIC_IN_SCOPE

template <class T>
inline T atomicCAS(T *address, kiln_host::same<T> expected, kiln_host::same<T> value) {
    return kiln_host::update(address, [=](T old) { return old == expected ? value : old; });
}
