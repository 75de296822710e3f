/* The rest of cuda_bf16.h, after a target has included a vendor's types or defined KILN_OWN_TYPES.
 */
#pragma once

#include "float16.h"

#define KILN_FORMAT bfloat16
#define KILN_ONE __nv_bfloat16
#define KILN_TWO __nv_bfloat162

#ifdef KILN_OWN_TYPES
#undef KILN_OWN_TYPES
#include "float16_types.h"
#endif

#ifdef __CUDA_NO_BFLOAT16_OPERATORS__
#define KILN_NO_OPERATORS
#endif
#include "float16_functions.h"

#ifndef CUDA_NO_BFLOAT16
typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;
#endif

#ifndef __CUDA_BF16_H__
#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#endif
