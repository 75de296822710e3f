/* CUDA's events and graph capture, as the pool of scratch memory uses them. */
#include "cuda_context.h"

static kiln_status create(kiln_device *device, bool timed, void **out) {
    KILN_CUDA_RETURN_CALL(device, NULL, cuEventCreate, out,
                          timed ? 0 : KILN_CU_EVENT_DISABLE_TIMING);
}

static kiln_status destroy(kiln_device *device, void *event) {
    (void)device;
    return KILN_CUDA_CALL(cuEventDestroy_v2, event);
}

static kiln_status record(kiln_device *device, void *event, void *stream) {
    KILN_CUDA_RETURN_CALL(device, stream, cuEventRecord, event, stream);
}

static kiln_status query(kiln_device *device, void *event, bool *out_done) {
    (void)device;
    int result = kiln_cuda.cuEventQuery(event);
    *out_done = result == 0;
    return result == KILN_CUDA_ERROR_NOT_READY ? KILN_OK : kiln_cuda_check(result, "cuEventQuery");
}

static kiln_status sync_event(kiln_device *device, void *event) {
    (void)device;
    return KILN_CUDA_CALL(cuEventSynchronize, event);
}

static kiln_status wait_for_event(kiln_device *device, void *stream, void *event) {
    KILN_CUDA_RETURN_CALL(device, stream, cuStreamWaitEvent, stream, event, 0);
}

const kiln_event_driver kiln_cuda_events = {
    .create = create,
    .destroy = destroy,
    .record = record,
    .query = query,
    .sync = sync_event,
    .wait = wait_for_event,
};

static int identify_context(void *stream, unsigned long long *out_id, void **out) {
    int result = kiln_cuda.cuStreamGetCtx(stream, out);
    return result ? result : kiln_cuda.cuCtxGetId(*out, out_id);
}

static kiln_status context_of(kiln_device *device, void *stream, unsigned long long *out_id,
                              void **out) {
    KILN_CUDA_RETURN_IN_CONTEXT(device, stream, "cuStreamGetCtx",
                                identify_context(stream, out_id, out));
}

static kiln_status enter(kiln_device *device, void *stream, kiln_stream_scope *out) {
    unsigned long long id = 0;
    void *context = NULL;
    KILN_TRY(context_of(device, stream, &id, &context));
    KILN_TRY(KILN_CUDA_CALL(cuCtxPushCurrent_v2, context));
    *out = (kiln_stream_scope){.context = id,
                               .previous_capture_mode = KILN_CU_STREAM_CAPTURE_MODE_RELAXED};
    kiln_cuda.cuThreadExchangeStreamCaptureMode(&out->previous_capture_mode);
    return KILN_OK;
}

static void leave(kiln_device *device, const kiln_stream_scope *scope) {
    (void)device;
    int mode = scope->previous_capture_mode;
    void *popped;
    kiln_cuda.cuThreadExchangeStreamCaptureMode(&mode);
    kiln_cuda.cuCtxPopCurrent_v2(&popped);
}

static kiln_status capture(void *stream, kiln_capture *out) {
    int status = 0;
    uint64_t id = 0;
    KILN_TRY(
        KILN_CUDA_CALL(cuStreamGetCaptureInfo_v2, stream, &status, &id, &out->graph, NULL, NULL));
    out->id = id;
    out->active = status == KILN_CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (status && !out->active)
        return KILN_FAIL(KILN_ERROR_DRIVER, "the stream's capture has failed");
    return KILN_OK;
}

static void when_graph_is_gone(kiln_device *device, void *graph, void (*function)(void *),
                               void *argument) {
    (void)device;
    void *object;
    if (kiln_cuda.cuUserObjectCreate(&object, argument, function, 1,
                                     KILN_CU_USER_OBJECT_NO_DESTRUCTOR_SYNC) == 0)
        kiln_cuda.cuGraphRetainUserObject(graph, object, 1, KILN_CU_GRAPH_USER_OBJECT_MOVE);
}

const kiln_pool_driver kiln_cuda_pool = {
    .events = &kiln_cuda_events,
    .enter = enter,
    .leave = leave,
    .capture = capture,
    .when_graph_is_gone = when_graph_is_gone,
};
