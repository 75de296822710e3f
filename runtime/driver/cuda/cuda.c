/* NVIDIA, through library handles (CUDA 12.0 and later). Those belong to no context, so one handle
 * serves the caller's own contexts and survives a device reset. */
#include "cuda_api.h"
#include "driver.h"
#include "dynlib.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum { PORTABLE_CLUSTER_BLOCKS = 8, FIRST_CLUSTER_ARCHITECTURE = 90 };

static struct { KILN_CUDA_FUNCTIONS(KILN_DYNLIB_FIELD) } cu;
static void *library;

static kiln_status failure(int result, const char *call) {
    const char *name = NULL;
    if (cu.error_name)
        cu.error_name(result, &name);
    /* kiln calls cuInit first, so only a fork leaves the driver uninitialized. */
    const char *cause = result == KILN_CUDA_ERROR_NOT_INITIALIZED ? ": " KILN_FORKED
                        : result == KILN_CUDA_ERROR_DEINITIALIZED
                            ? ": the process is exiting, and the driver has shut down"
                            : "";
    return KILN_FAIL(result == KILN_CUDA_ERROR_OUT_OF_MEMORY ? KILN_ERROR_MEMORY
                                                             : KILN_ERROR_DRIVER,
                     "%s failed: %s (%d)%s", call, name ? name : "CUDA error", result, cause);
}

static kiln_status check(int result, const char *call) {
    return result ? failure(result, call) : KILN_OK;
}

static kiln_status start(int *out_count) {
    KILN_TRY(kiln_dynlib_open("KILN_CUDA_LIBRARY", KILN_CUDA_FILES, &library));
    const char *missing = kiln_dynlib_bind(library, KILN_CUDA_FUNCTIONS(KILN_DYNLIB_NAME), &cu);
    const char *path = kiln_dynlib_path(library);
    int result = cu.init ? cu.init(0) : 0;
    if (result == KILN_CUDA_ERROR_STUB_LIBRARY)
        return KILN_FAIL(KILN_ERROR_NO_DRIVER,
                         "no driver: %s is the CUDA toolkit's stub; take its folder off the "
                         "library path, or install the driver",
                         path);
    if (missing)
        return KILN_FAIL(KILN_ERROR_NO_DRIVER,
                         "no driver: %s lacks %s; kiln needs a driver for CUDA 12.0 (525) or later",
                         path, missing);
    *out_count = 0;
    if (result == KILN_CUDA_ERROR_NO_DEVICE)
        return KILN_OK;
    KILN_TRY(check(result, "cuInit"));
    return check(cu.device_count(out_count), "cuDeviceGetCount");
}

static kiln_status describe(kiln_device *device) {
    static const int attributes[] = {KILN_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                                     KILN_CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                                     KILN_CU_DEVICE_ATTRIBUTE_WARP_SIZE,
                                     KILN_CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT};
    kiln_device_info *info = &device->info;
    int values[4], version;
    KILN_TRY(check(cu.version(&version), "cuDriverGetVersion"));
    KILN_TRY(check(cu.device(&device->handle, device->ordinal), "cuDeviceGet"));
    KILN_TRY(check(cu.device_name(info->name, sizeof info->name - 1, device->handle),
                   "cuDeviceGetName"));
    for (int i = 0; i < 4; i++)
        KILN_TRY(check(cu.device_attribute(&values[i], attributes[i], device->handle),
                       "cuDeviceGetAttribute"));
    snprintf(info->architecture, sizeof info->architecture, "sm_%d%d", values[0], values[1]);
    info->warp_size = (uint32_t)values[2];
    info->multiprocessors = (uint32_t)values[3];
    info->driver_version = (uint32_t)version;
    return KILN_OK;
}

/* Takes a hold on the primary context and drops any earlier one. After a reset, this is also what
 * brings the context back. */
static int hold_primary(kiln_device *device) {
    void *context;
    int result = cu.retain(&context, device->handle);
    if (result == 0 && atomic_exchange(&device->context, context))
        cu.release(device->handle);
    return result;
}

static void release(kiln_device *device) {
    if (atomic_exchange(&device->context, NULL))
        cu.release(device->handle);
}

typedef struct {
    int result;
    bool pushed, retried;
} scope;

