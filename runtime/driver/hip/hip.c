/* AMD, through HIP's module API. A module belongs to the device that was current at its load. */
#include "hip_device.h"
#include "os.h"

#include <stdio.h>

#define IMPORT(need, function, parameters) KILN_IMPORT(kiln_hip_functions, need, function)

static kiln_status start(int *out_count) {
    // clang-format off
    static const kiln_import imports[] = {
        KILN_HIP_FUNCTIONS(IMPORT)
        KILN_HIP_6_FUNCTIONS(IMPORT)
        KILN_HIP_7_FUNCTIONS(IMPORT)
        KILN_IMPORT(kiln_hip_functions, optional, hipGetErrorName)
        {0}};
    // clang-format on
    KILN_TRY(kiln_dynlib_open(&kiln_hip_library, &kiln_hip_dynlib));
    const char *missing = kiln_dynlib_bind(kiln_hip_dynlib.handle, imports, &kiln_hip);
    const char *path = kiln_dynlib_path(kiln_hip_dynlib.handle);
    if (!missing && !kiln_hip.hipGetDevicePropertiesR0600 && !kiln_hip.hipGetDeviceProperties)
        missing = "hipGetDeviceProperties";
    if (missing)
        return KILN_FAIL(KILN_ERROR_NO_DRIVER, "no driver: %s lacks %s; kiln needs ROCm 5 or later",
                         path, missing);
    kiln_hip_forks_at_start = kiln_os_forks();
    int result = kiln_hip.hipGetDeviceCount(out_count);
    if (result == KILN_hipErrorNoDevice)
        return KILN_FAIL(KILN_ERROR_NO_DEVICE, "%s finds no device", path);
    return kiln_hip_check(result, "hipGetDeviceCount");
}

static kiln_status describe(kiln_device *device) {
    _Alignas(16) char properties[KILN_HIP_R0600_PROPERTIES_BYTES] = {0};
    kiln_device_info *info = &device->info;
    int version, warp_size, multiprocessors;
    KILN_TRY(kiln_hip_check(kiln_hip.hipRuntimeGetVersion(&version), "hipRuntimeGetVersion"));
    KILN_TRY(kiln_hip_check((kiln_hip.hipGetDevicePropertiesR0600
                                 ? kiln_hip.hipGetDevicePropertiesR0600
                                 : kiln_hip.hipGetDeviceProperties)(properties, device->ordinal),
                            "hipGetDeviceProperties"));
    KILN_TRY(kiln_hip_check(kiln_hip.hipDeviceGetAttribute(
                                &warp_size, KILN_hipDeviceAttributeWarpSize, device->ordinal),
                            "hipDeviceGetAttribute"));
    KILN_TRY(kiln_hip_check(
        kiln_hip.hipDeviceGetAttribute(&multiprocessors, KILN_hipDeviceAttributeMultiprocessorCount,
                                       device->ordinal),
        "hipDeviceGetAttribute"));
    size_t offset = kiln_hip.hipGetDevicePropertiesR0600 ? KILN_HIP_R0600_ARCHITECTURE_OFFSET
                                                         : KILN_HIP_OLD_ARCHITECTURE_OFFSET;
    memcpy(info->name, properties, sizeof info->name - 1);
    snprintf(info->architecture, sizeof info->architecture, "%.63s", properties + offset);
    info->warp_size = (uint32_t)warp_size;
    info->multiprocessors = (uint32_t)multiprocessors;
    /* HIP counts 10,000,000 * major + 100,000 * minor + patch. */
    info->driver_version = (uint32_t)(version / 10000000 * 1000 + version / 100000 % 100 * 10);
    return KILN_OK;
}

static kiln_status allocate(kiln_device *device, size_t bytes, void **out) {
    KILN_HIP_RETURN_CALL(device, hipMalloc, out, bytes);
}

static kiln_status deallocate(kiln_device *device, void *memory) {
    KILN_HIP_RETURN_CALL(device, hipFree, memory);
}

static kiln_status copy(kiln_device *device, void *dst, const void *src, size_t bytes,
                        bool to_device) {
    if (to_device)
        KILN_HIP_RETURN_CALL(device, hipMemcpyHtoD, dst, (void *)src, bytes);
    KILN_HIP_RETURN_CALL(device, hipMemcpyDtoH, dst, (void *)src, bytes);
}

static kiln_status sync_stream(kiln_device *device, void *stream) {
    KILN_HIP_RETURN_CALL(device, hipStreamSynchronize, stream);
}

