#include "in_order.h"

#include <stdlib.h>
#include <time.h>

/* In nanoseconds, or 0 until it is recorded. */
typedef _Atomic int64_t moment;

kiln_status kiln_in_order_fill(kiln_device *device, void *dst, unsigned char value, size_t bytes,
                               void *stream) {
    KILN_TRY(device->driver->sync(device, stream));
    memset(dst, value, bytes);
    return KILN_OK;
}

kiln_status kiln_in_order_copy(kiln_device *device, void *dst, const void *src, size_t bytes,
                               kiln_direction direction, void *stream) {
    KILN_TRY(device->driver->sync(device, stream));
    return device->driver->copy(device, dst, src, bytes, direction != KILN_TO_HOST);
}

static kiln_status create(kiln_device *device, bool timed, void **out) {
    (void)device;
    (void)timed;
    *out = calloc(1, sizeof(moment));
    return *out ? KILN_OK : KILN_NO_MEMORY();
}

static kiln_status destroy(kiln_device *device, void *event) {
    (void)device;
    free(event);
    return KILN_OK;
}

static kiln_status record(kiln_device *device, void *event, void *stream) {
    struct timespec now;
    KILN_TRY(device->driver->sync(device, stream));
    clock_gettime(CLOCK_MONOTONIC, &now);
    *(moment *)event = now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
    return KILN_OK;
}

static kiln_status query(kiln_device *device, void *event, bool *out_done) {
    (void)device;
    (void)event;
    *out_done = true;
    return KILN_OK;
}

static kiln_status sync_event(kiln_device *device, void *event) {
    (void)device;
    (void)event;
    return KILN_OK;
}

static kiln_status wait_for_event(kiln_device *device, void *stream, void *event) {
    (void)stream;
    return sync_event(device, event);
}

kiln_status kiln_in_order_elapsed(kiln_device *device, void *start, void *end,
                                  float *out_milliseconds) {
    (void)device;
    int64_t began = *(moment *)start, ended = *(moment *)end;
    if (!began || !ended)
        return KILN_FAIL(KILN_ERROR_DRIVER, "timing failed: an event was never recorded");
    *out_milliseconds = (float)((double)(ended - began) / 1e6);
    return KILN_OK;
}

const kiln_event_driver kiln_in_order_events = {
    .create = create,
    .destroy = destroy,
    .record = record,
    .query = query,
    .sync = sync_event,
    .wait = wait_for_event,
};
