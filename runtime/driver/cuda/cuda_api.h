/* The slice of the CUDA driver API that kiln calls. tests/doubles/abi_cuda.cpp holds every line of
 * it against NVIDIA's cuda.h. Handles are void *, and enums are int. */
#ifndef KILN_CUDA_API_H
#define KILN_CUDA_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* X(name without its KILN_ prefix, value) */
#define KILN_CUDA_CONSTANTS(X)                                     \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                                 \
    X(CUDA_ERROR_NOT_INITIALIZED, 3)                               \
    X(CUDA_ERROR_DEINITIALIZED, 4)                                 \
    X(CUDA_ERROR_STUB_LIBRARY, 34)                                 \
    X(CUDA_ERROR_NO_DEVICE, 100)                                   \
    X(CUDA_ERROR_INVALID_CONTEXT, 201)                             \
    X(CUDA_ERROR_INVALID_HANDLE, 400)                              \
    X(CUDA_ERROR_NOT_READY, 600)                                   \
    X(CUDA_ERROR_CONTEXT_IS_DESTROYED, 709)                        \
    X(CU_DEVICE_ATTRIBUTE_WARP_SIZE, 10)                           \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)                \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)            \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)            \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97)   \
    X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)          \
    X(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 14)     \
    X(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 2)                          \
    X(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4)                    \
    X(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6)    \
    X(CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE, 5) \
    X(CU_CLUSTER_SCHEDULING_POLICY_SPREAD, 1)                      \
    X(CU_EVENT_DISABLE_TIMING, 2)                                  \
    X(CU_STREAM_NON_BLOCKING, 1)                                   \
    X(CU_STREAM_CAPTURE_MODE_RELAXED, 2)                           \
    X(CU_STREAM_CAPTURE_STATUS_ACTIVE, 1)                          \
    X(CU_USER_OBJECT_NO_DESTRUCTOR_SYNC, 1)                        \
    X(CU_GRAPH_USER_OBJECT_MOVE, 1)                                \
    X(CU_MEMHOSTALLOC_PORTABLE, 1)

#define KILN_CUDA_ENUMERATOR(name, value) KILN_##name = (value),
enum { KILN_CUDA_CONSTANTS(KILN_CUDA_ENUMERATOR) };

/* Stream handles up to this one (NULL, legacy, per-thread) belong to whichever context is current.
 */
#define KILN_CU_STREAM_PER_THREAD 2U

static inline bool kiln_cuda_stream_has_context(const void *stream) {
    return (uintptr_t)stream > KILN_CU_STREAM_PER_THREAD;
}

typedef struct {
    int id;
    union {
        unsigned words[16];
        void *alignment;
    } value;
} kiln_cuda_attribute;

typedef struct {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    kiln_cuda_attribute *attributes;
    unsigned attribute_count;
} kiln_cuda_launch;

typedef unsigned long long kiln_cuda_address;

/* X(required or optional, exported symbol, parameters) */
#define KILN_CUDA_FUNCTIONS(X)                                                               \
    X(required, cuInit, (unsigned))                                                          \
    X(required, cuDriverGetVersion, (int *))                                                 \
    X(optional, cuGetErrorName, (int, const char **))                                        \
    X(required, cuDeviceGetCount, (int *))                                                   \
    X(required, cuDeviceGet, (int *, int))                                                   \
    X(required, cuDeviceGetName, (char *, int, int))                                         \
    X(required, cuDeviceGetAttribute, (int *, int, int))                                     \
    X(required, cuDevicePrimaryCtxRetain, (void **, int))                                    \
    X(required, cuDevicePrimaryCtxRelease_v2, (int))                                         \
    X(required, cuCtxGetCurrent, (void **))                                                  \
    X(required, cuCtxGetDevice, (int *))                                                     \
    X(required, cuCtxGetId, (void *, unsigned long long *))                                  \
    X(required, cuStreamGetCtx, (void *, void **))                                           \
    X(required, cuCtxPushCurrent_v2, (void *))                                               \
    X(required, cuCtxPopCurrent_v2, (void **))                                               \
    X(required, cuMemAlloc_v2, (kiln_cuda_address *, size_t))                                \
    X(required, cuMemFree_v2, (kiln_cuda_address))                                           \
    X(required, cuMemcpyHtoD_v2, (kiln_cuda_address, const void *, size_t))                  \
    X(required, cuMemcpyDtoH_v2, (void *, kiln_cuda_address, size_t))                        \
    X(required, cuStreamSynchronize, (void *))                                               \
    X(required, cuLibraryLoadData,                                                           \
      (void **, const void *, int *, void **, unsigned, int *, void **, unsigned))           \
    X(required, cuLibraryUnload, (void *))                                                   \
    X(required, cuLibraryGetKernel, (void **, void *, const char *))                         \
    X(required, cuLibraryGetGlobal, (kiln_cuda_address *, size_t *, void *, const char *))   \
    X(required, cuKernelGetFunction, (void **, void *))                                      \
    X(optional, cuFuncLoad, (void *))                                                        \
    X(required, cuKernelGetAttribute, (int *, int, void *, int))                             \
    X(required, cuKernelSetAttribute, (int, int, void *, int))                               \
    X(required, cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *, void *, int, size_t))   \
    X(required, cuLaunchKernel,                                                              \
      (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *, \
       void **, void **))                                                                    \
    X(required, cuLaunchKernelEx, (const kiln_cuda_launch *, void *, void **, void **))      \
    X(required, cuEventCreate, (void **, unsigned))                                          \
    X(required, cuEventDestroy_v2, (void *))                                                 \
    X(required, cuEventRecord, (void *, void *))                                             \
    X(required, cuEventQuery, (void *))                                                      \
    X(required, cuEventSynchronize, (void *))                                                \
    X(required, cuStreamWaitEvent, (void *, void *, unsigned))                               \
    X(required, cuThreadExchangeStreamCaptureMode, (int *))                                  \
    X(required, cuStreamGetCaptureInfo_v2,                                                   \
      (void *, int *, uint64_t *, void **, void *const **, size_t *))                        \
    X(required, cuUserObjectCreate, (void **, void *, void (*)(void *), unsigned, unsigned)) \
    X(required, cuGraphRetainUserObject, (void *, void *, unsigned, unsigned))

/* Those that only cuda_streams.c calls. */
#define KILN_CUDA_STREAM_FUNCTIONS(X)                                                         \
    X(required, cuStreamCreate, (void **, unsigned))                                          \
    X(required, cuStreamDestroy_v2, (void *))                                                 \
    X(required, cuMemsetD8Async, (kiln_cuda_address, unsigned char, size_t, void *))          \
    X(required, cuMemcpyHtoDAsync_v2, (kiln_cuda_address, const void *, size_t, void *))      \
    X(required, cuMemcpyDtoHAsync_v2, (void *, kiln_cuda_address, size_t, void *))            \
    X(required, cuMemcpyDtoDAsync_v2, (kiln_cuda_address, kiln_cuda_address, size_t, void *)) \
    X(required, cuMemHostAlloc, (void **, size_t, unsigned))                                  \
    X(required, cuMemFreeHost, (void *))                                                      \
    X(required, cuEventElapsedTime, (float *, void *, void *))                                \
    X(optional, cuLaunchHostFunc, (void *, void (*)(void *), void *))

#endif
