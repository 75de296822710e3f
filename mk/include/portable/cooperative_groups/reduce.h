/* Reductions over a tile or a coalesced group. */
#pragma once
#pragma GCC system_header

#include "scan.h"

namespace cooperative_groups {

/* The operands meet in the same order as on NVIDIA, so a sum of floats rounds the same way. */
template <unsigned Size, class Value, class Operation>
__device__ inline auto reduce(const thread_block_tile<Size> &tile, Value value,
                              Operation &&operation) {
    decltype(operation(value, value)) result = value;
    for (unsigned distance = Size / 2; distance; distance /= 2)
        result = operation(result, tile.shfl_xor(result, distance));
    return result;
}

template <class Value, class Operation>
__device__ inline auto reduce(const coalesced_group &group, Value value, Operation &&operation) {
    return group.shfl(inclusive_scan(group, value, operation), group.size() - 1);
}

} // namespace cooperative_groups
