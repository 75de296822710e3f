#pragma once

#include <nvshmem.h>
#include <nvshmemx.h>

// Each block puts its `count` numbers into the same place on the next PE.
static __device__ __forceinline__ void put_to_next(int *to, const int *from, size_t count) {
    size_t first = blockIdx.x * count;
    nvshmemx_int_put_block(to + first, from + first, count,
                           (nvshmem_my_pe() + 1) % nvshmem_n_pes());
}
