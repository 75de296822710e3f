/* AMD, through HIP's module API. A module belongs to the device that was current at its load. */
#include "driver.h"
#include "dynlib.h"
#include "hip_api.h"
#include "os.h"

#include <stdio.h>

static struct {
    KILN_HIP_FUNCTIONS(KILN_DYNLIB_FIELD)
    KILN_HIP_NEWER_FUNCTIONS(KILN_DYNLIB_FIELD)
    kiln_hip_error_name error_name;
} hip;
static void *library;

/* HIP does not notice a fork, and a child has none of the threads that it would wait for. */
enum { FORKED = -1 };
static unsigned forks_at_start;

static kiln_status check(int result, const char *call) {
    if (result == 0)
        return KILN_OK;
    if (result == FORKED)
        return KILN_FAIL(KILN_ERROR_DRIVER, KILN_FORKED);
    return KILN_FAIL(result == KILN_hipErrorOutOfMemory ? KILN_ERROR_MEMORY : KILN_ERROR_DRIVER,
                     "%s failed: %s (%d)", call,
                     hip.error_name ? hip.error_name(result) : "HIP error", result);
}

static kiln_status start(int *out_count) {
    static const char symbols[] = KILN_HIP_FUNCTIONS(KILN_DYNLIB_NAME)
        KILN_HIP_NEWER_FUNCTIONS(KILN_DYNLIB_NAME) "?hipGetErrorName\0";
    KILN_TRY(kiln_dynlib_open("KILN_HIP_LIBRARY", KILN_HIP_FILES, &library));
    const char *missing = kiln_dynlib_bind(library, symbols, &hip);
    if (!missing && !hip.properties && !hip.old_properties)
        missing = "hipGetDeviceProperties";
    if (missing)
        return KILN_FAIL(KILN_ERROR_NO_DRIVER, "no driver: %s lacks %s; kiln needs ROCm 5 or later",
                         kiln_dynlib_path(library), missing);
    forks_at_start = kiln_os_forks();
    int result = hip.device_count(out_count);
    if (result == KILN_hipErrorNoDevice)
        return KILN_FAIL(KILN_ERROR_NO_DEVICE, "%s finds no device", kiln_dynlib_path(library));
    return check(result, "hipGetDeviceCount");
}

static kiln_status describe(kiln_device *device) {
    _Alignas(16) char properties[KILN_HIP_R0600_PROPERTIES_BYTES] = {0};
    kiln_device_info *info = &device->info;
    int version, warp_size, multiprocessors;
    KILN_TRY(check(hip.version(&version), "hipRuntimeGetVersion"));
    KILN_TRY(
        check((hip.properties ? hip.properties : hip.old_properties)(properties, device->ordinal),
              "hipGetDeviceProperties"));
    KILN_TRY(
        check(hip.device_attribute(&warp_size, KILN_hipDeviceAttributeWarpSize, device->ordinal),
              "hipDeviceGetAttribute"));
    KILN_TRY(
        check(hip.device_attribute(&multiprocessors, KILN_hipDeviceAttributeMultiprocessorCount,
                                   device->ordinal),
              "hipDeviceGetAttribute"));
    size_t offset =
        hip.properties ? KILN_HIP_R0600_ARCHITECTURE_OFFSET : KILN_HIP_OLD_ARCHITECTURE_OFFSET;
    memcpy(info->name, properties, sizeof info->name - 1);
    snprintf(info->architecture, sizeof info->architecture, "%.63s", properties + offset);
    info->warp_size = (uint32_t)warp_size;
    info->multiprocessors = (uint32_t)multiprocessors;
    /* HIP counts 10,000,000 * major + 100,000 * minor + patch. */
    info->driver_version = (uint32_t)(version / 10000000 * 1000 + version / 100000 % 100 * 10);
    return KILN_OK;
}

static int enter(kiln_device *device, int *out_previous) {
    *out_previous = device->ordinal;
    int result = kiln_os_forks() == forks_at_start ? hip.current(out_previous) : FORKED;
    return result || *out_previous == device->ordinal ? result : hip.select(device->ordinal);
}

static kiln_status leave(kiln_device *device, int previous, int result, const char *call) {
    if (previous != device->ordinal)
        hip.select(previous);
    return check(result, call);
}

