/* CUDA's device language on the CPU, included before every source that is built for `host`. What is
 * not declared (inline PTX, clusters, textures) fails to compile. */
#pragma once

#include "kiln/like_nvcc.h"
#include "kiln_host_abi.h"

#include <assert.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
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
#ifndef __clang__
#define __builtin_assume(condition) ((void)0)
#endif
#define __cluster_dims__(...) kiln_host_has_no_clusters

#include "kiln_host_intrinsics.h"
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

constexpr int warpSize = KILN_HOST_WARP_SIZE;

#include "kiln_host_entry.h"
#include "kiln_host_sync.h"

#include "kiln/language.h"

#ifdef KILN_HIP_SOURCE
#define __HIP_PLATFORM_AMD__ 1
#include <hip/hip_runtime.h>
#ifdef KILN_CUDA_ARCH
#define __HIP_DEVICE_COMPILE__ 1
#endif
#endif
