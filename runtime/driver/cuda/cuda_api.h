/* The slice of the CUDA driver API that kiln calls. tests/doubles/abi_cuda.cpp holds every line of
 * it against NVIDIA's cuda.h. Handles are void *, and enums are int. */
#ifndef KILN_CUDA_API_H
#define KILN_CUDA_API_H

#include <stddef.h>

/* X(name without its KILN_ prefix, value) */
#define KILN_CUDA_CONSTANTS(X)                                   \
    X(CUDA_ERROR_OUT_OF_MEMORY, 2)                               \
    X(CUDA_ERROR_NOT_INITIALIZED, 3)                             \
    X(CUDA_ERROR_DEINITIALIZED, 4)                               \
    X(CUDA_ERROR_STUB_LIBRARY, 34)                               \
    X(CUDA_ERROR_NO_DEVICE, 100)                                 \
    X(CUDA_ERROR_INVALID_CONTEXT, 201)                           \
    X(CUDA_ERROR_CONTEXT_IS_DESTROYED, 709)                      \
    X(CU_DEVICE_ATTRIBUTE_WARP_SIZE, 10)                         \
    X(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)              \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75)          \
    X(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76)          \
    X(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 97) \
    X(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 8)        \
    X(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 14)   \
    X(CU_LAUNCH_ATTRIBUTE_COOPERATIVE, 2)                        \
    X(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, 4)                  \
    X(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 6)

#define KILN_CUDA_ENUMERATOR(name, value) KILN_##name = (value),
enum { KILN_CUDA_CONSTANTS(KILN_CUDA_ENUMERATOR) };

/* Stream handles up to this one (NULL, legacy, per-thread) belong to whichever context is current.
 */
#define KILN_CU_STREAM_PER_THREAD 2U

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

/* X(required "!" or optional "?", field, exported symbol, parameters) */
#define KILN_CUDA_FUNCTIONS(X)                                                                   \
    X("!", init, cuInit, (unsigned))                                                             \
    X("!", version, cuDriverGetVersion, (int *))                                                 \
    X("?", error_name, cuGetErrorName, (int, const char **))                                     \
    X("!", device_count, cuDeviceGetCount, (int *))                                              \
    X("!", device, cuDeviceGet, (int *, int))                                                    \
    X("!", device_name, cuDeviceGetName, (char *, int, int))                                     \
    X("!", device_attribute, cuDeviceGetAttribute, (int *, int, int))                            \
    X("!", retain, cuDevicePrimaryCtxRetain, (void **, int))                                     \
    X("!", release, cuDevicePrimaryCtxRelease_v2, (int))                                         \
    X("!", current, cuCtxGetCurrent, (void **))                                                  \
    X("!", current_device, cuCtxGetDevice, (int *))                                              \
    X("?", context_id, cuCtxGetId, (void *, unsigned long long *))                               \
    X("?", stream_context, cuStreamGetCtx, (void *, void **))                                    \
    X("!", push, cuCtxPushCurrent_v2, (void *))                                                  \
    X("!", pop, cuCtxPopCurrent_v2, (void **))                                                   \
    X("!", alloc, cuMemAlloc_v2, (kiln_cuda_address *, size_t))                                  \
    X("!", free, cuMemFree_v2, (kiln_cuda_address))                                              \
    X("!", to_device, cuMemcpyHtoD_v2, (kiln_cuda_address, const void *, size_t))                \
    X("!", to_host, cuMemcpyDtoH_v2, (void *, kiln_cuda_address, size_t))                        \
    X("!", sync, cuStreamSynchronize, (void *))                                                  \
    X("!", load, cuLibraryLoadData,                                                              \
      (void **, const void *, int *, void **, unsigned, int *, void **, unsigned))               \
    X("!", unload, cuLibraryUnload, (void *))                                                    \
    X("!", kernel, cuLibraryGetKernel, (void **, void *, const char *))                          \
    X("!", global, cuLibraryGetGlobal, (kiln_cuda_address *, size_t *, void *, const char *))    \
    X("!", function, cuKernelGetFunction, (void **, void *))                                     \
    X("?", load_function, cuFuncLoad, (void *))                                                  \
    X("!", get_attribute, cuKernelGetAttribute, (int *, int, void *, int))                       \
    X("!", set_attribute, cuKernelSetAttribute, (int, int, void *, int))                         \
    X("!", occupancy, cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *, void *, int, size_t)) \
    X("!", launch, cuLaunchKernel,                                                               \
      (void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void *,     \
       void **, void **))                                                                        \
    X("!", launch_ex, cuLaunchKernelEx, (const kiln_cuda_launch *, void *, void **, void **))

#endif