/* HIP does not promise to copy the image, so it stays until the module is unloaded. */
static kiln_status load(kiln_device *device, kiln_module *module, size_t size) {
    (void)size;
    KILN_HIP_RETURN_CALL(device, hipModuleLoadData, &module->handle, module->image);
}

static void unload(kiln_module *module) {
    if (kiln_os_forks() == kiln_hip_forks_at_start)
        kiln_hip.hipModuleUnload(module->handle);
}

static kiln_status find_function(kiln_device *device, kiln_module *module, const char *symbol,
                                 void **out) {
    KILN_HIP_RETURN_CALL(device, hipModuleGetFunction, out, module->handle, symbol);
}

static kiln_status find_global(kiln_device *device, kiln_module *module, const char *symbol,
                               void **out, size_t *out_bytes) {
    KILN_HIP_RETURN_CALL(device, hipModuleGetGlobal, out, out_bytes, module->handle, symbol);
}

static kiln_status occupancy(kiln_device *device, void *function, int threads,
                             uint32_t shared_bytes, int *out) {
    KILN_HIP_RETURN_CALL(device, hipModuleOccupancyMaxActiveBlocksPerMultiprocessor, out, function,
                         threads, shared_bytes);
}

static kiln_status launch_clusters(kiln_device *device, void *function,
                                   const kiln_launch_config *config, void **args,
                                   const kiln_launch_extras *extras) {
    static const char family[] = "gfx125";
    if (strncmp(device->info.architecture, family, sizeof family - 1) != 0)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "clusters need gfx1250 or gfx1251; this is %s",
                         device->info.architecture);
    if (!kiln_hip.hipDrvLaunchKernelEx)
        return KILN_FAIL(
            KILN_ERROR_UNSUPPORTED,
            "this HIP runtime lacks hipDrvLaunchKernelEx, which clusters need; update ROCm");
    kiln_hip_attribute attributes[] = {
        {.id = KILN_hipLaunchAttributeClusterDimension,
         .value.words = {extras->cluster.x, extras->cluster.y, extras->cluster.z}},
        {.id = KILN_hipLaunchAttributeCooperative, .value.words = {extras->cooperative}},
    };
    kiln_hip_launch whole = {.grid = {config->grid.x, config->grid.y, config->grid.z},
                             .block = {config->block.x, config->block.y, config->block.z},
                             .shared_bytes = config->shared_bytes,
                             .stream = config->stream,
                             .attributes = attributes,
                             .attribute_count = 2};
    KILN_HIP_RETURN_CALL(device, hipDrvLaunchKernelEx, &whole, function, args, NULL);
}

static kiln_status launch(kiln_device *device, kiln_loaded_kernel *kernel,
                          const kiln_launch_config *config, void **args,
                          const kiln_launch_extras *extras) {
    void *function = kernel->handle;
    kiln_dim3 grid = config->grid, block = config->block;
    /* The dispatch packet counts threads, not blocks, in 32 bits. */
    if (((uint64_t)grid.x * block.x | (uint64_t)grid.y * block.y | (uint64_t)grid.z * block.z) >>
        32)
        return KILN_FAIL(KILN_ERROR_ARGUMENT,
                         "HIP takes fewer than 2^32 threads in each dimension");
    if (extras && extras->cluster.x)
        return launch_clusters(device, function, config, args, extras);
    if (extras && extras->cooperative) {
        if (!kiln_hip.hipModuleLaunchCooperativeKernel)
            return KILN_FAIL(
                KILN_ERROR_UNSUPPORTED,
                "this HIP runtime lacks hipModuleLaunchCooperativeKernel; update ROCm");
        KILN_HIP_RETURN_CALL(device, hipModuleLaunchCooperativeKernel, function, grid.x, grid.y,
                             grid.z, block.x, block.y, block.z, config->shared_bytes,
                             config->stream, args);
    }
    KILN_HIP_RETURN_CALL(device, hipModuleLaunchKernel, function, grid.x, grid.y, grid.z, block.x,
                         block.y, block.z, config->shared_bytes, config->stream, args, NULL);
}

const kiln_driver kiln_hip_driver = {
    .name = "hip",
    .vendor = KILN_VENDOR_HIP,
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
    .launch = launch,
    .library = &kiln_hip_dynlib,
    .pool = &kiln_hip_pool,
    .hidden_globals = "HIP finds a static variable",
};
