/* What the loader asks of a vendor. Each vendor is a folder that fills these tables. */
#ifndef KILN_DRIVER_H
#define KILN_DRIVER_H

#include "dynlib.h"
#include "select.h"

#include <stdatomic.h>

#if defined(__APPLE__) && !defined(KILN_HAVE_METAL)
#define KILN_HAVE_METAL
#endif

/* X(name) for each vendor, in the order of preference. It defines kiln_<name>_driver and
 * kiln_<name>_streams. */
#ifdef KILN_HAVE_METAL
#define KILN_DRIVERS(X) X(cuda) X(hip) X(metal) X(host)
#else
#define KILN_DRIVERS(X) X(cuda) X(hip) X(host)
#endif

#define KILN_DRIVER_NUMBER(name) KILN_DRIVER_##name,
enum { KILN_DRIVERS(KILN_DRIVER_NUMBER) KILN_DRIVER_COUNT };

#define KILN_DEVICES_PER_DRIVER 64
#define KILN_DEVICE_SLOTS (KILN_DRIVER_COUNT * KILN_DEVICES_PER_DRIVER)

typedef struct kiln_driver kiln_driver;

/* There is one per physical device for the life of the process, however often it is opened, so
 * loaded modules outlive a close and a late destructor never meets freed memory. */
struct kiln_device {
    const kiln_driver *driver;
    unsigned slot, opens;
    int ordinal, handle;
    _Atomic(void *) context;            /* the primary context, while kiln holds it */
    _Atomic(struct kiln_pooled *) pool; /* of scratch memory */
    kiln_platform platform;
    kiln_device_info info;
};

/* A launch's options, decoded. */
typedef struct {
    kiln_dim3 cluster;   /* all 0 for none */
    bool spread_cluster; /* over as many multiprocessors as can be, as Triton asks */
    bool cooperative, programmatic;
    const kiln_scratch *scratch;
} kiln_launch_extras;

typedef struct {
    void *handle;
    void *image; /* decoded bytes; `load` frees them and clears this if its driver made a copy */
    int file;    /* for drivers that load from a descriptor */
    bool can_overlap; /* its code waits for the previous kernel where its source says so */
} kiln_module;

/* A loaded kernel on one device. It starts as zeros. */
typedef struct {
    _Atomic(void *) handle;
    /* The driver's own: a handle that is quicker to launch, but serves one context only. */
    _Atomic uint64_t resident_context;
    void *resident;
    _Atomic(void *) known_stream; /* a stream that was seen to belong to that context */
} kiln_loaded_kernel;

typedef enum { KILN_TO_DEVICE, KILN_TO_HOST, KILN_ON_DEVICE } kiln_direction;

typedef struct {
    kiln_status (*create)(kiln_device *, bool timed, void **out);
    kiln_status (*destroy)(kiln_device *, void *event);
    kiln_status (*record)(kiln_device *, void *event, void *stream);
    kiln_status (*query)(kiln_device *, void *event, bool *out_done);
    kiln_status (*sync)(kiln_device *, void *event);
    kiln_status (*wait)(kiln_device *, void *stream, void *event);
} kiln_event_driver;

typedef struct {
    uint64_t context; /* no other context ever has this number */
    int previous_device, previous_capture_mode;
} kiln_stream_scope;

typedef struct {
    bool active;
    unsigned long long id;
    void *graph;
} kiln_capture;

/* What the pool of scratch memory needs of a device whose launches run on after they return. */
typedef struct {
    const kiln_event_driver *events;
    /* Until `leave`, the context in which a launch on `stream` runs is current, and this thread's
     * calls cannot spoil another thread's graph capture. */
    kiln_status (*enter)(kiln_device *, void *stream, kiln_stream_scope *out);
    void (*leave)(kiln_device *, const kiln_stream_scope *);
    kiln_status (*capture)(void *stream, kiln_capture *out);
    /* Has `function` called once the graph and all its instances are gone and have finished. A
     * driver that cannot tell never calls it. */
    void (*when_graph_is_gone)(kiln_device *, void *graph, void (*function)(void *),
                               void *argument);
    /* For a driver whose reset frees memory but keeps the context, and else NULL: a number that no
     * other allocation has had, or 0 if it cannot tell. */
    uint64_t (*identify)(void *memory);
} kiln_pool_driver;

