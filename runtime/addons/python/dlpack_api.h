/* The part of DLPack 1's ABI that a consumer needs, under DLPack's own names. */
#ifndef PYTHON_DLPACK_API_H
#define PYTHON_DLPACK_API_H

#include <stdint.h>

enum { DLPACK_MAJOR_VERSION = 1, DLPACK_FLAG_BITMASK_READ_ONLY = 1 };
enum { DLPACK_FLAG_BITMASK_IS_COPIED = 2 };

enum {
    kDLCPU = 1,
    kDLCUDA = 2,
    kDLCUDAHost = 3,
    kDLROCM = 10,
    kDLROCMHost = 11,
    kDLCUDAManaged = 13
};

enum {
    kDLInt = 0,
    kDLUInt = 1,
    kDLFloat = 2,
    kDLOpaqueHandle = 3,
    kDLBfloat = 4,
    kDLComplex = 5,
    kDLBool = 6,
    kDLFloat8_e4m3fn = 10,
    kDLFloat8_e4m3fnuz = 11,
    kDLFloat8_e5m2 = 12,
    kDLFloat8_e5m2fnuz = 13,
    kDLFloat8_e8m0fnu = 14
};

typedef struct {
    uint32_t major, minor;
} DLPackVersion;

typedef struct {
    int32_t device_type, device_id;
} DLDevice;

typedef struct {
    uint8_t code, bits;
    uint16_t lanes;
} DLDataType;

/* The capsule "dltensor" points at a struct that starts with one of these. */
typedef struct {
    void *data;
    DLDevice device;
    int32_t ndim;
    DLDataType dtype;
    int64_t *shape, *strides; /* strides count elements; NULL means row-major */
    uint64_t byte_offset;
} DLTensor;

/* In the capsule "dltensor_versioned". */
typedef struct {
    DLPackVersion version;
    void *manager_ctx;
    void (*deleter)(void *self);
    uint64_t flags;
    DLTensor dl_tensor;
} DLManagedTensorVersioned;

/* In the capsule "dlpack_exchange_api". Its functions return 0, or set a Python exception. */
typedef struct {
    DLPackVersion version;
    void *prev_api;
    void (*managed_tensor_allocator)(void);
    void (*managed_tensor_from_py_object_no_sync)(void);
    void (*managed_tensor_to_py_object_no_sync)(void);
    int (*dltensor_from_py_object_no_sync)(void *py_object, DLTensor *out); /* may be NULL */
    int (*current_work_stream)(int32_t device_type, int32_t device_id, void **out);
} DLPackExchangeAPI;

#endif
