/* Atomics, and loads and stores with cache hints, for any type. On AMD, HIP's own overloads serve
 * the types that they know. */
#pragma once

#include "base.h"

namespace kiln_portable {

template <class T, class Update> __device__ inline T update(T *address, Update next) {
    using word = word_of<sizeof(T)>;
    static_assert(sizeof(T) == sizeof(word), "atomics on AMD and host take 1, 2, 4 or 8 bytes; "
                                             "update a wider vector one element at a time");
    word old = __atomic_load_n((word *)address, __ATOMIC_RELAXED), wanted;
    do
        wanted = bits<word>(next(bits<T>(old)));
    while (!__atomic_compare_exchange_n((word *)address, &old, wanted, true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED));
#ifdef KILN_HOST
    /* An operation that changes nothing is how kernels spin, perhaps on a thread of this block. */
    if (old == wanted)
        kiln_host_yield();
#endif
    return bits<T>(old);
}

template <class T> __device__ inline T add(T *address, T value, long) {
    return update(address, [=](T old) { return (T)(old + value); });
}

#ifndef KILN_HOST
/* The int makes this the better match, for the types that HIP can add. */
template <class T>
__device__ inline auto add(T *address, T value, int)
    -> decltype(kiln_hip_atomic_add(address, value)) {
    return kiln_hip_atomic_add(address, value);
}
#endif

/* Reads past the caches that other blocks' stores do not reach. */
template <class T> __device__ inline T load_fresh(const T *address) {
    using word = word_of<(alignof(T) < 8 ? alignof(T) : 8)>;
    word words[sizeof(T) / sizeof(word)];
    for (size_t i = 0; i < sizeof(T) / sizeof(word); i++)
        words[i] = __atomic_load_n((const word *)address + i, __ATOMIC_RELAXED);
    return bits<T>(words);
}

} // namespace kiln_portable

// clang-format off
#define KILN_ATOMIC_SCOPES(name)                                         \
    template <class T, class... Operands>                                \
    __device__ inline T name##_block(T *address, Operands... operands) { \
        return name(address, (T)operands...);                            \
    }
#define KILN_ATOMIC_NAMED(name, result)                                                       \
    template <class T> __device__ inline T name(T *address, kiln_portable::same<T> value) {   \
        return kiln_portable::update(address, [=](T old) { return (void)old, (T)(result); }); \
    }
#define KILN_ATOMIC(name, result)                                                                  \
    KILN_ATOMIC_NAMED(name, result) KILN_ATOMIC_NAMED(name##_system, result) KILN_ATOMIC_SCOPES(name)
template <class T> __device__ inline T atomicAdd(T *address, kiln_portable::same<T> value) {
    return kiln_portable::add(address, value, 0);
}
KILN_ATOMIC_NAMED(atomicAdd_system, old + value)
KILN_ATOMIC_SCOPES(atomicAdd)
KILN_ATOMIC(atomicSub, old - value)
KILN_ATOMIC(atomicExch, value)
KILN_ATOMIC(atomicMin, value < old ? value : old)
KILN_ATOMIC(atomicMax, value > old ? value : old)
KILN_ATOMIC(atomicAnd, value & old)
KILN_ATOMIC(atomicOr, value | old)
KILN_ATOMIC(atomicXor, value ^ old)
KILN_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
KILN_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)

#define KILN_COMPARE_AND_SWAP(name)                                                                \
    template <class T>                                                                             \
    __device__ inline T name(T *address, kiln_portable::same<T> expected,                          \
                             kiln_portable::same<T> value) {                                       \
        return kiln_portable::update(address, [=](T old) { return old == expected ? value : old; }); \
    }
KILN_COMPARE_AND_SWAP(atomicCAS)
KILN_COMPARE_AND_SWAP(atomicCAS_system)
KILN_ATOMIC_SCOPES(atomicCAS)

template <class T> __device__ inline T __ldg(const T *address) { return *address; }
template <class T> __device__ inline T __ldca(const T *address) { return *address; }
template <class T> __device__ inline T __ldcs(const T *address) { return *address; }
template <class T> __device__ inline T __ldlu(const T *address) { return *address; }
template <class T> __device__ inline T __ldcg(const T *address) { return kiln_portable::load_fresh(address); }
template <class T> __device__ inline T __ldcv(const T *address) { return kiln_portable::load_fresh(address); }
template <class T> __device__ inline void __stwb(T *address, kiln_portable::same<T> value) { *address = value; }
template <class T> __device__ inline void __stcg(T *address, kiln_portable::same<T> value) { *address = value; }
template <class T> __device__ inline void __stcs(T *address, kiln_portable::same<T> value) { *address = value; }
template <class T> __device__ inline void __stwt(T *address, kiln_portable::same<T> value) { *address = value; }

KILN_FALLBACK size_t __cvta_generic_to_global(const void *address) { return (size_t)address; }
KILN_FALLBACK void *__cvta_global_to_generic(size_t address) { return (void *)address; }
// clang-format on

#undef KILN_ATOMIC_SCOPES
#undef KILN_ATOMIC_NAMED
#undef KILN_ATOMIC
#undef KILN_COMPARE_AND_SWAP
