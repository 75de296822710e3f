/* HIP's streams, asynchronous copies, pinned memory and timing. */
#include "hip_device.h"

typedef struct {
    KILN_HIP_STREAM_FUNCTIONS(KILN_IMPORT_FIELD)
    KILN_HIP_6_STREAM_FUNCTIONS(KILN_IMPORT_FIELD)
} stream_functions;

static stream_functions hip;

#define IMPORT(need, function, parameters) KILN_IMPORT(stream_functions, need, function)
#define RETURN_CALL(device, function, ...) \
    KILN_HIP_RETURN_ON_DEVICE(device, #function, hip.function(__VA_ARGS__))

static kiln_status start(void) {
    static const kiln_import imports[] = {KILN_HIP_STREAM_FUNCTIONS(IMPORT)
                                              KILN_HIP_6_STREAM_FUNCTIONS(IMPORT){0}};
    const char *missing = kiln_dynlib_bind(kiln_hip_dynlib.handle, imports, &hip);
    if (missing)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "the driver lacks %s; update it", missing);
    return KILN_OK;
}

static kiln_status create(kiln_device *device, void **out) {
    RETURN_CALL(device, hipStreamCreateWithFlags, out, KILN_hipStreamNonBlocking);
}

static kiln_status destroy(kiln_device *device, void *stream) {
    RETURN_CALL(device, hipStreamDestroy, stream);
}

static kiln_status fill(kiln_device *device, void *dst, unsigned char value, size_t bytes,
                        void *stream) {
    RETURN_CALL(device, hipMemsetD8Async, dst, value, bytes, stream);
}

static kiln_status copy(kiln_device *device, void *dst, const void *src, size_t bytes,
                        kiln_direction direction, void *stream) {
    static const int kinds[] = {[KILN_TO_DEVICE] = KILN_hipMemcpyHostToDevice,
                                [KILN_TO_HOST] = KILN_hipMemcpyDeviceToHost,
                                [KILN_ON_DEVICE] = KILN_hipMemcpyDeviceToDevice};
    RETURN_CALL(device, hipMemcpyAsync, dst, src, bytes, kinds[direction], stream);
}

static kiln_status alloc_pinned(kiln_device *device, size_t bytes, void **out) {
    RETURN_CALL(device, hipHostMalloc, out, bytes, KILN_hipHostMallocPortable);
}

static kiln_status free_pinned(kiln_device *device, void *memory) {
    RETURN_CALL(device, hipHostFree, memory);
}

static kiln_status elapsed(kiln_device *device, void *start_event, void *end_event,
                           float *out_milliseconds) {
    RETURN_CALL(device, hipEventElapsedTime, out_milliseconds, start_event, end_event);
}

static kiln_status call(kiln_device *device, void *stream, void (*function)(void *),
                        void *argument) {
    if (!hip.hipLaunchHostFunc)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "the driver lacks hipLaunchHostFunc");
    RETURN_CALL(device, hipLaunchHostFunc, stream, function, argument);
}

const kiln_stream_driver kiln_hip_streams = {
    .start = start,
    .create = create,
    .destroy = destroy,
    .fill = fill,
    .copy = copy,
    .alloc_pinned = alloc_pinned,
    .free_pinned = free_pinned,
    .events = &kiln_hip_events,
    .elapsed = elapsed,
    .call = call,
};
