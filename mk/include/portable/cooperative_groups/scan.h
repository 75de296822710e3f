/* Prefix sums over a tile or a coalesced group, and the operations that reduce.h shares. */
#pragma once
#pragma GCC system_header

#include "../kiln/groups.h"

namespace cooperative_groups {

#define KILN_OPERATION(name, result)                                           \
    template <class Value> struct name {                                       \
        __device__ Value operator()(Value a, Value b) const { return result; } \
    };
// clang-format off
KILN_OPERATION(plus, a + b)
KILN_OPERATION(less, b < a ? b : a)
KILN_OPERATION(greater, a < b ? b : a)
KILN_OPERATION(bit_and, a & b)
KILN_OPERATION(bit_or, a | b)
KILN_OPERATION(bit_xor, a ^ b)
// clang-format on
#undef KILN_OPERATION

template <class Group, class Value, class Operation = plus<Value>>
__device__ inline auto inclusive_scan(const Group &group, Value value, Operation operation = {}) {
    decltype(operation(value, value)) result = value;
    for (unsigned distance = 1; distance < group.size(); distance *= 2) {
        auto before = group.shfl_up(result, distance);
        if (distance <= group.thread_rank())
            result = operation(result, before);
    }
    return result;
}

template <class Group, class Value, class Operation = plus<Value>>
__device__ inline auto exclusive_scan(const Group &group, Value value, Operation operation = {}) {
    auto before = group.shfl_up(inclusive_scan(group, value, operation), 1);
    return group.thread_rank() ? before : decltype(before){};
}

} // namespace cooperative_groups
