/* On the CPU a launch has ended when it returns, so a stream is only a handle. */
#include "in_order.h"

#include <stdlib.h>

static kiln_status create(kiln_device *device, void **out) {
    (void)device;
    *out = malloc(1);
    return *out ? KILN_OK : KILN_NO_MEMORY();
}

static kiln_status destroy(kiln_device *device, void *stream) {
    (void)device;
    free(stream);
    return KILN_OK;
}

static kiln_status alloc_pinned(kiln_device *device, size_t bytes, void **out) {
    return device->driver->alloc(device, bytes, out);
}

static kiln_status free_pinned(kiln_device *device, void *memory) {
    return device->driver->free(device, memory);
}

const kiln_stream_driver kiln_host_streams = {
    .create = create,
    .destroy = destroy,
    .fill = kiln_in_order_fill,
    .copy = kiln_in_order_copy,
    .alloc_pinned = alloc_pinned,
    .free_pinned = free_pinned,
    .events = &kiln_in_order_events,
    .elapsed = kiln_in_order_elapsed,
};
