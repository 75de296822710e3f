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
    X(hipDeviceAttributeWarpSize, 87)            \
    X(hipErrorNotReady, 600)                     \
    X(hipEventDisableTiming, 2)                  \
    X(hipStreamNonBlocking, 1)                   \
    X(hipHostMallocPortable, 1)                  \
    X(hipMemcpyHostToDevice, 1)                  \
    X(hipMemcpyDeviceToHost, 2)                  \
    X(hipMemcpyDeviceToDevice, 3)                \
    X(hipStreamCaptureModeRelaxed, 2)            \
    X(hipStreamCaptureStatusActive, 1)

/* Not in ROCm 5.2. */
#define KILN_HIP_6_CONSTANTS(X)         \
    X(hipUserObjectNoDestructorSync, 1) \
    X(hipGraphUserObjectMove, 1)

#define KILN_HIP_ENUMERATOR(name, value) KILN_##name = (value),
enum { KILN_HIP_CONSTANTS(KILN_HIP_ENUMERATOR) KILN_HIP_6_CONSTANTS(KILN_HIP_ENUMERATOR) };

/* ROCm 7.2's header does not name the cluster's attribute yet. This is the number that AMD's Triton
 * back end passes for it. */
enum { KILN_hipLaunchAttributeCooperative = 2, KILN_hipLaunchAttributeClusterDimension = 4 };

typedef struct {
    int id;
    union {
        unsigned words[16];
        void *alignment;
    } value;
} kiln_hip_attribute;

typedef struct {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    kiln_hip_attribute *attributes;
    unsigned attribute_count;
} kiln_hip_launch;

/* hipDeviceProp_t has two layouts, and the symbol decides which. Both start with the name. */
enum {
    KILN_HIP_OLD_PROPERTIES_BYTES = 792,
    KILN_HIP_OLD_ARCHITECTURE_OFFSET = 396,
    KILN_HIP_R0600_PROPERTIES_BYTES = 1472,
    KILN_HIP_R0600_ARCHITECTURE_OFFSET = 1160
};

#define KILN_HIP_LAUNCH_PARAMETERS \
    void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, void **

/* X(required or optional, exported symbol, parameters) */
#define KILN_HIP_FUNCTIONS(X)                                                                     \
    X(required, hipRuntimeGetVersion, (int *))                                                    \
    X(required, hipGetDeviceCount, (int *))                                                       \
    X(optional, hipGetDeviceProperties, (void *, int))                                            \
    X(required, hipDeviceGetAttribute, (int *, int, int))                                         \
    X(required, hipGetDevice, (int *))                                                            \
    X(required, hipSetDevice, (int))                                                              \
    X(required, hipMalloc, (void **, size_t))                                                     \
    X(required, hipFree, (void *))                                                                \
    X(optional, hipPointerGetAttribute, (void *, int, void *))                                    \
    X(required, hipMemcpyHtoD, (void *, void *, size_t))                                          \
    X(required, hipMemcpyDtoH, (void *, void *, size_t))                                          \
    X(required, hipStreamSynchronize, (void *))                                                   \
    X(required, hipModuleLoadData, (void **, const void *))                                       \
    X(required, hipModuleUnload, (void *))                                                        \
    X(required, hipModuleGetFunction, (void **, void *, const char *))                            \
    X(required, hipModuleGetGlobal, (void **, size_t *, void *, const char *))                    \
    X(required, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, (int *, void *, int, size_t)) \
    X(required, hipModuleLaunchKernel, (KILN_HIP_LAUNCH_PARAMETERS, void **))                     \
    X(required, hipEventCreateWithFlags, (void **, unsigned))                                     \
    X(required, hipEventDestroy, (void *))                                                        \
    X(required, hipEventRecord, (void *, void *))                                                 \
    X(required, hipEventQuery, (void *))                                                          \
    X(required, hipEventSynchronize, (void *))                                                    \
    X(required, hipStreamWaitEvent, (void *, void *, unsigned))                                   \
    X(optional, hipThreadExchangeStreamCaptureMode, (int *))                                      \
    X(optional, hipStreamGetCaptureInfo_v2,                                                       \
      (void *, int *, unsigned long long *, void **, void *const **, size_t *))

/* Not in ROCm 5.2. */
#define KILN_HIP_6_FUNCTIONS(X)                                                               \
    X(optional, hipGetDevicePropertiesR0600, (void *, int))                                   \
    X(optional, hipModuleLaunchCooperativeKernel, (KILN_HIP_LAUNCH_PARAMETERS))               \
    X(optional, hipUserObjectCreate, (void **, void *, void (*)(void *), unsigned, unsigned)) \
    X(optional, hipGraphRetainUserObject, (void *, void *, unsigned, unsigned))

#define KILN_HIP_7_FUNCTIONS(X) \
    X(optional, hipDrvLaunchKernelEx, (const kiln_hip_launch *, void *, void **, void **))

/* Those that only hip_streams.c calls. */
#define KILN_HIP_STREAM_FUNCTIONS(X)                                         \
    X(required, hipStreamCreateWithFlags, (void **, unsigned))               \
    X(required, hipStreamDestroy, (void *))                                  \
    X(required, hipMemsetD8Async, (void *, unsigned char, size_t, void *))   \
    X(required, hipMemcpyAsync, (void *, const void *, size_t, int, void *)) \
    X(required, hipHostMalloc, (void **, size_t, unsigned))                  \
    X(required, hipHostFree, (void *))                                       \
    X(required, hipEventElapsedTime, (float *, void *, void *))

#define KILN_HIP_6_STREAM_FUNCTIONS(X) \
    X(optional, hipLaunchHostFunc, (void *, void (*)(void *), void *))

/* The one function that returns no status. */
typedef const char *(*kiln_hip_error_name)(int);

#endif
