/* The rest of cuda_fp16.h, after a target has included a vendor's types or defined KILN_OWN_TYPES.
 */
#pragma once

#include "float16.h"

#define KILN_FORMAT half
#define KILN_ONE __half
#define KILN_TWO __half2

#ifdef KILN_OWN_TYPES
#undef KILN_OWN_TYPES
#include "float16_types.h"
#endif

#if defined(__CUDA_NO_HALF_OPERATORS__) || defined(__HIP_NO_HALF_OPERATORS__)
#define KILN_NO_OPERATORS
#endif
#include "float16_functions.h"

#ifndef CUDA_NO_HALF
typedef __half half;
typedef __half2 half2;
#endif
typedef __half nv_half, __nv_half;
typedef __half2 nv_half2, __nv_half2;

#ifndef __CUDA_FP16_H__
#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#endif
