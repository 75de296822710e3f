/* Each device's scratch buffers. A launch takes one, queues its kernel, and returns it at once; an
 * event then says when another stream may have it. A captured launch's buffer is its graph's. */
#ifndef KILN_POOL_H
#define KILN_POOL_H

#include "driver.h"

typedef struct {
    kiln_device *device;
    const kiln_pool_driver *driver; /* NULL where a launch has ended when it returns */
    kiln_stream_scope scope;
    void *stream;
    struct kiln_pooled *buffer; /* NULL if a graph has it */
} kiln_lease;

kiln_status kiln_pool_take(kiln_device *device, void *stream, size_t bytes, kiln_lease *lease,
                           void **out);

/* Follows each take that succeeded, on its thread. Passes on `launched`, if that is a failure. */
kiln_status kiln_pool_return(kiln_lease *lease, kiln_status launched);

#endif
