#include "pool.h"

#include "dynlib.h"
#include "os.h"
#include "stream_api.h"

#include <stdlib.h>

enum { SMALLEST_BUFFER = 64 << 10, PER_THREAD_STREAM = 2 };
enum { IDLE, TAKEN, IN_GRAPH };

typedef struct kiln_pooled {
    struct kiln_pooled *next;
    void *memory, *event, *stream; /* the event follows its last launch, which was on `stream` */
    size_t bytes;
    uint64_t context, identity;
    kiln_capture_id capture;
    atomic_int state;
} pooled;

typedef struct kiln_stream_api {
    KILN_STREAM_FUNCTIONS(KILN_STREAM_FIELD)
    KILN_GRAPH_FUNCTIONS(KILN_STREAM_FIELD)
} stream_api;

/* Guards the lists. No call that can wait for the device is made under it. */
static kiln_lock lock = KILN_LOCK_INITIALIZER;

static kiln_status check(int result, const char *what) {
    return result ? KILN_FAIL(KILN_ERROR_DRIVER, "scratch memory: %s failed with error %d", what,
                              result)
                  : KILN_OK;
}

static kiln_status bind(kiln_lease *lease) {
    static stream_api tables[2];
    static atomic_bool bound[2];
    bool hip = lease->device->platform.target.vendor == KILN_VENDOR_HIP;
    const char *missing = NULL;
    if (!bound[hip]) {
        kiln_lock_acquire(&lock);
        if (!bound[hip])
            missing = kiln_dynlib_bind(lease->scope.library,
                                       hip ? KILN_STREAM_FUNCTIONS(KILN_STREAM_HIP_NAME)
                                                 KILN_GRAPH_FUNCTIONS(KILN_STREAM_HIP_NAME)
                                           : KILN_STREAM_FUNCTIONS(KILN_STREAM_CUDA_NAME)
                                                 KILN_GRAPH_FUNCTIONS(KILN_STREAM_CUDA_NAME),
                                       &tables[hip]);
        bound[hip] = !missing;
        kiln_lock_release(&lock);
    }
    lease->api = missing ? NULL : &tables[hip];
    return missing
               ? KILN_FAIL(KILN_ERROR_UNSUPPORTED,
                           "the driver lacks %s; update it, or pass KILN_LAUNCH_SCRATCH", missing)
               : KILN_OK;
}

static void swap_capture_mode(kiln_lease *lease) {
    if (lease->api && lease->api->capture_mode)
        lease->api->capture_mode(&lease->capture_mode);
}

static kiln_status end(kiln_lease *lease, kiln_status status) {
    swap_capture_mode(lease);
    if (lease->device->driver->leave)
        lease->device->driver->leave(lease->device, &lease->scope);
    return status;
}

/* While any thread captures, allocating or querying an event spoils its capture, unless this thread
 * is in relaxed mode. */
static kiln_status begin(kiln_device *device, void *stream, kiln_lease *lease) {
    *lease = (kiln_lease){.device = device, .capture_mode = KILN_CAPTURE_RELAXED, .stream = stream};
    if (!device->driver->enter)
        return KILN_OK;
    KILN_TRY(device->driver->enter(device, stream, &lease->scope));
    kiln_status status = bind(lease);
    swap_capture_mode(lease);
    return status == KILN_OK ? status : end(lease, status);
}

/* One handle, in CUDA and HIP alike, means another stream in each thread. */
static void *key_of(void *stream) {
    static _Thread_local char own;
    return (uintptr_t)stream == PER_THREAD_STREAM ? &own : stream;
}

static bool is_free(const kiln_lease *lease, const pooled *buffer) {
    return buffer->context == lease->scope.context && buffer->state == IDLE &&
           (!buffer->identity ||
            lease->device->driver->identify(buffer->memory) == buffer->identity);
}

static void destroy(const kiln_lease *lease, pooled *buffer) {
    if (buffer->event) {
        lease->api->finish(buffer->event);
        lease->api->destroy_event(buffer->event);
    }
    kiln_free(lease->device, buffer->memory);
    free(buffer);
}

static void trim(const kiln_lease *lease) {
    pooled *dropped = NULL, *buffer;
    kiln_lock_acquire(&lock);
    pooled *kept = lease->device->pool;
    for (pooled **link = &kept; (buffer = *link);) {
        if (is_free(lease, buffer)) {
            *link = buffer->next;
            buffer->next = dropped;
            dropped = buffer;
        } else {
            link = &buffer->next;
        }
    }
    lease->device->pool = kept;
    kiln_lock_release(&lock);
    while ((buffer = dropped)) {
        dropped = buffer->next;
        destroy(lease, buffer);
    }
}

kiln_status kiln_scratch_trim(kiln_device *device) {
    KILN_REQUIRE(device);
    kiln_lease lease;
    if (!device->pool)
        return KILN_OK;
    KILN_TRY(begin(device, NULL, &lease));
    trim(&lease);
    return end(&lease, KILN_OK);
}

/* Freeing waits for the whole device, so a buffer that is too small stays. With sizes in powers of
 * two, such buffers add up to less than the largest. */
