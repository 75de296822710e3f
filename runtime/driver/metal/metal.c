/* Apple's GPUs. Metal binds arguments by kind and index, which the image's own metadata gives. */
#include "air.h"
#include "driver.h"
#include "dynlib.h"
#include "function_list.h"
#include "queue.h"

#include <stdio.h>

enum { SIMD_WIDTH = 32, SHARED_ALIGN = 16 };

static kiln_dynlib framework;

typedef struct pipeline {
    struct pipeline *next;
    void *state; /* an MTLComputePipelineState */
    uint64_t most_threads, shared_room;
    uint32_t count, shared_count;
    kiln_air_param params[];
} pipeline;

typedef struct {
    void *library;
    size_t size;
    pipeline *pipelines;
} metal_module;

static kiln_metal_device *state_of(const kiln_device *device) {
    return &kiln_metal_devices[device->ordinal];
}

static kiln_status start(int *out_count) {
    // clang-format off
    static const kiln_import imports[] = {
        KILN_IMPORT(kiln_metal_functions, required, MTLCopyAllDevices)
        KILN_IMPORT(kiln_metal_functions, required, objc_msgSend)
        KILN_IMPORT(kiln_metal_functions, required, sel_registerName)
        KILN_IMPORT(kiln_metal_functions, required, objc_getClass)
        KILN_IMPORT(kiln_metal_functions, required, objc_autoreleasePoolPush)
        KILN_IMPORT(kiln_metal_functions, required, objc_autoreleasePoolPop)
        KILN_IMPORT(kiln_metal_functions, required, dispatch_data_create)
        KILN_IMPORT(kiln_metal_functions, required, dispatch_release)
        {0}};
    // clang-format on
    KILN_TRY(kiln_dynlib_open(&kiln_metal_library, &framework));
    const char *missing = kiln_dynlib_bind(framework.handle, imports, &kiln_metal);
    if (missing)
        return KILN_FAIL(KILN_ERROR_NO_DRIVER, "no driver: %s lacks %s",
                         kiln_dynlib_path(framework.handle), missing);
    void *pool = kiln_metal.objc_autoreleasePoolPush(), *all = kiln_metal.MTLCopyAllDevices();
    uint64_t count = KILN_METAL_GET(uint64_t, all, "count");
    *out_count = count < KILN_DEVICES_PER_DRIVER ? (int)count : KILN_DEVICES_PER_DRIVER;
    for (int i = 0; i < *out_count; i++) {
        void *device = KILN_METAL_SEND(void *, all, "objectAtIndex:", (uint64_t), (uint64_t)i);
        kiln_metal_devices[i].device = KILN_METAL_GET(void *, device, "retain");
        kiln_lock_create(&kiln_metal_devices[i].lock);
    }
    kiln_metal_release(all);
    kiln_metal.objc_autoreleasePoolPop(pool);
    return KILN_OK;
}

static kiln_status fill_info(kiln_metal_device *self, kiln_device_info *info) {
    snprintf(info->name, sizeof info->name, "%s",
             kiln_metal_text(KILN_METAL_GET(void *, self->device, "name")));
    snprintf(info->architecture, sizeof info->architecture, "metal");
    /* Metal tells neither. A grid that is sized by the second must not come out empty. */
    info->warp_size = SIMD_WIDTH;
    info->multiprocessors = 1;
    self->queue = KILN_METAL_GET(void *, self->device, "newCommandQueue");
    return self->queue ? KILN_OK : kiln_metal_failure("newCommandQueue", NULL);
}

static kiln_status describe(kiln_device *device) {
    KILN_METAL_RETURN_POOLED(fill_info(state_of(device), &device->info));
}

static kiln_status allocate(kiln_device *device, size_t bytes, void **out) {
    KILN_METAL_RETURN_POOLED(kiln_metal_alloc(state_of(device), bytes, out));
}

static kiln_status deallocate(kiln_device *device, void *memory) {
    KILN_METAL_RETURN_POOLED(kiln_metal_free(state_of(device), memory));
}

/* The caller's queue may hold work of its own, which an empty command buffer comes after. */
static kiln_status drain(kiln_metal_device *self, void *stream) {
    if (stream) {
        void *commands = KILN_METAL_GET(void *, stream, "commandBuffer");
        KILN_TRY(commands ? kiln_metal_commit(self, stream, commands)
                          : kiln_metal_failure("commandBuffer", NULL));
    }
    return kiln_metal_wait(self, stream ? stream : self->queue);
}

static kiln_status sync_stream(kiln_device *device, void *stream) {
    KILN_METAL_RETURN_POOLED(drain(state_of(device), stream));
}

static kiln_status copy(kiln_device *device, void *dst, const void *src, size_t bytes,
                        bool to_device) {
    void *buffer;
    uint64_t offset;
    KILN_TRY(kiln_metal_locate(state_of(device), to_device ? dst : src, bytes, &buffer, &offset));
    KILN_TRY(sync_stream(device, NULL));
    memmove(dst, src, bytes);
    return KILN_OK;
}

