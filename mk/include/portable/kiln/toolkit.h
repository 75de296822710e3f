/* Prepares for the CUDA toolkit's own headers, which then declare what a file's host half calls.
 * Their include guards keep out the parts that only nvcc can read, and that kiln or HIP supplies.
 */
#pragma once

#define __HOST_CONFIG_H__
#define __HOST_DEFINES_H__
#define __COMMON_FUNCTIONS_H__
#define __DEVICE_FUNCTIONS_H__
#define __DEVICE_LAUNCH_PARAMETERS_H__
#define __CUDA_DEVICE_RUNTIME_API_H__
#define __VECTOR_TYPES_H__
#define __VECTOR_FUNCTIONS_H__

#define CUDARTAPI
#define CUDARTAPI_CDECL
#define __annotate__(attribute)
#define __device_builtin__
#define __device_builtin_texture_type__
#define __device_builtin_surface_type__
#define __cudart_builtin__
#define __specialization_static
#define __no_return__ __attribute__((noreturn))
#define __builtin_align__(bytes) __attribute__((aligned(bytes)))
#define __inline_hint__
#define __NV_SILENCE_DEPRECATION_BEGIN
#define __NV_SILENCE_DEPRECATION_END
#define __NV_SILENCE_HOST_DEPRECATION_BEGIN
#define __NV_SILENCE_HOST_DEPRECATION_END

/* Thrust's code for the CPU lets a host half that uses Thrust parse. */
#ifndef THRUST_DEVICE_SYSTEM
#define THRUST_DEVICE_SYSTEM THRUST_DEVICE_SYSTEM_CPP
#endif

/* CUDA 13's names for the 32-byte vectors, by their alignment. */
#define KILN_ALIGNED_VECTOR(name, T, bytes)                                      \
    struct alignas(bytes) name##4_##bytes##a {                                   \
        T x, y, z, w;                                                            \
    };                                                                           \
    constexpr name##4_##bytes##a make_##name##4_##bytes##a(T x, T y, T z, T w) { \
        return {x, y, z, w};                                                     \
    }
#define KILN_ALIGNED_VECTORS(name, T) \
    KILN_ALIGNED_VECTOR(name, T, 16) KILN_ALIGNED_VECTOR(name, T, 32)
// clang-format off
KILN_ALIGNED_VECTORS(long, long)
KILN_ALIGNED_VECTORS(ulong, unsigned long)
KILN_ALIGNED_VECTORS(longlong, long long)
KILN_ALIGNED_VECTORS(ulonglong, unsigned long long)
KILN_ALIGNED_VECTORS(double, double)
// clang-format on
#undef KILN_ALIGNED_VECTOR
#undef KILN_ALIGNED_VECTORS