static bool enter(kiln_device *device, void *stream, scope *state) {
    void *current = NULL;
    int handle;
    state->pushed = false;
    if ((uintptr_t)stream > KILN_CU_STREAM_PER_THREAD ||
        (cu.current(&current) == 0 && current &&
         (current == atomic_load(&device->context) ||
          (cu.current_device(&handle) == 0 && handle == device->handle))))
        return true;
    state->result = atomic_load(&device->context) ? 0 : hold_primary(device);
    if (state->result == 0)
        state->result = cu.push(atomic_load(&device->context));
    state->pushed = state->result == 0;
    return state->pushed;
}

/* Returns whether to run the call again, which is once after a device reset. */
static bool leave(kiln_device *device, scope *state) {
    void *popped;
    if (state->pushed)
        cu.pop(&popped);
    if (state->retried || (state->result != KILN_CUDA_ERROR_CONTEXT_IS_DESTROYED &&
                           state->result != KILN_CUDA_ERROR_INVALID_CONTEXT))
        return false;
    state->retried = true;
    return hold_primary(device) == 0;
}

#define RETURN_IN_CONTEXT(device, stream, name, call) \
    do {                                              \
        scope state = {0};                            \
        do {                                          \
            if (enter(device, stream, &state))        \
                state.result = (call);                \
        } while (leave(device, &state));              \
        return check(state.result, name);             \
    } while (0)

static int identify(void *stream, unsigned long long *out_id, void **out) {
    int result = cu.stream_context(stream, out);
    return result ? result : cu.context_id(*out, out_id);
}

static kiln_status context_of(kiln_device *device, void *stream, unsigned long long *out_id,
                              void **out) {
    RETURN_IN_CONTEXT(device, stream, "cuStreamGetCtx", identify(stream, out_id, out));
}

static kiln_status enter_stream(kiln_device *device, void *stream, kiln_stream_scope *out) {
    unsigned long long id = 0;
    void *context = NULL;
    if (!cu.context_id || !cu.stream_context)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "the driver lacks cuCtxGetId; update it");
    KILN_TRY(context_of(device, stream, &id, &context));
    *out = (kiln_stream_scope){id, library, 0};
    return check(cu.push(context), "cuCtxPushCurrent");
}

static void leave_stream(kiln_device *device, const kiln_stream_scope *entered) {
    void *popped;
    (void)device;
    (void)entered;
    cu.pop(&popped);
}

static kiln_status allocate(kiln_device *device, size_t bytes, void **out) {
    RETURN_IN_CONTEXT(device, NULL, "cuMemAlloc", cu.alloc((kiln_cuda_address *)out, bytes));
}

static kiln_status deallocate(kiln_device *device, void *memory) {
    RETURN_IN_CONTEXT(device, NULL, "cuMemFree", cu.free((uintptr_t)memory));
}

/* From pageable memory the driver may return before the bytes have arrived, and a non-blocking
 * stream would not wait for them. */
static int upload(void *dst, const void *src, size_t bytes) {
    int result = cu.to_device((uintptr_t)dst, src, bytes);
    return result ? result : cu.sync(NULL);
}

static kiln_status copy(kiln_device *device, void *dst, const void *src, size_t bytes,
                        bool to_device) {
    RETURN_IN_CONTEXT(device, NULL, "cuMemcpy",
                      to_device ? upload(dst, src, bytes) : cu.to_host(dst, (uintptr_t)src, bytes));
}

static kiln_status sync_stream(kiln_device *device, void *stream) {
    RETURN_IN_CONTEXT(device, stream, "cuStreamSynchronize", cu.sync(stream));
}

static kiln_status load(kiln_device *device, kiln_module *module, size_t size) {
    (void)device;
    (void)size;
    int result = cu.load(&module->handle, module->image, NULL, NULL, 0, NULL, NULL, 0);
    free(module->image);
    module->image = NULL;
    return check(result, "cuLibraryLoadData");
}

static void unload(kiln_module *module) {
    cu.unload(module->handle);
}

static kiln_status find_function(kiln_device *device, kiln_module *module, const char *symbol,
                                 void **out) {
    (void)device;
    return check(cu.kernel(out, module->handle, symbol), "cuLibraryGetKernel");
}

static kiln_status find_global(kiln_device *device, kiln_module *module, const char *symbol,
                               void **out, size_t *out_bytes) {
    RETURN_IN_CONTEXT(device, NULL, "cuLibraryGetGlobal",
                      cu.global((kiln_cuda_address *)out, out_bytes, module->handle, symbol));
}

