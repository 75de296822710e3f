/* Launches on NVIDIA's GPUs.
 *
 * A CUkernel serves every context, but the driver looks up the context's own CUfunction behind it
 * on every launch. So the first context that launches a kernel leaves its CUfunction beside the
 * handle, with the context's number, which no later context can have. */
#include "cuda_context.h"

enum { PORTABLE_CLUSTER_BLOCKS = 8, FIRST_CLUSTER_ARCHITECTURE = 90 };

/* `resident_context` is 0 while unset, then this while one thread fills `resident`, and then the
 * context's number plus one. */
#define BEING_SET UINT64_MAX

static inline int launch_plain(void *function, const kiln_launch_config *config, void **args) {
    return kiln_cuda.cuLaunchKernel(function, config->grid.x, config->grid.y, config->grid.z,
                                    config->block.x, config->block.y, config->block.z,
                                    config->shared_bytes, config->stream, args, NULL);
}

/* The number of the context in which a launch on the stream would run now, plus one; or 0. */
static inline uint64_t context_number(void *stream) {
    void *context = NULL;
    unsigned long long id;
    if (kiln_cuda_stream_has_context(stream) && kiln_cuda.cuStreamGetCtx(stream, &context) != 0)
        return 0;
    return kiln_cuda.cuCtxGetId(context, &id) == 0 ? id + 1 : 0;
}

/* After a launch, which made the function resident. cuKernelGetFunction answers for the current
 * context, so that must be the stream's too. */
static void remember_resident(kiln_loaded_kernel *kernel, void *stream) {
    uint64_t unset = 0, context = context_number(stream);
    void *function;
    if (!context || context != context_number(NULL))
        return;
    if (kiln_cuda.cuKernelGetFunction(&function, kernel->handle) != 0)
        return;
    if (atomic_compare_exchange_strong(&kernel->resident_context, &unset, BEING_SET)) {
        kernel->resident = function;
        kernel->resident_context = context;
    }
}

static int launch_and_remember(kiln_loaded_kernel *kernel, const kiln_launch_config *config,
                               void **args) {
    int result = launch_plain(kernel->handle, config, args);
    if (result == 0 && !kernel->resident_context)
        remember_resident(kernel, config->stream);
    return result;
}

static __attribute__((noinline, cold)) kiln_status
launch_in_any_context(kiln_device *device, kiln_loaded_kernel *kernel,
                      const kiln_launch_config *config, void **args) {
    KILN_CUDA_RETURN_IN_CONTEXT(device, config->stream, "cuLaunchKernel",
                                launch_and_remember(kernel, config, args));
}

static void add_attribute(kiln_cuda_launch *launch, int id, kiln_dim3 words) {
    launch->attributes[launch->attribute_count++] =
        (kiln_cuda_attribute){.id = id, .value.words = {words.x, words.y, words.z}};
}

static kiln_status add_cluster(kiln_device *device, void *kernel, const kiln_launch_extras *extras,
                               kiln_cuda_launch *launch) {
    kiln_dim3 cluster = extras->cluster;
    if (device->platform.target.number < FIRST_CLUSTER_ARCHITECTURE)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "clusters need sm_90 or later; this is %s",
                         device->info.architecture);
    if ((uint64_t)cluster.x * cluster.y * cluster.z > PORTABLE_CLUSTER_BLOCKS)
        KILN_TRY(KILN_CUDA_CALL(cuKernelSetAttribute,
                                KILN_CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1, kernel,
                                device->handle));
    add_attribute(launch, KILN_CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, cluster);
    if (extras->spread_cluster)
        add_attribute(launch, KILN_CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
                      (kiln_dim3){.x = KILN_CU_CLUSTER_SCHEDULING_POLICY_SPREAD});
    return KILN_OK;
}

static __attribute__((noinline, cold)) kiln_status
launch_with_extras(kiln_device *device, void *kernel, const kiln_launch_config *config, void **args,
                   const kiln_launch_extras *extras) {
    const kiln_dim3 yes = {.x = 1};
    kiln_cuda_attribute attributes[4];
    kiln_cuda_launch launch = {.grid = {config->grid.x, config->grid.y, config->grid.z},
                               .block = {config->block.x, config->block.y, config->block.z},
                               .shared_bytes = config->shared_bytes,
                               .stream = config->stream,
                               .attributes = attributes};
    if (extras->cluster.x)
        KILN_TRY(add_cluster(device, kernel, extras, &launch));
    if (extras->cooperative)
        add_attribute(&launch, KILN_CU_LAUNCH_ATTRIBUTE_COOPERATIVE, yes);
    if (extras->programmatic)
        add_attribute(&launch, KILN_CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, yes);
    KILN_CUDA_RETURN_CALL(device, config->stream, cuLaunchKernelEx, &launch, kernel, args, NULL);
}

/* Asking for a stream's context costs as much as the look-up that this saves, so the answer is kept
 * for one stream. */
static inline bool resident_serves(kiln_loaded_kernel *kernel, void *stream) {
    uint64_t context = atomic_load_explicit(&kernel->resident_context, memory_order_acquire);
    if (!context)
        return false;
    if (!kiln_cuda_stream_has_context(stream) ||
        stream == atomic_load_explicit(&kernel->known_stream, memory_order_relaxed))
        return context == context_number(NULL);
    if (context != context_number(stream))
        return false;
    atomic_store_explicit(&kernel->known_stream, stream, memory_order_relaxed);
    return true;
}

kiln_status kiln_cuda_launch_kernel(kiln_device *device, kiln_loaded_kernel *kernel,
                                    const kiln_launch_config *config, void **args,
                                    const kiln_launch_extras *extras) {
    if (extras)
        return launch_with_extras(device, kernel->handle, config, args, extras);
    if (!resident_serves(kernel, config->stream))
        return launch_in_any_context(device, kernel, config, args);
    int result = launch_plain(kernel->resident, config, args);
    if (result == KILN_CUDA_ERROR_INVALID_HANDLE) {
        /* Another context's stream has been given the known stream's address. */
        kernel->known_stream = NULL;
        return launch_in_any_context(device, kernel, config, args);
    }
    return result ? kiln_cuda_check(result, "cuLaunchKernel") : KILN_OK;
}
