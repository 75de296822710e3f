/* Warp functions that are built from a target's shuffles and ballots. */
#pragma once

#include "base.h"

namespace kiln_portable {

__device__ inline unsigned thread_in_block() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
}

__device__ inline unsigned lane() {
    return thread_in_block() % 32;
}

template <class T, class Combine>
__device__ inline T fold(unsigned mask, T value, Combine combine) {
    unsigned present = __ballot_sync(mask, 1);
    if (present == ~0U) {
        for (int distance = 16; distance; distance /= 2)
            value = combine(value, __shfl_xor_sync(mask, value, distance));
        return value;
    }
    T result = __shfl_sync(mask, value, __builtin_ctz(present));
    while (present &= present - 1)
        result = combine(result, __shfl_sync(mask, value, __builtin_ctz(present)));
    return result;
}

} // namespace kiln_portable

template <class T> __device__ inline unsigned __match_any_sync(unsigned mask, T value) {
    auto word = kiln_portable::bits<kiln_portable::word_of<sizeof(T)>>(value);
    unsigned equals = 0;
    for (unsigned left = __ballot_sync(mask, 1); left;) {
        bool equal = __shfl_sync(mask, word, __builtin_ctz(left)) == word;
        unsigned group = __ballot_sync(mask, equal);
        equals = equal ? group : equals;
        left &= ~group;
    }
    return equals;
}

template <class T>
__device__ inline unsigned __match_all_sync(unsigned mask, T value, int *out_all) {
    unsigned present = __ballot_sync(mask, 1);
    *out_all = __match_any_sync(mask, value) == present;
    return *out_all ? present : 0;
}

template <int = 0> __device__ inline int __uni_sync(unsigned mask, int predicate) {
    return __any_sync(mask, predicate) == __all_sync(mask, predicate);
}

#define KILN_REDUCE(name, Type, result)                                                   \
    template <class T = Type> __device__ inline Type name(unsigned mask, Type value) {    \
        return kiln_portable::fold<T>(mask, value, [](T a, T b) { return (T)(result); }); \
    }
// clang-format off
KILN_REDUCE(__reduce_add_sync, int, (unsigned)a + b)
KILN_REDUCE(__reduce_min_sync, int, b < a ? b : a)
KILN_REDUCE(__reduce_max_sync, int, b > a ? b : a)
KILN_REDUCE(__reduce_add_sync, unsigned, a + b)
KILN_REDUCE(__reduce_min_sync, unsigned, b < a ? b : a)
KILN_REDUCE(__reduce_max_sync, unsigned, b > a ? b : a)
KILN_REDUCE(__reduce_and_sync, unsigned, a & b)
KILN_REDUCE(__reduce_or_sync, unsigned, a | b)
KILN_REDUCE(__reduce_xor_sync, unsigned, a ^ b)
// clang-format on
#undef KILN_REDUCE
