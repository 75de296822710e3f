/* The slice of the HIP runtime that kiln calls, the same in ROCm 5, 6 and 7.
 * tests/doubles/abi_hip.cpp holds it against AMD's headers. Handles are void *, and enums int. */
#ifndef KILN_HIP_API_H
#define KILN_HIP_API_H

#include <stddef.h>

/* X(name without its KILN_ prefix, value) */
#define KILN_HIP_CONSTANTS(X)                    \
    X(hipErrorOutOfMemory, 2)                    \
    X(hipErrorNoDevice, 100)                     \
    X(HIP_POINTER_ATTRIBUTE_BUFFER_ID, 7)        \
    X(hipDeviceAttributeMultiprocessorCount, 63) \
    X(hipDeviceAttributeWarpSize, 87)

#define KILN_HIP_ENUMERATOR(name, value) KILN_##name = (value),
enum { KILN_HIP_CONSTANTS(KILN_HIP_ENUMERATOR) };

/* hipDeviceProp_t has two layouts, and the symbol decides which. Both start with the name. */
enum {
    KILN_HIP_OLD_PROPERTIES_BYTES = 792,
    KILN_HIP_OLD_ARCHITECTURE_OFFSET = 396,
    KILN_HIP_R0600_PROPERTIES_BYTES = 1472,
    KILN_HIP_R0600_ARCHITECTURE_OFFSET = 1160
};

#define KILN_HIP_LAUNCH_PARAMETERS \
    void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **

/* X(required "!" or optional "?", field, exported symbol, parameters) */
#define KILN_HIP_FUNCTIONS(X)                                                     \
    X("!", version, hipRuntimeGetVersion, (int *))                                \
    X("!", device_count, hipGetDeviceCount, (int *))                              \
    X("?", old_properties, hipGetDeviceProperties, (void *, int))                 \
    X("!", device_attribute, hipDeviceGetAttribute, (int *, int, int))            \
    X("!", current, hipGetDevice, (int *))                                        \
    X("!", select, hipSetDevice, (int))                                           \
    X("!", alloc, hipMalloc, (void **, size_t))                                   \
    X("!", free, hipFree, (void *))                                               \
    X("?", pointer_attribute, hipPointerGetAttribute, (void *, int, void *))      \
    X("!", to_device, hipMemcpyHtoD, (void *, void *, size_t))                    \
    X("!", to_host, hipMemcpyDtoH, (void *, void *, size_t))                      \
    X("!", sync, hipStreamSynchronize, (void *))                                  \
    X("!", load, hipModuleLoadData, (void **, const void *))                      \
    X("!", unload, hipModuleUnload, (void *))                                     \
    X("!", function, hipModuleGetFunction, (void **, void *, const char *))       \
    X("!", global, hipModuleGetGlobal, (void **, size_t *, void *, const char *)) \
    X("!", occupancy, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor,         \
      (int *, void *, int, size_t))                                               \
    X("!", launch, hipModuleLaunchKernel, (KILN_HIP_LAUNCH_PARAMETERS, void **))

/* Not in ROCm 5.2. */
#define KILN_HIP_NEWER_FUNCTIONS(X)                                \
    X("?", properties, hipGetDevicePropertiesR0600, (void *, int)) \
    X("?", launch_cooperative, hipModuleLaunchCooperativeKernel, (KILN_HIP_LAUNCH_PARAMETERS))

/* The one function that returns no status. */
typedef const char *(*kiln_hip_error_name)(int);

#endif