#define RETURN_ON_DEVICE(device, name, call)                            \
    do {                                                                \
        int previous;                                                   \
        int result = enter(device, &previous);                          \
        return leave(device, previous, result ? result : (call), name); \
    } while (0)

static kiln_status enter_stream(kiln_device *device, void *stream, kiln_stream_scope *out) {
    (void)stream;
    out->context = 0;
    out->library = library;
    return check(enter(device, &out->previous), "hipSetDevice");
}

static void leave_stream(kiln_device *device, const kiln_stream_scope *entered) {
    leave(device, entered->previous, 0, "");
}

static kiln_status allocate(kiln_device *device, size_t bytes, void **out) {
    RETURN_ON_DEVICE(device, "hipMalloc", hip.alloc(out, bytes));
}

static kiln_status deallocate(kiln_device *device, void *memory) {
    RETURN_ON_DEVICE(device, "hipFree", hip.free(memory));
}

static uint64_t identify(void *memory) {
    uint64_t id = 0;
    return hip.pointer_attribute &&
                   hip.pointer_attribute(&id, KILN_HIP_POINTER_ATTRIBUTE_BUFFER_ID, memory) == 0
               ? id + 1
               : 0;
}

static kiln_status copy(kiln_device *device, void *dst, const void *src, size_t bytes,
                        bool to_device) {
    RETURN_ON_DEVICE(device, "hipMemcpy",
                     (to_device ? hip.to_device : hip.to_host)(dst, (void *)src, bytes));
}

static kiln_status sync_stream(kiln_device *device, void *stream) {
    RETURN_ON_DEVICE(device, "hipStreamSynchronize", hip.sync(stream));
}

/* HIP does not promise to copy the image, so it stays until the module is unloaded. */
static kiln_status load(kiln_device *device, kiln_module *module, size_t size) {
    (void)size;
    RETURN_ON_DEVICE(device, "hipModuleLoadData", hip.load(&module->handle, module->image));
}

static void unload(kiln_module *module) {
    if (kiln_os_forks() == forks_at_start)
        hip.unload(module->handle);
}

static kiln_status find_function(kiln_device *device, kiln_module *module, const char *symbol,
                                 void **out) {
    RETURN_ON_DEVICE(device, "hipModuleGetFunction", hip.function(out, module->handle, symbol));
}

static kiln_status find_global(kiln_device *device, kiln_module *module, const char *symbol,
                               void **out, size_t *out_bytes) {
    RETURN_ON_DEVICE(device, "hipModuleGetGlobal",
                     hip.global(out, out_bytes, module->handle, symbol));
}

static kiln_status occupancy(kiln_device *device, void *function, int threads,
                             uint32_t shared_bytes, int *out) {
    RETURN_ON_DEVICE(device, "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor",
                     hip.occupancy(out, function, threads, shared_bytes));
}

static kiln_status launch(kiln_device *device, void *function, const kiln_launch_config *config,
                          void **args, const kiln_launch_extras *extras) {
    kiln_dim3 grid = config->grid, block = config->block;
    /* The dispatch packet counts threads, not blocks, in 32 bits. */
    if (((uint64_t)grid.x * block.x | (uint64_t)grid.y * block.y | (uint64_t)grid.z * block.z) >>
        32)
        return KILN_FAIL(KILN_ERROR_ARGUMENT,
                         "HIP takes fewer than 2^32 threads in each dimension");
    if (extras && extras->cluster.x)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "HIP devices have no clusters");
    if (extras && extras->cooperative) {
        if (!hip.launch_cooperative)
            return KILN_FAIL(
                KILN_ERROR_UNSUPPORTED,
                "this HIP runtime lacks hipModuleLaunchCooperativeKernel; update ROCm");
        RETURN_ON_DEVICE(device, "hipModuleLaunchCooperativeKernel",
                         hip.launch_cooperative(function, grid.x, grid.y, grid.z, block.x, block.y,
                                                block.z, config->shared_bytes, config->stream,
                                                args));
    }
    RETURN_ON_DEVICE(device, "hipModuleLaunchKernel",
                     hip.launch(function, grid.x, grid.y, grid.z, block.x, block.y, block.z,
                                config->shared_bytes, config->stream, args, NULL));
}

const kiln_driver kiln_hip_driver = {
    .name = "hip",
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
    .enter = enter_stream,
    .leave = leave_stream,
    .identify = identify,
};
