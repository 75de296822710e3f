/* What the CUDA and HIP doubles share. They run no kernel: they keep to the vendors' rules about
 * handles and contexts, and count what they are asked to do.
 *
 *   DOUBLE_DEVICES  architectures, separated by spaces      DOUBLE_VERSION  the driver's version
 *   DOUBLE_IMAGE    a file to which each loaded image's first 64 bytes are appended
 *   DOUBLE_BROKEN   if set, the driver is installed but does not start
 *   DOUBLE_SHUTS_DOWN  if set, CUDA shuts down from an atexit handler, as the real one does */
#ifndef DOUBLE_H
#define DOUBLE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { DOUBLE_MOST_DEVICES = 4, DOUBLE_DEFAULT_SHARED = 48 << 10, DOUBLE_MOST_SHARED = 227 << 10 };

/* Exported as `double_state`. */
typedef struct {
    atomic_int starts, loads, unloads, launches, resident, retained, last_device,
        last_first_argument;
    _Atomic(void *) last_context;
    atomic_int cluster, cooperative, programmatic, spread;
    atomic_int by_function;     /* launches that were given a CUfunction, not a CUkernel */
    atomic_int streams, pinned; /* alive */
    _Atomic(void (*)(void)) while_waiting; /* runs in the calls that wait for kernels */
    atomic_int allocations, frees, fills, capturing;
    atomic_uint last_grid, last_block, last_shared; /* in x */
    atomic_int watched, watch_count; /* a launch's arguments from `watched` on go to last_hidden */
    _Atomic(void *) last_hidden[2];
    atomic_int fail_in;      /* if positive, the call that many calls from now fails */
    atomic_bool shut_down;   /* every call fails from now on */
    unsigned char stamp[16]; /* what __kiln_fingerprint holds on the "device" */
} double_counters;

static inline int double_device_count(char names[][64]) {
    const char *list = getenv("DOUBLE_DEVICES");
    int count = 0;
    for (int used;
         list && count < DOUBLE_MOST_DEVICES && sscanf(list, "%63s%n", names[count], &used) == 1;
         list += used)
        count++;
    return count;
}

static inline int double_version(int usual) {
    const char *text = getenv("DOUBLE_VERSION");
    return text ? (int)strtol(text, NULL, 10) : usual;
}

static inline bool double_fails(double_counters *state) {
    return state->shut_down || (state->fail_in > 0 && --state->fail_in == 0);
}

static inline void double_wait(double_counters *state) {
    void (*function)(void) = atomic_exchange(&state->while_waiting, NULL);
    if (function)
        function();
}

static inline void double_record_image(const void *image) {
    const char *path = getenv("DOUBLE_IMAGE");
    FILE *file = path ? fopen(path, "ab") : NULL;
    if (file) {
        fwrite(image, 1, 64, file);
        fclose(file);
    }
}

#endif
