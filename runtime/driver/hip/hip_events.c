/* HIP's events and graph capture, as the pool of scratch memory uses them. */
#include "hip_device.h"

/* Before ROCm 6.2 a hipGraphExec_t holds none of its graph's user objects, so their destructors run
 * while it can still be launched. */
enum { FIRST_VERSION_WHOSE_INSTANCES_HOLD_OBJECTS = 6020 };

static kiln_status create(kiln_device *device, bool timed, void **out) {
    KILN_HIP_RETURN_CALL(device, hipEventCreateWithFlags, out,
                         timed ? 0 : KILN_hipEventDisableTiming);
}

static kiln_status destroy(kiln_device *device, void *event) {
    KILN_HIP_RETURN_CALL(device, hipEventDestroy, event);
}

static kiln_status record(kiln_device *device, void *event, void *stream) {
    KILN_HIP_RETURN_CALL(device, hipEventRecord, event, stream);
}

static int ask_if_done(void *event, bool *out_done) {
    int result = kiln_hip.hipEventQuery(event);
    *out_done = result == 0;
    return result == KILN_hipErrorNotReady ? 0 : result;
}

static kiln_status query(kiln_device *device, void *event, bool *out_done) {
    KILN_HIP_RETURN_ON_DEVICE(device, "hipEventQuery", ask_if_done(event, out_done));
}

static kiln_status sync_event(kiln_device *device, void *event) {
    KILN_HIP_RETURN_CALL(device, hipEventSynchronize, event);
}

static kiln_status wait_for_event(kiln_device *device, void *stream, void *event) {
    KILN_HIP_RETURN_CALL(device, hipStreamWaitEvent, stream, event, 0);
}

const kiln_event_driver kiln_hip_events = {
    .create = create,
    .destroy = destroy,
    .record = record,
    .query = query,
    .sync = sync_event,
    .wait = wait_for_event,
};

static void exchange_capture_mode(int *mode) {
    if (kiln_hip.hipThreadExchangeStreamCaptureMode)
        kiln_hip.hipThreadExchangeStreamCaptureMode(mode);
}

static kiln_status enter(kiln_device *device, void *stream, kiln_stream_scope *out) {
    (void)stream;
    *out = (kiln_stream_scope){.previous_capture_mode = KILN_hipStreamCaptureModeRelaxed};
    KILN_TRY(kiln_hip_check(kiln_hip_enter(device, &out->previous_device), "hipSetDevice"));
    exchange_capture_mode(&out->previous_capture_mode);
    return KILN_OK;
}

static void leave(kiln_device *device, const kiln_stream_scope *scope) {
    int mode = scope->previous_capture_mode;
    exchange_capture_mode(&mode);
    kiln_hip_leave(device, scope->previous_device);
}

static kiln_status capture(void *stream, kiln_capture *out) {
    int status = 0;
    if (!kiln_hip.hipStreamGetCaptureInfo_v2)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "the driver lacks hipStreamGetCaptureInfo_v2; "
                                                 "update it, or pass KILN_LAUNCH_SCRATCH");
    KILN_TRY(kiln_hip_check(
        kiln_hip.hipStreamGetCaptureInfo_v2(stream, &status, &out->id, &out->graph, NULL, NULL),
        "hipStreamGetCaptureInfo_v2"));
    out->active = status == KILN_hipStreamCaptureStatusActive;
    if (status && !out->active)
        return KILN_FAIL(KILN_ERROR_DRIVER, "the stream's capture has failed");
    return KILN_OK;
}

static void when_graph_is_gone(kiln_device *device, void *graph, void (*function)(void *),
                               void *argument) {
    void *object;
    if (device->info.driver_version < FIRST_VERSION_WHOSE_INSTANCES_HOLD_OBJECTS ||
        !kiln_hip.hipUserObjectCreate || !kiln_hip.hipGraphRetainUserObject)
        return;
    if (kiln_hip.hipUserObjectCreate(&object, argument, function, 1,
                                     KILN_hipUserObjectNoDestructorSync) == 0)
        kiln_hip.hipGraphRetainUserObject(graph, object, 1, KILN_hipGraphUserObjectMove);
}

static uint64_t identify(void *memory) {
    uint64_t id = 0;
    if (!kiln_hip.hipPointerGetAttribute ||
        kiln_hip.hipPointerGetAttribute(&id, KILN_HIP_POINTER_ATTRIBUTE_BUFFER_ID, memory) != 0)
        return 0;
    return id + 1;
}

const kiln_pool_driver kiln_hip_pool = {
    .events = &kiln_hip_events,
    .enter = enter,
    .leave = leave,
    .capture = capture,
    .when_graph_is_gone = when_graph_is_gone,
    .identify = identify,
};
