/* Toolkits ship this header in a package of its own, which is often not installed. */
#pragma once

#include <cuda_runtime.h>

extern "C" cudaError_t cudaProfilerStart(void), cudaProfilerStop(void);
