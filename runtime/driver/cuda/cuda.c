/* NVIDIA, through library handles (CUDA 12.0 and later). Those belong to no context, so one handle
 * serves the caller's own contexts and survives a device reset. */
#include "cuda_context.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define IMPORT(need, function, parameters) KILN_IMPORT(kiln_cuda_functions, need, function)

static kiln_status start(int *out_count) {
    static const kiln_import imports[] = {KILN_CUDA_FUNCTIONS(IMPORT){0}};
    KILN_TRY(kiln_dynlib_open(&kiln_cuda_library, &kiln_cuda_dynlib));
    const char *missing = kiln_dynlib_bind(kiln_cuda_dynlib.handle, imports, &kiln_cuda);
    const char *path = kiln_dynlib_path(kiln_cuda_dynlib.handle);
    int result = kiln_cuda.cuInit ? kiln_cuda.cuInit(0) : 0;
    if (result == KILN_CUDA_ERROR_STUB_LIBRARY) {
        kiln_cuda_dynlib.installed = false;
        return KILN_FAIL(KILN_ERROR_NO_DRIVER,
                         "no driver: %s is the CUDA toolkit's stub; take its folder off the "
                         "library path, or install the driver",
                         path);
    }
    if (missing)
        return KILN_FAIL(KILN_ERROR_NO_DRIVER,
                         "no driver: %s lacks %s; kiln needs a driver for CUDA 12.0 (525) or later",
                         path, missing);
    *out_count = 0;
    if (result == KILN_CUDA_ERROR_NO_DEVICE)
        return KILN_OK;
    KILN_TRY(kiln_cuda_check(result, "cuInit"));
    return KILN_CUDA_CALL(cuDeviceGetCount, out_count);
}

static kiln_status describe(kiln_device *device) {
    static const int attributes[] = {KILN_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                                     KILN_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                                     KILN_CU_DEVICE_ATTRIBUTE_WARP_SIZE,
                                     KILN_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT};
    kiln_device_info *info = &device->info;
    int values[4], version;
    KILN_TRY(KILN_CUDA_CALL(cuDriverGetVersion, &version));
    KILN_TRY(KILN_CUDA_CALL(cuDeviceGet, &device->handle, device->ordinal));
    KILN_TRY(KILN_CUDA_CALL(cuDeviceGetName, info->name, sizeof info->name - 1, device->handle));
    for (int i = 0; i < 4; i++)
        KILN_TRY(KILN_CUDA_CALL(cuDeviceGetAttribute, &values[i], attributes[i], device->handle));
    snprintf(info->architecture, sizeof info->architecture, "sm_%d%d", values[0], values[1]);
    info->warp_size = (uint32_t)values[2];
    info->multiprocessors = (uint32_t)values[3];
    info->driver_version = (uint32_t)version;
    return KILN_OK;
}

static void release(kiln_device *device) {
    kiln_cuda.cuDevicePrimaryCtxRelease_v2(device->handle);
}

static kiln_status allocate(kiln_device *device, size_t bytes, void **out) {
    KILN_CUDA_RETURN_CALL(device, NULL, cuMemAlloc_v2, (kiln_cuda_address *)out, bytes);
}

static kiln_status deallocate(kiln_device *device, void *memory) {
    KILN_CUDA_RETURN_CALL(device, NULL, cuMemFree_v2, (uintptr_t)memory);
}

/* From pageable memory the driver may return before the bytes have arrived, and a non-blocking
 * stream would not wait for them. */
static int upload(void *dst, const void *src, size_t bytes) {
    int result = kiln_cuda.cuMemcpyHtoD_v2((uintptr_t)dst, src, bytes);
    return result ? result : kiln_cuda.cuStreamSynchronize(NULL);
}

static kiln_status copy(kiln_device *device, void *dst, const void *src, size_t bytes,
                        bool to_device) {
    KILN_CUDA_RETURN_IN_CONTEXT(device, NULL, "cuMemcpy",
                                to_device ? upload(dst, src, bytes)
                                          : kiln_cuda.cuMemcpyDtoH_v2(dst, (uintptr_t)src, bytes));
}

