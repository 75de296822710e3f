/* The slice of CUDA and HIP that imports things. HIP copies CUDA's calls and most of its structs.
 * tests/programs/interop/abi.cpp holds these against the vendors' headers. */
#ifndef KILN_VENDOR_API_H
#define KILN_VENDOR_API_H

#include <stddef.h>

enum {
    KILN_EXTERNAL_DEDICATED = 1,
    KILN_ARRAY_SURFACE = 2,
    KILN_ARRAY_COLOR_ATTACHMENT = 0x20,
    KILN_CU_TIMELINE_SEMAPHORES = 114, /* a device attribute */
    KILN_HIP_R0600_LUID_OFFSET = 272
};

typedef union {
    int fd;
    struct {
        void *handle;
        const void *name;
    } win32;
} kiln_external_handle;

typedef struct {
    int type;
    kiln_external_handle handle;
    unsigned long long size;
    unsigned flags, reserved[16];
} kiln_external_memory;

typedef struct {
    unsigned long long offset, size;
    unsigned flags, reserved[16];
} kiln_external_buffer;

typedef struct {
    int type;
    kiln_external_handle handle;
    unsigned flags, reserved[16];
} kiln_external_semaphore;

/* For waits and signals alike; a signal leaves `timeout_ms` 0. HIP 5 agrees only on `value`. */
typedef struct {
    unsigned long long value, unused, key;
    unsigned timeout_ms, reserved[29];
} kiln_external_operation;

typedef struct {
    unsigned long long offset;
    struct {
        size_t width, height, depth;
        int format;
        unsigned channels, flags;
    } array;
    unsigned levels, reserved[16];
} kiln_cuda_mipmap;

typedef struct {
    unsigned long long offset;
    int bits[4], kind;
    size_t width, height, depth;
    unsigned flags, levels;
} kiln_hip_mipmap;

typedef union {
    kiln_cuda_mipmap cuda;
    kiln_hip_mipmap hip;
} kiln_external_mipmap;

/* A resource description of type 0, which is an array. */
typedef struct {
    int type;
    void *array;
    unsigned reserved[32];
} kiln_array_resource;

/* X(field, CUDA's symbol, HIP's symbol, parameters). Device addresses are void *. */
#define KILN_MEMORY_CALLS(X)                                                         \
    X(import_memory, cuImportExternalMemory, hipImportExternalMemory,                \
      (void **, const kiln_external_memory *))                                       \
    X(destroy_memory, cuDestroyExternalMemory, hipDestroyExternalMemory, (void *))   \
    X(map_buffer, cuExternalMemoryGetMappedBuffer, hipExternalMemoryGetMappedBuffer, \
      (void **, void *, const kiln_external_buffer *))                               \
    X(unmap_buffer, cuMemFree_v2, hipFree, (void *))

#define KILN_IMAGE_CALLS(X)                                                                      \
    X(map_image, cuExternalMemoryGetMappedMipmappedArray,                                        \
      hipExternalMemoryGetMappedMipmappedArray, (void **, void *, const kiln_external_mipmap *)) \
    X(unmap_image, cuMipmappedArrayDestroy, hipFreeMipmappedArray, (void *))                     \
    X(level, cuMipmappedArrayGetLevel, hipGetMipmappedArrayLevel, (void **, void *, unsigned))   \
    X(create_surface, cuSurfObjectCreate, hipCreateSurfaceObject,                                \
      (unsigned long long *, const kiln_array_resource *))                                       \
    X(destroy_surface, cuSurfObjectDestroy, hipDestroySurfaceObject, (unsigned long long))

#define KILN_SEMAPHORE_CALLS(X)                                                             \
    X(import_semaphore, cuImportExternalSemaphore, hipImportExternalSemaphore,              \
      (void **, const kiln_external_semaphore *))                                           \
    X(destroy_semaphore, cuDestroyExternalSemaphore, hipDestroyExternalSemaphore, (void *)) \
    X(wait, cuWaitExternalSemaphoresAsync, hipWaitExternalSemaphoresAsync,                  \
      (void *const *, const kiln_external_operation *, unsigned, void *))                   \
    X(signal, cuSignalExternalSemaphoresAsync, hipSignalExternalSemaphoresAsync,            \
      (void *const *, const kiln_external_operation *, unsigned, void *))

#endif
