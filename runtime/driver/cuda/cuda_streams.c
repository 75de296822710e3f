/* CUDA's streams, asynchronous copies, pinned memory and timing. */
#include "cuda_context.h"

typedef struct {
    KILN_CUDA_STREAM_FUNCTIONS(KILN_IMPORT_FIELD)
} stream_functions;

static stream_functions cuda;

#define IMPORT(need, function, parameters) KILN_IMPORT(stream_functions, need, function)
#define RETURN_CALL(device, stream, function, ...) \
    KILN_CUDA_RETURN_IN_CONTEXT(device, stream, #function, cuda.function(__VA_ARGS__))

static kiln_status start(void) {
    static const kiln_import imports[] = {KILN_CUDA_STREAM_FUNCTIONS(IMPORT){0}};
    const char *missing = kiln_dynlib_bind(kiln_cuda_dynlib.handle, imports, &cuda);
    if (missing)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "the driver lacks %s; update it", missing);
    return KILN_OK;
}

static kiln_status create(kiln_device *device, void **out) {
    RETURN_CALL(device, NULL, cuStreamCreate, out, KILN_CU_STREAM_NON_BLOCKING);
}

static kiln_status destroy(kiln_device *device, void *stream) {
    RETURN_CALL(device, stream, cuStreamDestroy_v2, stream);
}

/* Unlike a launch, these need a current context even on a stream that has one. */

static kiln_status fill(kiln_device *device, void *dst, unsigned char value, size_t bytes,
                        void *stream) {
    RETURN_CALL(device, NULL, cuMemsetD8Async, (uintptr_t)dst, value, bytes, stream);
}

static kiln_status copy(kiln_device *device, void *dst, const void *src, size_t bytes,
                        kiln_direction direction, void *stream) {
    if (direction == KILN_TO_DEVICE)
        RETURN_CALL(device, NULL, cuMemcpyHtoDAsync_v2, (uintptr_t)dst, src, bytes, stream);
    if (direction == KILN_TO_HOST)
        RETURN_CALL(device, NULL, cuMemcpyDtoHAsync_v2, dst, (uintptr_t)src, bytes, stream);
    RETURN_CALL(device, NULL, cuMemcpyDtoDAsync_v2, (uintptr_t)dst, (uintptr_t)src, bytes, stream);
}

static kiln_status alloc_pinned(kiln_device *device, size_t bytes, void **out) {
    RETURN_CALL(device, NULL, cuMemHostAlloc, out, bytes, KILN_CU_MEMHOSTALLOC_PORTABLE);
}

static kiln_status free_pinned(kiln_device *device, void *memory) {
    RETURN_CALL(device, NULL, cuMemFreeHost, memory);
}

static kiln_status elapsed(kiln_device *device, void *start_event, void *end_event,
                           float *out_milliseconds) {
    RETURN_CALL(device, NULL, cuEventElapsedTime, out_milliseconds, start_event, end_event);
}

static kiln_status call(kiln_device *device, void *stream, void (*function)(void *),
                        void *argument) {
    if (!cuda.cuLaunchHostFunc)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "the driver lacks cuLaunchHostFunc");
    RETURN_CALL(device, stream, cuLaunchHostFunc, stream, function, argument);
}

const kiln_stream_driver kiln_cuda_streams = {
    .start = start,
    .create = create,
    .destroy = destroy,
    .fill = fill,
    .copy = copy,
    .alloc_pinned = alloc_pinned,
    .free_pinned = free_pinned,
    .events = &kiln_cuda_events,
    .elapsed = elapsed,
    .call = call,
};