static kiln_status sync_stream(kiln_device *device, void *stream) {
    KILN_CUDA_RETURN_CALL(device, stream, cuStreamSynchronize, stream);
}

static kiln_status load(kiln_device *device, kiln_module *module, size_t size) {
    (void)device;
    (void)size;
    int result =
        kiln_cuda.cuLibraryLoadData(&module->handle, module->image, NULL, NULL, 0, NULL, NULL, 0);
    free(module->image);
    module->image = NULL;
    return kiln_cuda_check(result, "cuLibraryLoadData");
}

static void unload(kiln_module *module) {
    kiln_cuda.cuLibraryUnload(module->handle);
}

static kiln_status find_function(kiln_device *device, kiln_module *module, const char *symbol,
                                 void **out) {
    (void)device;
    return KILN_CUDA_CALL(cuLibraryGetKernel, out, module->handle, symbol);
}

static kiln_status find_global(kiln_device *device, kiln_module *module, const char *symbol,
                               void **out, size_t *out_bytes) {
    KILN_CUDA_RETURN_CALL(device, NULL, cuLibraryGetGlobal, (kiln_cuda_address *)out, out_bytes,
                          module->handle, symbol);
}

static int resident_function(void *kernel, void **out) {
    int result = kiln_cuda.cuKernelGetFunction(out, kernel);
    return result == 0 && kiln_cuda.cuFuncLoad ? kiln_cuda.cuFuncLoad(*out) : result;
}

static kiln_status realize(kiln_device *device, void *kernel, void **out) {
    KILN_CUDA_RETURN_IN_CONTEXT(device, NULL, "cuKernelGetFunction",
                                resident_function(kernel, out));
}

static int blocks_per_multiprocessor(void *kernel, int threads, uint32_t shared_bytes, int *out) {
    void *function;
    int result = kiln_cuda.cuKernelGetFunction(&function, kernel);
    return result ? result
                  : kiln_cuda.cuOccupancyMaxActiveBlocksPerMultiprocessor(out, function, threads,
                                                                          shared_bytes);
}

static kiln_status occupancy(kiln_device *device, void *kernel, int threads, uint32_t shared_bytes,
                             int *out) {
    KILN_CUDA_RETURN_IN_CONTEXT(device, NULL, "cuOccupancyMaxActiveBlocksPerMultiprocessor",
                                blocks_per_multiprocessor(kernel, threads, shared_bytes, out));
}

static kiln_status allow_shared(kiln_device *device, void *kernel, uint32_t bytes,
                                uint32_t *out_limit) {
    const int attribute = KILN_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    int limit = 0;
    KILN_TRY(KILN_CUDA_CALL(cuKernelGetAttribute, &limit, attribute, kernel, device->handle));
    *out_limit = (uint32_t)limit > bytes ? (uint32_t)limit : bytes;
    if ((uint32_t)limit >= bytes)
        return KILN_OK;
    kiln_status status =
        KILN_CUDA_CALL(cuKernelSetAttribute, attribute, bytes > INT_MAX ? INT_MAX : (int)bytes,
                       kernel, device->handle);
    if (status != KILN_OK && kiln_cuda.cuDeviceGetAttribute(
                                 &limit, KILN_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                                 device->handle) == 0)
        kiln_error_prepend(
            "%u bytes of dynamic shared memory (the device gives a block %d, static included)",
            bytes, limit);
    return status;
}

const kiln_driver kiln_cuda_driver = {
    .name = "cuda",
    .vendor = KILN_VENDOR_CUDA,
    .start = start,
    .describe = describe,
    .alloc = allocate,
    .free = deallocate,
    .copy = copy,
    .sync = sync_stream,
    .load = load,
    .unload = unload,
    .function = find_function,
    .global = find_global,
    .occupancy = occupancy,
    .launch = kiln_cuda_launch_kernel,
    .release = release,
    .library = &kiln_cuda_dynlib,
    .pool = &kiln_cuda_pool,
    .realize = realize,
    .allow_shared = allow_shared,
};
