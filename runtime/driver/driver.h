/* What the loader asks of a vendor. Each vendor is one file that fills one kiln_driver. */
#ifndef KILN_DRIVER_H
#define KILN_DRIVER_H

#include "select.h"

#include <stdatomic.h>

#if defined(__APPLE__) && !defined(KILN_HAVE_METAL)
#define KILN_HAVE_METAL
#endif

#ifdef KILN_HAVE_METAL
#define KILN_DRIVER_COUNT 4
#else
#define KILN_DRIVER_COUNT 3
#endif
#define KILN_DEVICES_PER_DRIVER 64
#define KILN_DEVICE_SLOTS (KILN_DRIVER_COUNT * KILN_DEVICES_PER_DRIVER)

typedef struct kiln_driver kiln_driver;

/* There is one per physical device for the life of the process, however often it is opened, so
 * loaded modules outlive a close and a late destructor never meets freed memory. */
struct kiln_device {
    const kiln_driver *driver;
    int ordinal, handle;
    unsigned slot, opens;
    _Atomic(void *) context;            /* the primary context, while kiln holds it */
    _Atomic(struct kiln_pooled *) pool; /* of scratch memory */
    kiln_platform platform;
    kiln_device_info info;
};

/* A launch's options, decoded. */
typedef struct {
    kiln_dim3 cluster; /* all 0 for none */
    bool cooperative, programmatic;
    const kiln_scratch *scratch;
} kiln_launch_extras;

/* See a driver's `enter`. */
typedef struct {
    uint64_t context; /* no other context ever has this number */
    void *library;    /* the vendor's */
    int previous;     /* for `leave` */
} kiln_stream_scope;

typedef struct {
    void *handle;
    void *image; /* decoded bytes; `load` frees them and clears this if its driver made a copy */
    int file;    /* for drivers that load from a descriptor */
} kiln_module;

struct kiln_driver {
    const char *name;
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
    /* `extras` is NULL for a plain launch. */
    kiln_status (*launch)(kiln_device *, void *function, const kiln_launch_config *, void **args,
                          const kiln_launch_extras *extras);

    /* The rest are NULL where a vendor has nothing to do. */
    void (*release)(kiln_device *);
    /* Makes the context current in which a launch on `stream` runs, until `leave`. */
    kiln_status (*enter)(kiln_device *, void *stream, kiln_stream_scope *out);
    void (*leave)(kiln_device *, const kiln_stream_scope *);
    /* For a driver whose reset frees memory but keeps the context: a number that no other
     * allocation has had, or 0 if it cannot tell. */
    uint64_t (*identify)(void *memory);
    /* Makes the function resident in the caller's context and gives its handle there. */
    kiln_status (*realize)(kiln_device *, void *function, void **out);
    /* Raises the dynamic shared memory limit to at least `bytes`, and gives the new limit. */
    kiln_status (*allow_shared)(kiln_device *, void *function, uint32_t bytes, uint32_t *out_limit);
};

extern const kiln_driver kiln_cuda_driver, kiln_hip_driver, kiln_metal_driver, kiln_host_driver;

/* Lets kiln_device_open(NULL) fall back on `host`. */
void kiln_device_note_host_images(void);

#endif