struct kiln_driver {
    /* `extras` is NULL for a plain launch. */
    kiln_status (*launch)(kiln_device *, kiln_loaded_kernel *, const kiln_launch_config *,
                          void **args, const kiln_launch_extras *extras);
    const char *name;
    kiln_vendor vendor;
    /* Opens the vendor's library. Runs under a lock, and never again once it has succeeded. */
    kiln_status (*start)(int *out_count);
    /* Fills `handle`, and `info` but for its id. */
    kiln_status (*describe)(kiln_device *);
    kiln_status (*alloc)(kiln_device *, size_t bytes, void **out);
    kiln_status (*free)(kiln_device *, void *memory);
    kiln_status (*copy)(kiln_device *, void *dst, const void *src, size_t bytes, bool to_device);
    kiln_status (*sync)(kiln_device *, void *stream);
    kiln_status (*load)(kiln_device *, kiln_module *, size_t size);
    void (*unload)(kiln_module *);
    kiln_status (*function)(kiln_device *, kiln_module *, const char *symbol, void **out);
    kiln_status (*global)(kiln_device *, kiln_module *, const char *symbol, void **out,
                          size_t *out_bytes);
    kiln_status (*occupancy)(kiln_device *, void *function, int threads, uint32_t shared_bytes,
                             int *out);

    /* The rest are NULL where a vendor has no such thing. */
    const kiln_dynlib *library; /* as the latest `start` found it */
    const kiln_pool_driver *pool;
    const char *hidden_globals; /* the variables that its images hide unless they are exported */
    /* Gives up the hold that the device's `context` stood for. It may wait for kernels. */
    void (*release)(kiln_device *);
    /* Makes the function resident in the caller's context and gives its handle there. */
    kiln_status (*realize)(kiln_device *, void *function, void **out);
    /* Raises the dynamic shared memory limit to at least `bytes`, and gives the new limit. */
    kiln_status (*allow_shared)(kiln_device *, void *function, uint32_t bytes, uint32_t *out_limit);
};

/* Streams, asynchronous copies and timing. No kiln_driver refers to this table, so only the
 * programs that use these calls link them. */
typedef struct {
    /* May be NULL. Runs before the others, under a lock, and never again once it has succeeded. */
    kiln_status (*start)(void);
    kiln_status (*create)(kiln_device *, void **out);
    kiln_status (*destroy)(kiln_device *, void *stream);
    kiln_status (*fill)(kiln_device *, void *dst, unsigned char value, size_t bytes, void *stream);
    kiln_status (*copy)(kiln_device *, void *dst, const void *src, size_t bytes, kiln_direction,
                        void *stream);
    kiln_status (*alloc_pinned)(kiln_device *, size_t bytes, void **out);
    kiln_status (*free_pinned)(kiln_device *, void *memory);
    const kiln_event_driver *events;
    kiln_status (*elapsed)(kiln_device *, void *start, void *end, float *out_milliseconds);
    /* May be NULL. Queues a host function. KILN_ERROR_UNSUPPORTED if the vendor's library cannot.
     */
    kiln_status (*call)(kiln_device *, void *stream, void (*function)(void *), void *argument);
} kiln_stream_driver;

#define KILN_DRIVER_TABLES(name)                   \
    extern const kiln_driver kiln_##name##_driver; \
    extern const kiln_stream_driver kiln_##name##_streams;
KILN_DRIVERS(KILN_DRIVER_TABLES)

/* Lets kiln_device_open(NULL) fall back on `host`. */
void kiln_device_note_host_images(void);

#endif