static kiln_status grow(kiln_lease *lease, size_t bytes, bool capturing, pooled **out) {
    pooled *buffer = calloc(1, sizeof *buffer);
    if (!buffer)
        return KILN_NO_MEMORY();
    for (buffer->bytes = SMALLEST_BUFFER; buffer->bytes < bytes;)
        buffer->bytes *= 2;
    kiln_status status = kiln_alloc(lease->device, buffer->bytes, &buffer->memory);
    if (status == KILN_ERROR_MEMORY) {
        if (!capturing)
            trim(lease);
        buffer->bytes = bytes;
        status = kiln_alloc(lease->device, bytes, &buffer->memory);
    }
    if (status == KILN_OK && lease->api)
        status = check(lease->api->create_event(&buffer->event, KILN_EVENT_UNTIMED), "an event");
    if (status != KILN_OK) {
        destroy(lease, buffer);
        kiln_error_prepend("%zu bytes of scratch", bytes);
        return status;
    }
    if (lease->device->driver->identify)
        buffer->identity = lease->device->driver->identify(buffer->memory);
    buffer->context = lease->scope.context;
    buffer->stream = key_of(lease->stream);
    buffer->state = TAKEN;
    kiln_lock_acquire(&lock);
    buffer->next = lease->device->pool;
    lease->device->pool = *out = buffer;
    kiln_lock_release(&lock);
    return KILN_OK;
}

/* Launches on one stream run in order, and so they do in one capture of it: they share a buffer. */
static pooled *find(const kiln_lease *lease, size_t bytes, const kiln_capture_id *capture) {
    for (int by_event = 0; by_event < 2; by_event++) {
        for (pooled *buffer = lease->device->pool; buffer; buffer = buffer->next) {
            bool same_stream = buffer->stream == key_of(lease->stream);
            if (buffer->bytes < bytes)
                continue;
            if (capture && buffer->state == IN_GRAPH && buffer->capture == *capture && same_stream)
                return buffer;
            if (is_free(lease, buffer) &&
                (by_event ? !lease->api || lease->api->query(buffer->event) == 0
                          : same_stream && !capture)) {
                buffer->state = TAKEN;
                buffer->stream = key_of(lease->stream);
                return buffer;
            }
        }
    }
    return NULL;
}

/* The driver calls this when the graph and all its instances are gone, and have finished. */
static void graph_is_gone(void *buffer) {
    ((pooled *)buffer)->state = IDLE;
}

/* Where the driver cannot say when a graph is gone, the buffer stays the graph's for good. */
static void give_to_graph(const stream_api *api, pooled *buffer, void *graph,
                          kiln_capture_id capture) {
    void *object;
    buffer->capture = capture;
    buffer->state = IN_GRAPH;
    kiln_os_stay_loaded();
    if (api->create_object && api->retain_object &&
        api->create_object(&object, buffer, graph_is_gone, 1, KILN_OBJECT_NO_SYNC) == 0)
        api->retain_object(graph, object, 1, KILN_OBJECT_MOVE);
}

static kiln_status take(kiln_lease *lease, size_t bytes, void **out) {
    int capture_status = 0;
    kiln_capture_id capture = 0;
    void *graph = NULL;
    if (lease->api)
        KILN_TRY(
            check(lease->api->capture(lease->stream, &capture_status, &capture, &graph, NULL, NULL),
                  "asking about the stream"));
    bool capturing = capture_status == KILN_CAPTURE_ACTIVE;
    if (capture_status && !capturing)
        return check(capture_status, "the stream's capture");

    kiln_lock_acquire(&lock);
    pooled *buffer = find(lease, bytes, capturing ? &capture : NULL);
    kiln_lock_release(&lock);
    if (!buffer)
        KILN_TRY(grow(lease, bytes, capturing, &buffer));
    *out = buffer->memory;
    if (capturing) {
        if (buffer->state == TAKEN)
            give_to_graph(lease->api, buffer, graph, capture);
        return KILN_OK;
    }
    /* A new stream may have the handle of a destroyed one whose kernels still run. */
    int result = lease->api ? lease->api->wait(lease->stream, buffer->event, 0) : 0;
    if (result)
        buffer->state = IDLE;
    lease->buffer = buffer;
    return check(result, "waiting for an event");
}

kiln_status kiln_pool_take(kiln_device *device, void *stream, size_t bytes, kiln_lease *lease,
                           void **out) {
    KILN_TRY(begin(device, stream, lease));
    kiln_status status = take(lease, bytes, out);
    return status == KILN_OK ? status : end(lease, status);
}

kiln_status kiln_pool_return(kiln_lease *lease, kiln_status launched) {
    pooled *buffer = lease->buffer;
    /* With no event to tell, the kernel must have ended before another may have the buffer. */
    if (buffer && lease->api && launched == KILN_OK &&
        lease->api->record(buffer->event, lease->stream) != 0)
        launched = kiln_sync(lease->device, lease->stream);
    if (buffer)
        buffer->state = IDLE;
    return end(lease, launched);
}