static kiln_status make_library(kiln_metal_device *self, kiln_module *module, size_t size) {
    metal_module *made = calloc(1, sizeof *made);
    void *error = NULL,
         *data = made ? kiln_metal.dispatch_data_create(module->image, size, NULL, NULL) : NULL;
    if (data) {
        made->size = size;
        made->library = KILN_METAL_SEND(
            void *, self->device, "newLibraryWithData:error:", (void *, void **), data, &error);
        kiln_metal.dispatch_release(data);
    }
    if (data && made->library) {
        module->handle = made;
        return KILN_OK;
    }
    free(made);
    return data ? kiln_metal_failure("newLibraryWithData", error) : KILN_NO_MEMORY();
}

/* The image stays, for find_function to read. */
static kiln_status load(kiln_device *device, kiln_module *module, size_t size) {
    KILN_METAL_RETURN_POOLED(make_library(state_of(device), module, size));
}

static void unload(kiln_module *module) {
    metal_module *loaded = module->handle;
    void *pool = kiln_metal.objc_autoreleasePoolPush();
    for (pipeline *at = loaded->pipelines, *next; at; at = next) {
        next = at->next;
        kiln_metal_release(at->state);
        free(at);
    }
    kiln_metal_release(loaded->library);
    kiln_metal.objc_autoreleasePoolPop(pool);
    free(loaded);
}

typedef struct {
    const char *name;
    pipeline *made;
} search;

static kiln_status read_params(void *context, const char *name, const void *bitcode, size_t size) {
    search *wanted = context;
    if (wanted->made || strcmp(name, wanted->name) != 0)
        return KILN_OK;
    kiln_air_kernel kernel;
    kiln_status status = kiln_air_read(bitcode, size, &kernel);
    kiln_air_free(&kernel);
    KILN_TRY(status);
    wanted->made = calloc(1, sizeof(pipeline) + kernel.count * sizeof *kernel.params);
    if (!wanted->made)
        return KILN_NO_MEMORY();
    wanted->made->count = kernel.count;
    for (uint32_t i = 0; i < kernel.count; i++) {
        wanted->made->params[i] = kernel.params[i];
        wanted->made->shared_count += kernel.params[i].kind == KILN_AIR_SHARED;
    }
    return KILN_OK;
}

static kiln_status compile(void *device, void *library, const char *symbol, pipeline *out) {
    void *name = KILN_METAL_SEND(void *, kiln_metal.objc_getClass("NSString"),
                                 "stringWithUTF8String:", (const char *), symbol);
    void *error = NULL,
         *function =
             name ? KILN_METAL_SEND(void *, library, "newFunctionWithName:", (void *), name) : NULL;
    if (!function)
        return KILN_FAIL(KILN_ERROR_NOT_FOUND, "newFunctionWithName failed for %s", symbol);
    /* Metal ends the process if it is given such a function as it is. */
    bool incomplete = KILN_METAL_GET(
        uint64_t, KILN_METAL_GET(void *, function, "functionConstantsDictionary"), "count");
    if (!incomplete)
        out->state = KILN_METAL_SEND(void *, device, "newComputePipelineStateWithFunction:error:",
                                     (void *, void **), function, &error);
    kiln_metal_release(function);
    if (incomplete)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED,
                         "%s has function constants, which kiln does not set; use macros", symbol);
    if (!out->state)
        return kiln_metal_failure("newComputePipelineStateWithFunction", error);
    uint64_t most = KILN_METAL_GET(uint64_t, device, "maxThreadgroupMemoryLength"),
             used = KILN_METAL_GET(uint64_t, out->state, "staticThreadgroupMemoryLength");
    out->most_threads = KILN_METAL_GET(uint64_t, out->state, "maxTotalThreadsPerThreadgroup");
    out->shared_room = most > used ? most - used : 0;
    return KILN_OK;
}

static kiln_status make_pipeline(kiln_metal_device *self, kiln_module *module, const char *symbol,
                                 void **out) {
    metal_module *loaded = module->handle;
    search wanted = {.name = symbol};
    kiln_status status = kiln_metallib_walk(module->image, loaded->size, read_params, &wanted);
    if (status == KILN_OK && !wanted.made)
        return KILN_FAIL(KILN_ERROR_NOT_FOUND, "the image lacks %s", symbol);
    if (status == KILN_OK)
        status = compile(self->device, loaded->library, symbol, wanted.made);
    if (status != KILN_OK) {
        free(wanted.made);
        return status;
    }
    wanted.made->next = loaded->pipelines;
    *out = loaded->pipelines = wanted.made;
    return KILN_OK;
}

static kiln_status find_function(kiln_device *device, kiln_module *module, const char *symbol,
                                 void **out) {
    KILN_METAL_RETURN_POOLED(make_pipeline(state_of(device), module, symbol, out));
}

static kiln_status find_global(kiln_device *device, kiln_module *module, const char *symbol,
                               void **out, size_t *out_bytes) {
    (void)device;
    (void)module;
    *out = NULL;
    *out_bytes = 0;
    return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "Metal has no variables such as %s", symbol);
}

