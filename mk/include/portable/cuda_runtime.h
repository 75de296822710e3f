/* Declares the runtime's names, so that a file's host half parses. None of it is ever linked. */
#pragma once
#pragma GCC system_header

#include <limits.h>
#include <stddef.h>

/* <<<>>> on AMD takes HIP's stream, so CUDA's must be the same type. */
#ifndef KILN_HOST
#define CUstream_st ihipStream_t
#define CUevent_st ihipEvent_t
#endif

#ifdef KILN_CUDA_HEADERS
#include "kiln/toolkit.h"

#include "kiln/hide_nvcc.h"
#define __CUDACC__ 1 /* for the overloads that take a kernel */
#include_next <cuda_runtime.h>
#include "kiln/restore_nvcc.h"
#else
/* NVIDIA's helper_cuda.h, and others like it, look for these guards. */
#define __CUDA_RUNTIME_H__
#define __DRIVER_TYPES_H__
typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
#define KILN_API(name) cuda##name
#define KILN_DEVICE_PROPERTIES cudaDeviceProp
#include "kiln/runtime_names.h"
#endif
