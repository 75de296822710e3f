/* What the modules of the shim's test library offer to its scenarios, for CUDA and for HIP. */
#ifndef SHIM_MODULES_H
#define SHIM_MODULES_H

#if defined(__HIP__)
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#elif defined(__HIP_PLATFORM_AMD__)
#include <hip/hip_runtime_api.h>
#define GPU(name) hip##name
#else
#include <cuda_runtime_api.h>
#define GPU(name) cuda##name
#endif

struct test_module {
    const void *own;      /* a kernel that writes 100 * the module's number + `addend` */
    const void *repeated; /* a kernel that every module registers; it writes the module's number */
    const void *addend;   /* a __constant__ int */
    void (*launch_own)(int *out, GPU(Stream_t) stream);
    void (*launch_repeated)(int *out);
};

extern "C" test_module module_1();
extern "C" test_module module_2();

/* Adds one to a __managed__ int on the host and one on the device, and returns it. */
extern "C" int count_managed();

#endif
