/* A stream is an MTLCommandQueue. Buffers are shared with the CPU, which fills and copies them. */
#include "in_order.h"
#include "queue.h"

static kiln_status new_queue(kiln_device *device, void **out) {
    *out = KILN_METAL_GET(void *, kiln_metal_devices[device->ordinal].device, "newCommandQueue");
    return *out ? KILN_OK : kiln_metal_failure("newCommandQueue", NULL);
}

static kiln_status create(kiln_device *device, void **out) {
    KILN_METAL_RETURN_POOLED(new_queue(device, out));
}

static kiln_status finish_queue(kiln_device *device, void *queue) {
    kiln_status status = kiln_metal_wait(&kiln_metal_devices[device->ordinal], queue);
    kiln_metal_release(queue);
    return status;
}

static kiln_status destroy(kiln_device *device, void *stream) {
    KILN_METAL_RETURN_POOLED(finish_queue(device, stream));
}

static kiln_status fill(kiln_device *device, void *dst, unsigned char value, size_t bytes,
                        void *stream) {
    void *buffer;
    uint64_t offset;
    KILN_TRY(kiln_metal_locate(&kiln_metal_devices[device->ordinal], dst, bytes, &buffer, &offset));
    return kiln_in_order_fill(device, dst, value, bytes, stream);
}

static kiln_status alloc_pinned(kiln_device *device, size_t bytes, void **out) {
    return device->driver->alloc(device, bytes, out);
}

static kiln_status free_pinned(kiln_device *device, void *memory) {
    return device->driver->free(device, memory);
}

const kiln_stream_driver kiln_metal_streams = {
    .create = create,
    .destroy = destroy,
    .fill = fill,
    .copy = kiln_in_order_copy,
    .alloc_pinned = alloc_pinned,
    .free_pinned = free_pinned,
    .events = &kiln_in_order_events,
    .elapsed = kiln_in_order_elapsed,
};
