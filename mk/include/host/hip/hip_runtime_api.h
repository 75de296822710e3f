/* Declares the names of HIP's runtime, so that a file's host half parses. */
#pragma once
#pragma GCC system_header

#if defined(KILN_HIP_HEADERS)
/* These guards keep out HIP's own vector types and its definitions of __device__ and the like. */
#define HIP_INCLUDE_HIP_AMD_DETAIL_HOST_DEFINES_H
#define HIP_INCLUDE_HIP_AMD_DETAIL_HIP_VECTOR_TYPES_H
#pragma push_macro("__HIP_PLATFORM_AMD__")
#undef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#define dim3 kiln_hip_dim3
#include "kiln/hide_nvcc.h"
#include_next <hip/hip_runtime_api.h>
#include "kiln/restore_nvcc.h"
#undef dim3
#undef __HIP_PLATFORM_AMD__
#pragma pop_macro("__HIP_PLATFORM_AMD__")
#else
typedef struct ihipStream_t *hipStream_t;
typedef struct ihipEvent_t *hipEvent_t;
#define KILN_API(name) hip##name
#define KILN_DEVICE_PROPERTIES hipDeviceProp_t
#include "kiln/runtime_names.h"
hipError_t hipHostMalloc(...), hipHostFree(...);
#endif

#ifndef HIP_SYMBOL
#define HIP_SYMBOL(variable) (variable)
#endif