static int resident_function(void *kernel, void **out) {
    int result = cu.function(out, kernel);
    return result == 0 && cu.load_function ? cu.load_function(*out) : result;
}

static kiln_status realize(kiln_device *device, void *kernel, void **out) {
    RETURN_IN_CONTEXT(device, NULL, "cuKernelGetFunction", resident_function(kernel, out));
}

static int blocks_per_multiprocessor(void *kernel, int threads, uint32_t shared_bytes, int *out) {
    void *function;
    int result = cu.function(&function, kernel);
    return result ? result : cu.occupancy(out, function, threads, shared_bytes);
}

static kiln_status occupancy(kiln_device *device, void *kernel, int threads, uint32_t shared_bytes,
                             int *out) {
    RETURN_IN_CONTEXT(device, NULL, "cuOccupancyMaxActiveBlocksPerMultiprocessor",
                      blocks_per_multiprocessor(kernel, threads, shared_bytes, out));
}

static kiln_status allow_shared(kiln_device *device, void *kernel, uint32_t bytes,
                                uint32_t *out_limit) {
    const int attribute = KILN_CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    int limit = 0;
    KILN_TRY(
        check(cu.get_attribute(&limit, attribute, kernel, device->handle), "cuKernelGetAttribute"));
    *out_limit = (uint32_t)limit > bytes ? (uint32_t)limit : bytes;
    if ((uint32_t)limit >= bytes)
        return KILN_OK;
    kiln_status status = check(
        cu.set_attribute(attribute, bytes > INT_MAX ? INT_MAX : (int)bytes, kernel, device->handle),
        "cuKernelSetAttribute");
    if (status != KILN_OK &&
        cu.device_attribute(&limit, KILN_CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                            device->handle) == 0)
        kiln_error_prepend(
            "%u bytes of dynamic shared memory (the device gives a block %d, static included)",
            bytes, limit);
    return status;
}

static kiln_status launch_with_extras(kiln_device *device, void *kernel,
                                      const kiln_launch_config *config, void **args,
                                      const kiln_launch_extras *extras) {
    kiln_cuda_attribute attributes[3];
    kiln_cuda_launch launch = {{config->grid.x, config->grid.y, config->grid.z},
                               {config->block.x, config->block.y, config->block.z},
                               config->shared_bytes,
                               config->stream,
                               attributes,
                               0};
    kiln_dim3 cluster = extras->cluster;
    bool hopper = device->platform.target.number >= FIRST_CLUSTER_ARCHITECTURE;
    if (cluster.x) {
        if (!hopper)
            return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "clusters need sm_90 or later; this is %s",
                             device->info.architecture);
        if ((uint64_t)cluster.x * cluster.y * cluster.z > PORTABLE_CLUSTER_BLOCKS)
            KILN_TRY(
                check(cu.set_attribute(KILN_CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1,
                                       kernel, device->handle),
                      "cuKernelSetAttribute"));
        attributes[launch.attribute_count++] = (kiln_cuda_attribute){
            KILN_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, {{cluster.x, cluster.y, cluster.z}}};
    }
    if (extras->cooperative)
        attributes[launch.attribute_count++] =
            (kiln_cuda_attribute){KILN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE, {{1}}};
    if (extras->programmatic && hopper)
        attributes[launch.attribute_count++] = (kiln_cuda_attribute){
            KILN_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, {{1}}};
    RETURN_IN_CONTEXT(device, config->stream, "cuLaunchKernelEx",
                      cu.launch_ex(&launch, kernel, args, NULL));
}

static kiln_status launch(kiln_device *device, void *kernel, const kiln_launch_config *config,
                          void **args, const kiln_launch_extras *extras) {
    if (extras)
        return launch_with_extras(device, kernel, config, args, extras);
    RETURN_IN_CONTEXT(device, config->stream, "cuLaunchKernel",
                      cu.launch(kernel, config->grid.x, config->grid.y, config->grid.z,
                                config->block.x, config->block.y, config->block.z,
                                config->shared_bytes, config->stream, args, NULL));
}

const kiln_driver kiln_cuda_driver = {
    .name = "cuda",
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
    .release = release,
    .enter = enter_stream,
    .leave = leave_stream,
    .realize = realize,
    .allow_shared = allow_shared,
};
