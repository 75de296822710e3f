#include "queue.h"

#include <string.h>

kiln_metal_functions kiln_metal;
kiln_metal_device kiln_metal_devices[KILN_DEVICES_PER_DRIVER];

typedef struct kiln_metal_block {
    uintptr_t address;
    size_t bytes;
    void *buffer;
} block;

typedef struct kiln_metal_work {
    struct kiln_metal_work *next;
    void *queue, *commands;
    uint64_t number;
} work;

/* How many blocks start at or below the address. */
static size_t rank(const kiln_metal_device *self, const void *address) {
    size_t low = 0;
    for (size_t high = self->block_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (self->blocks[middle].address <= (uintptr_t)address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

kiln_status kiln_metal_alloc(kiln_metal_device *self, size_t bytes, void **out) {
    void *buffer = bytes > KILN_METAL_GET(uint64_t, self->device, "maxBufferLength")
                       ? NULL
                       : KILN_METAL_SEND(void *, self->device,
                                         "newBufferWithLength:options:", (uint64_t, uint64_t),
                                         bytes, KILN_MTLResourceStorageModeShared);
    if (!buffer)
        return KILN_FAIL(KILN_ERROR_MEMORY, "newBufferWithLength failed for %zu bytes", bytes);
    void *contents = KILN_METAL_GET(void *, buffer, "contents");
    kiln_lock_acquire(&self->lock);
    block *grown = realloc(self->blocks, (self->block_count + 1) * sizeof *grown);
    if (grown) {
        self->blocks = grown;
        size_t at = rank(self, contents);
        memmove(grown + at + 1, grown + at, (self->block_count++ - at) * sizeof *grown);
        grown[at] = (block){(uintptr_t)contents, bytes, buffer};
        *out = contents;
    }
    kiln_lock_release(&self->lock);
    if (grown)
        return KILN_OK;
    kiln_metal_release(buffer);
    return KILN_NO_MEMORY();
}

/* A command buffer holds on to its buffers, so one that is in use outlives this. */
kiln_status kiln_metal_free(kiln_metal_device *self, void *memory) {
    void *buffer = NULL;
    kiln_lock_acquire(&self->lock);
    size_t at = rank(self, memory);
    if (at && self->blocks[at - 1].address == (uintptr_t)memory) {
        buffer = self->blocks[at - 1].buffer;
        memmove(self->blocks + at - 1, self->blocks + at,
                (self->block_count-- - at) * sizeof(block));
    }
    kiln_lock_release(&self->lock);
    if (!buffer)
        return KILN_FAIL(KILN_ERROR_ARGUMENT, "%p is not what kiln_alloc gave on this device",
                         memory);
    kiln_metal_release(buffer);
    return KILN_OK;
}

kiln_status kiln_metal_locate(kiln_metal_device *self, const void *address, size_t bytes,
                              void **out_buffer, uint64_t *out_offset) {
    kiln_lock_acquire(&self->lock);
    size_t at = rank(self, address);
    block found = at ? self->blocks[at - 1] : (block){0};
    kiln_lock_release(&self->lock);
    *out_buffer = found.buffer;
    *out_offset = (uintptr_t)address - found.address;
    if (*out_offset < found.bytes && bytes <= found.bytes - *out_offset)
        return KILN_OK;
    return KILN_FAIL(KILN_ERROR_ARGUMENT,
                     "%p is not within memory that kiln_alloc gave on this device", address);
}

static uint64_t status_of(const work *of) {
    return KILN_METAL_GET(uint64_t, of->commands, "status");
}

static void drop(work **link) {
    work *done = *link;
    *link = done->next;
    kiln_metal_release(done->commands);
    free(done);
}

kiln_status kiln_metal_commit(kiln_metal_device *self, void *queue, void *commands) {
    work *added = malloc(sizeof *added);
    if (!added)
        return KILN_NO_MEMORY();
    KILN_METAL_GET(void, commands, "commit");
    kiln_lock_acquire(&self->lock);
    /* What has failed stays, for a wait to report. */
    for (work **link = &self->pending; *link;) {
        if (status_of(*link) == KILN_MTLCommandBufferStatusCompleted)
            drop(link);
        else
            link = &(*link)->next;
    }
    *added =
        (work){self->pending, queue, KILN_METAL_GET(void *, commands, "retain"), ++self->submitted};
    self->pending = added;
    kiln_lock_release(&self->lock);
    return KILN_OK;
}

kiln_status kiln_metal_wait(kiln_metal_device *self, void *queue) {
    kiln_status status = KILN_OK;
    kiln_lock_acquire(&self->lock);
    uint64_t last = self->submitted;
    for (work **link = &self->pending; *link;) {
        void *commands = (*link)->commands;
        uint64_t state = status_of(*link);
        if ((*link)->queue != queue || (*link)->number > last) {
            link = &(*link)->next;
        } else if (state >= KILN_MTLCommandBufferStatusCompleted) {
            if (state == KILN_MTLCommandBufferStatusError)
                status = kiln_metal_failure("a kernel", KILN_METAL_GET(void *, commands, "error"));
            drop(link);
        } else {
            /* Other threads launch meanwhile, so the walk starts again. */
            KILN_METAL_GET(void *, commands, "retain");
            kiln_lock_release(&self->lock);
            KILN_METAL_GET(void, commands, "waitUntilCompleted");
            kiln_metal_release(commands);
            kiln_lock_acquire(&self->lock);
            link = &self->pending;
        }
    }
    kiln_lock_release(&self->lock);
    return status;
}
