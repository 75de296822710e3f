/* What kiln keeps for a Metal device: its buffers, and the command buffers that have not been
 * waited for. Any thread may call these, inside an autorelease pool. */
#ifndef KILN_METAL_QUEUE_H
#define KILN_METAL_QUEUE_H

#include "driver.h"
#include "metal_api.h"
#include "os.h"

typedef struct {
    void *device, *queue; /* an MTLDevice, and the MTLCommandQueue that is the default stream */
    kiln_lock lock;       /* guards the rest */
    struct kiln_metal_block *blocks; /* sorted by address */
    size_t block_count;
    struct kiln_metal_work *pending; /* newest first */
    uint64_t submitted;
} kiln_metal_device;

extern kiln_metal_device kiln_metal_devices[KILN_DEVICES_PER_DRIVER];

/* A device pointer is an address in a shared buffer's contents. */
kiln_status kiln_metal_alloc(kiln_metal_device *, size_t bytes, void **out);
kiln_status kiln_metal_free(kiln_metal_device *, void *memory);

/* The MTLBuffer that holds `bytes` bytes at that address, and their offset in it. */
kiln_status kiln_metal_locate(kiln_metal_device *, const void *address, size_t bytes,
                              void **out_buffer, uint64_t *out_offset);

kiln_status kiln_metal_commit(kiln_metal_device *, void *queue, void *commands);

/* Waits for all that was committed to the queue, and reports a fault once. */
kiln_status kiln_metal_wait(kiln_metal_device *, void *queue);

#endif