static kiln_status realize(kiln_device *device, void *function, void **out) {
    (void)device;
    *out = ((pipeline *)function)->state;
    return KILN_OK;
}

static uint64_t shared_length(uint32_t bytes) {
    return bytes ? ((uint64_t)bytes + SHARED_ALIGN - 1) / SHARED_ALIGN * SHARED_ALIGN
                 : SHARED_ALIGN;
}

static bool fits(const pipeline *kernel, double threads, uint32_t shared_bytes) {
    return threads <= (double)kernel->most_threads &&
           kernel->shared_count * shared_length(shared_bytes) <= kernel->shared_room;
}

static kiln_status occupancy(kiln_device *device, void *function, int threads,
                             uint32_t shared_bytes, int *out) {
    (void)device;
    *out = fits(function, threads, shared_bytes);
    return KILN_OK;
}

static kiln_status bind_argument(kiln_metal_device *self, void *encoder,
                                 const kiln_air_param *param, const void *argument) {
    if (param->kind == KILN_AIR_VALUE) {
        KILN_METAL_SEND(void, encoder,
                        "setBytes:length:atIndex:", (const void *, uint64_t, uint64_t), argument,
                        param->size, param->slot);
        return KILN_OK;
    }
    void *object;
    uint64_t offset = 0;
    memcpy(&object, argument, sizeof object);
    if (param->kind != KILN_AIR_POINTER) {
        KILN_METAL_SEND(void, encoder,
                        param->kind == KILN_AIR_TEXTURE ? "setTexture:atIndex:"
                                                        : "setSamplerState:atIndex:",
                        (void *, uint64_t), object, param->slot);
        return KILN_OK;
    }
    if (object)
        KILN_TRY(kiln_metal_locate(self, object, 1, &object, &offset));
    KILN_METAL_SEND(void, encoder, "setBuffer:offset:atIndex:", (void *, uint64_t, uint64_t),
                    object, offset, param->slot);
    return KILN_OK;
}

static kiln_status encode(kiln_metal_device *self, void *encoder, const pipeline *kernel,
                          const kiln_launch_config *config, void **args) {
    KILN_METAL_SEND(void, encoder, "setComputePipelineState:", (void *), kernel->state);
    for (uint32_t i = 0, position = 0; i < kernel->count; i++) {
        const kiln_air_param *param = &kernel->params[i];
        if (param->kind == KILN_AIR_SHARED) {
            KILN_METAL_SEND(void, encoder,
                            "setThreadgroupMemoryLength:atIndex:", (uint64_t, uint64_t),
                            shared_length(config->shared_bytes), param->slot);
        } else if (bind_argument(self, encoder, param, args[position++]) != KILN_OK) {
            kiln_error_prepend("argument %u", position - 1);
            return KILN_ERROR_ARGUMENT;
        }
    }
    kiln_metal_size grid = {config->grid.x, config->grid.y, config->grid.z},
                    block = {config->block.x, config->block.y, config->block.z};
    KILN_METAL_SEND(void, encoder, "dispatchThreadgroups:threadsPerThreadgroup:",
                    (kiln_metal_size, kiln_metal_size), grid, block);
    return KILN_OK;
}

static kiln_status submit(kiln_metal_device *self, const pipeline *kernel,
                          const kiln_launch_config *config, void **args) {
    void *queue = config->stream ? config->stream : self->queue;
    void *commands = KILN_METAL_GET(void *, queue, "commandBuffer");
    void *encoder = KILN_METAL_GET(void *, commands, "computeCommandEncoder");
    if (!encoder)
        return kiln_metal_failure("commandBuffer", NULL);
    kiln_status status = encode(self, encoder, kernel, config, args);
    KILN_METAL_GET(void, encoder, "endEncoding");
    return status == KILN_OK ? kiln_metal_commit(self, queue, commands) : status;
}

/* Metal has no error for a launch that is too large, so it is checked here. */
static kiln_status launch(kiln_device *device, kiln_loaded_kernel *loaded,
                          const kiln_launch_config *config, void **args,
                          const kiln_launch_extras *extras) {
    const pipeline *kernel = loaded->handle;
    kiln_dim3 block = config->block;
    if (extras && (extras->cluster.x || extras->cooperative))
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "Metal has no clusters and no cooperative launch");
    if (!fits(kernel, (double)block.x * block.y * block.z, config->shared_bytes))
        return KILN_FAIL(KILN_ERROR_ARGUMENT,
                         "it takes at most %zu threads and %zu bytes of dynamic threadgroup memory "
                         "a block",
                         (size_t)kernel->most_threads, (size_t)kernel->shared_room);
    KILN_METAL_RETURN_POOLED(submit(state_of(device), kernel, config, args));
}

const kiln_driver kiln_metal_driver = {
    .name = "metal",
    .vendor = KILN_VENDOR_METAL,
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
    .library = &framework,
    .realize = realize,
};
