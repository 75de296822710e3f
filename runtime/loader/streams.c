/* Streams, events, asynchronous copies and pinned memory. Nothing else in the loader refers to this
 * file, so a program that makes none of these calls links none of them. */
#include "streams.h"

#include "os.h"

#define TABLE(name) &kiln_##name##_streams,
static const kiln_stream_driver *const tables[] = {KILN_DRIVERS(TABLE)};

kiln_status kiln_streams_of(kiln_device *device, const kiln_stream_driver **out) {
    static kiln_lock lock = KILN_LOCK_INITIALIZER;
    static atomic_bool started[KILN_DRIVER_COUNT];
    unsigned driver = device->slot / KILN_DEVICES_PER_DRIVER;
    *out = tables[driver];
    if (started[driver] || !tables[driver]->start)
        return KILN_OK;
    kiln_lock_acquire(&lock);
    kiln_status status = started[driver] ? KILN_OK : tables[driver]->start();
    started[driver] = status == KILN_OK;
    kiln_lock_release(&lock);
    return status;
}

kiln_status kiln_stream_create(kiln_device *device, void **out) {
    const kiln_stream_driver *streams;
    KILN_REQUIRE(device && out);
    *out = NULL;
    KILN_TRY(kiln_streams_of(device, &streams));
    return streams->create(device, out);
}

kiln_status kiln_stream_destroy(kiln_device *device, void *stream) {
    const kiln_stream_driver *streams;
    KILN_REQUIRE(device);
    KILN_TRY(kiln_streams_of(device, &streams));
    return stream ? streams->destroy(device, stream) : KILN_OK;
}

kiln_status kiln_stream_wait(kiln_device *device, void *stream, void *event) {
    const kiln_stream_driver *streams;
    KILN_REQUIRE(device && event);
    KILN_TRY(kiln_streams_of(device, &streams));
    return streams->events->wait(device, stream, event);
}

kiln_status kiln_alloc_pinned(kiln_device *device, size_t bytes, void **out) {
    const kiln_stream_driver *streams;
    KILN_REQUIRE(device && out);
    *out = NULL;
    KILN_TRY(kiln_streams_of(device, &streams));
    return bytes ? streams->alloc_pinned(device, bytes, out) : KILN_OK;
}

kiln_status kiln_free_pinned(kiln_device *device, void *memory) {
    const kiln_stream_driver *streams;
    KILN_REQUIRE(device);
    KILN_TRY(kiln_streams_of(device, &streams));
    return memory ? streams->free_pinned(device, memory) : KILN_OK;
}

kiln_status kiln_memset(kiln_device *device, void *dst, int value, size_t bytes, void *stream) {
    const kiln_stream_driver *streams;
    KILN_REQUIRE(device && (dst || !bytes));
    KILN_TRY(kiln_streams_of(device, &streams));
    return bytes ? streams->fill(device, dst, (unsigned char)value, bytes, stream) : KILN_OK;
}

static kiln_status copy(kiln_device *device, void *dst, const void *src, size_t bytes,
                        kiln_direction direction, void *stream) {
    const kiln_stream_driver *streams;
    KILN_TRY(kiln_streams_of(device, &streams));
    return bytes ? streams->copy(device, dst, src, bytes, direction, stream) : KILN_OK;
}

kiln_status kiln_copy_on_device(kiln_device *device, void *dst, const void *src, size_t bytes,
                                void *stream) {
    KILN_REQUIRE(device && ((dst && src) || !bytes));
    return copy(device, dst, src, bytes, KILN_ON_DEVICE, stream);
}

kiln_status kiln_copy_to_device_async(kiln_device *device, void *dst, const void *src, size_t bytes,
                                      void *stream) {
    KILN_REQUIRE(device && ((dst && src) || !bytes));
    return copy(device, dst, src, bytes, KILN_TO_DEVICE, stream);
}

kiln_status kiln_copy_to_host_async(kiln_device *device, void *dst, const void *src, size_t bytes,
                                    void *stream) {
    KILN_REQUIRE(device && ((dst && src) || !bytes));
    return copy(device, dst, src, bytes, KILN_TO_HOST, stream);
}

kiln_status kiln_event_create(kiln_device *device, void **out) {
    const kiln_stream_driver *streams;
    KILN_REQUIRE(device && out);
    *out = NULL;
    KILN_TRY(kiln_streams_of(device, &streams));
    return streams->events->create(device, true, out);
}

kiln_status kiln_event_destroy(kiln_device *device, void *event) {
    const kiln_stream_driver *streams;
    KILN_REQUIRE(device);
    KILN_TRY(kiln_streams_of(device, &streams));
    return event ? streams->events->destroy(device, event) : KILN_OK;
}

kiln_status kiln_event_record(kiln_device *device, void *event, void *stream) {
    const kiln_stream_driver *streams;
    KILN_REQUIRE(device && event);
    KILN_TRY(kiln_streams_of(device, &streams));
    return streams->events->record(device, event, stream);
}

kiln_status kiln_event_query(kiln_device *device, void *event, int *out_done) {
    const kiln_stream_driver *streams;
    bool done = false;
    KILN_REQUIRE(device && event && out_done);
    KILN_TRY(kiln_streams_of(device, &streams));
    KILN_TRY(streams->events->query(device, event, &done));
    *out_done = done;
    return KILN_OK;
}

kiln_status kiln_event_sync(kiln_device *device, void *event) {
    const kiln_stream_driver *streams;
    KILN_REQUIRE(device && event);
    KILN_TRY(kiln_streams_of(device, &streams));
    return streams->events->sync(device, event);
}

kiln_status kiln_event_elapsed(kiln_device *device, void *start, void *end,
                               float *out_milliseconds) {
    const kiln_stream_driver *streams;
    KILN_REQUIRE(device && start && end && out_milliseconds);
    KILN_TRY(kiln_streams_of(device, &streams));
    KILN_TRY(streams->events->sync(device, start));
    KILN_TRY(streams->events->sync(device, end));
    return streams->elapsed(device, start, end, out_milliseconds);
}
