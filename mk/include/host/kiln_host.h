/* CUDA's device language on the CPU, included before every source that is built for `host`. What is
 * not declared here (inline PTX, clusters, cooperative groups, textures) fails to compile. */
#pragma once

#include "kiln_host_abi.h"

#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <type_traits>
#include <utility>

#define KILN_HOST 1
#define __CUDACC__ 1

#ifdef KILN_EDITOR /* compile_commands.json: the source is read as it is */
#define __global__
#define __device__
#define __constant__
#define __managed__
#define __shared__
#else
/* These survive the preprocessor, for kiln to rewrite. */
#define __global__ __global__
#define __device__ __device__
#define __constant__ __constant__
#define __managed__ __managed__
#define __shared__ __shared__
#endif

#define __host__
#define __grid_constant__
#define __noinline__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __maxnreg__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __cluster_dims__(...) kiln_host_has_no_clusters

#include "kiln_host_math.h"
#include "kiln_host_vectors.h"

/* Variables rather than macros: host code often has its own `dim3 blockDim`. The executor sets
 * them. */
#pragma GCC visibility push(hidden)
extern __thread uint3 threadIdx __asm__("kiln_host_thread");
extern __thread uint3 blockIdx __asm__("kiln_host_block");
extern __thread dim3 blockDim __asm__("kiln_host_block_size");
extern __thread dim3 gridDim __asm__("kiln_host_grid_size");
#pragma GCC visibility pop

namespace kiln_host {

struct dynamic_shared {
    template <class T> operator T *() const { return (T *)kiln_host_dynamic_shared(); }
};

/* Not a member of `kernel`, or a static kernel would make its type, and so its export, local. */
template <size_t N> struct layout_of {
    uint32_t count;
    struct {
        uint32_t size, align;
    } slots[N + 1];
};

/* What the generated entry points use to call a kernel and to describe its parameters. */
template <class Function, Function function> struct kernel;
template <class... Params, void (*function)(Params...)>
struct kernel<void (*)(Params...), function> {
    using layout = layout_of<sizeof...(Params)>;
    template <class T>
    using stored = typename std::conditional<std::is_reference<T>::value,
                                             typename std::remove_reference<T>::type *, T>::type;

    static constexpr layout describe() {
        return {sizeof...(Params), {{sizeof(stored<Params>), alignof(stored<Params>)}...}};
    }
    static void call(void **args) { unpack(args, std::index_sequence_for<Params...>()); }

  private:
    /* A launch copies bytes, and its caller's need not be aligned. */
    template <class T> struct copy {
        alignas(stored<T>) unsigned char bytes[sizeof(stored<T>)];
        explicit copy(const void *from) { memcpy(bytes, from, sizeof bytes); }
        template <class U = T>
        typename std::enable_if<!std::is_reference<U>::value, U &>::type get() {
            return *(U *)bytes;
        }
        template <class U = T> typename std::enable_if<std::is_reference<U>::value, U>::type get() {
            return (U) * *(stored<U> *)bytes;
        }
    };
    template <size_t... I> static void unpack(void **args, std::index_sequence<I...>) {
        (void)args;
        function(copy<Params>(args[I]).get()...);
    }
};
#ifdef __cpp_noexcept_function_type
template <class... Params, void (*function)(Params...) noexcept>
struct kernel<void (*)(Params...) noexcept, function> : kernel<void (*)(Params...), function> {};
#endif

} // namespace kiln_host

constexpr int warpSize = KILN_HOST_WARP_SIZE;

/* Never defined: see tools/ir/lower.c. */
void kiln_host_has_no_launch_from_a_kernel();

#include "kiln_host_sync.h"

enum cudaError_t { cudaSuccess };
typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
#include "../kiln_cudart.h"
