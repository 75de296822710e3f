/* What the double of Metal shows to tests, as `metal_state`. */
#ifndef METAL_DOUBLE_H
#define METAL_DOUBLE_H

#include <stdatomic.h>
#include <stdint.h>

enum { METAL_SLOTS = 31, METAL_MOST_THREADS = 512, METAL_SHARED = 32768, METAL_STATIC = 1024 };

typedef struct {
    struct {
        char *memory;
        uint64_t length; /* of a value; 0 for a buffer */
        char value[128];
    } buffers[METAL_SLOTS];
    void *textures[METAL_SLOTS], *samplers[METAL_SLOTS], *queue;
    uint64_t shared[METAL_SLOTS], grid[3], block[3];
} metal_dispatch;

typedef struct {
    atomic_int objects, libraries, pipelines, runs;
    atomic_int fail_in; /* if positive, the creation that many from now fails */
    metal_dispatch last;
    void *(*new_queue)(void);
} metal_counters;

#endif
