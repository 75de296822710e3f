#include "pool.h"

#include "os.h"

#include <stdlib.h>

enum { SMALLEST_BUFFER = 64 << 10, PER_THREAD_STREAM = 2 };
enum { IDLE, TAKEN, IN_GRAPH };

typedef struct kiln_pooled {
    struct kiln_pooled *next;
    void *memory, *event, *stream; /* the event follows its last launch, which was on `stream` */
    size_t bytes;
    uint64_t context, identity;
    unsigned long long capture;
    atomic_int state;
} pooled;

/* Guards the lists. No call that can wait for the device is made under it. */
static kiln_lock lock = KILN_LOCK_INITIALIZER;

static kiln_status begin(kiln_device *device, void *stream, kiln_lease *lease) {
    *lease = (kiln_lease){.device = device, .driver = device->driver->pool, .stream = stream};
    return lease->driver ? lease->driver->enter(device, stream, &lease->scope) : KILN_OK;
}

static kiln_status end(kiln_lease *lease, kiln_status status) {
    if (lease->driver)
        lease->driver->leave(lease->device, &lease->scope);
    return status;
}

/* One handle, in CUDA and HIP alike, means another stream in each thread. */
static void *key_of(void *stream) {
    static _Thread_local char own;
    return (uintptr_t)stream == PER_THREAD_STREAM ? &own : stream;
}

static bool is_free(const kiln_lease *lease, const pooled *buffer) {
    if (buffer->context != lease->scope.context || buffer->state != IDLE)
        return false;
    /* A reset may have freed the memory and kept the context. */
    return !lease->driver || !buffer->identity ||
           lease->driver->identify(buffer->memory) == buffer->identity;
}

static void destroy(const kiln_lease *lease, pooled *buffer) {
    if (buffer->event) {
        lease->driver->events->sync(lease->device, buffer->event);
        lease->driver->events->destroy(lease->device, buffer->event);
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
    if (status == KILN_OK && lease->driver)
        status = lease->driver->events->create(lease->device, false, &buffer->event);
    if (status != KILN_OK) {
        destroy(lease, buffer);
        kiln_error_prepend("%zu bytes of scratch", bytes);
        return status;
    }
    if (lease->driver && lease->driver->identify)
        buffer->identity = lease->driver->identify(buffer->memory);
    buffer->context = lease->scope.context;
    buffer->stream = key_of(lease->stream);
    buffer->state = TAKEN;
    kiln_lock_acquire(&lock);
    buffer->next = lease->device->pool;
    lease->device->pool = *out = buffer;
    kiln_lock_release(&lock);
    return KILN_OK;
}

static bool has_finished(const kiln_lease *lease, const pooled *buffer) {
    bool done = true;
    if (lease->driver &&
        lease->driver->events->query(lease->device, buffer->event, &done) != KILN_OK)
        return false;
    return done;
}

/* Launches on one stream run in order, and so they do in one capture of it: they share a buffer. */
static pooled *find(const kiln_lease *lease, size_t bytes, const kiln_capture *capture) {
    for (int by_event = 0; by_event < 2; by_event++) {
        for (pooled *buffer = lease->device->pool; buffer; buffer = buffer->next) {
            bool same_stream = buffer->stream == key_of(lease->stream);
            if (buffer->bytes < bytes)
                continue;
            if (capture->active && buffer->state == IN_GRAPH && buffer->capture == capture->id &&
                same_stream)
                return buffer;
            if (is_free(lease, buffer) &&
                (by_event ? has_finished(lease, buffer) : same_stream && !capture->active)) {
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
static void give_to_graph(const kiln_lease *lease, pooled *buffer, const kiln_capture *capture) {
    buffer->capture = capture->id;
    buffer->state = IN_GRAPH;
    kiln_os_stay_loaded();
    lease->driver->when_graph_is_gone(lease->device, capture->graph, graph_is_gone, buffer);
}

static kiln_status take(kiln_lease *lease, size_t bytes, void **out) {
    kiln_capture capture = {0};
    if (lease->driver)
        KILN_TRY(lease->driver->capture(lease->stream, &capture));

    kiln_lock_acquire(&lock);
    pooled *buffer = find(lease, bytes, &capture);
    kiln_lock_release(&lock);
    if (!buffer)
        KILN_TRY(grow(lease, bytes, capture.active, &buffer));
    *out = buffer->memory;
    if (capture.active) {
        if (buffer->state == TAKEN)
            give_to_graph(lease, buffer, &capture);
        return KILN_OK;
    }
    /* A new stream may have the handle of a destroyed one whose kernels still run. */
    kiln_status status = KILN_OK;
    if (lease->driver)
        status = lease->driver->events->wait(lease->device, lease->stream, buffer->event);
    if (status != KILN_OK)
        buffer->state = IDLE;
    lease->buffer = buffer;
    return status;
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
    if (buffer && lease->driver && launched == KILN_OK &&
        lease->driver->events->record(lease->device, buffer->event, lease->stream) != KILN_OK)
        launched = kiln_sync(lease->device, lease->stream);
    if (buffer)
        buffer->state = IDLE;
    return end(lease, launched);
}
