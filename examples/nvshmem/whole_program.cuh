// Included first in a source that takes NVSHMEM's device code from the headers alone.
#pragma once

#define NVSHMEM_ENABLE_ALL_DEVICE_INLINING

// Told that the code is relocatable, the headers declare the state as constants. In a whole program
// nvcc makes those local definitions, with a warning, and ring.exports then makes them visible.
#pragma nv_diag_suppress 20044
#define __CUDACC_RDC__
#include <nvshmem.h>
#include <nvshmemx.h>
#undef __CUDACC_RDC__

#include "version.cuh"
