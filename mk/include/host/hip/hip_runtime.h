/* What HIP's device language adds to CUDA's. A wavefront has 32 lanes here, as on RDNA. */
#pragma once
#pragma GCC system_header

#include <hip/hip_runtime_api.h>
#include <hip/hip_vector_types.h>

/* HIP's header brings these along, and sources rely on it. */
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
// clang-format off
#define hipLaunchKernelGGL(kernel, grid, block, shared_bytes, stream, ...)         \
    do { (kernel)<<<grid, block, shared_bytes, stream>>>(__VA_ARGS__); } while (0)
// clang-format on

#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z

/* HIP's warp functions take no mask, and act on the lanes that are running: see __activemask. */
// clang-format off
#define KILN_SHUFFLE(name)                                                                         \
    template <class Value> inline Value name(Value value, int by, int width = warpSize, unsigned line = __builtin_LINE()) { \
        return name##_sync(__activemask(line), value, by, width);                                  \
    }
KILN_SHUFFLE(__shfl)
KILN_SHUFFLE(__shfl_up)
KILN_SHUFFLE(__shfl_down)
KILN_SHUFFLE(__shfl_xor)
#undef KILN_SHUFFLE
KILN_FALLBACK unsigned long long __ballot(int predicate, unsigned line = __builtin_LINE()) { return __ballot_sync(__activemask(line), predicate); }
KILN_FALLBACK int __any(int predicate, unsigned line = __builtin_LINE()) { return __any_sync(__activemask(line), predicate); }
KILN_FALLBACK int __all(int predicate, unsigned line = __builtin_LINE()) { return __all_sync(__activemask(line), predicate); }
KILN_FALLBACK unsigned __lane_id() { return kiln_portable::lane(); }

KILN_FALLBACK unsigned __bitextract_u32(unsigned word, unsigned offset, unsigned width) {
    return word >> (offset & 31) & ((1U << (width & 31)) - 1);
}
KILN_FALLBACK uint64_t __bitextract_u64(uint64_t word, unsigned offset, unsigned width) {
    return word >> (offset & 63) & ((1ULL << (width & 63)) - 1);
}
template <class Value> inline Value unsafeAtomicAdd(Value *address, kiln_portable::same<Value> value) { return atomicAdd(address, value); }
template <class Value> inline Value safeAtomicAdd(Value *address, kiln_portable::same<Value> value) { return atomicAdd(address, value); }
// clang-format on
