/* What a `host` image exports, and what its kernels ask of the executor that is linked into it.
 * Stored packs hold such images, so the exported part never changes. */
#ifndef KILN_HOST_ABI_H
#define KILN_HOST_ABI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    KILN_HOST_WARP_SIZE = 32,
    KILN_HOST_MAX_THREADS = 1024,
    KILN_HOST_SHARED_BYTES = 227 * 1024
};

/* Each of these is followed by the symbol of a kernel or variable. */
#define KILN_HOST_ENTRY_PREFIX "__kiln_entry." /* a kiln_host_entry */
#define KILN_HOST_PARAMS_PREFIX                                                                  \
    "__kiln_params."                             /* uint32_t: the count, then size and alignment \
                                                  */
#define KILN_HOST_GLOBAL_PREFIX "__kiln_global." /* a kiln_host_global */

typedef struct {
    uint32_t grid[3], block[3];
    uint32_t workers;
    void **args;
    char error[256];
} kiln_host_launch;

/* Runs the whole grid. Returns 0, or 1 with `error` filled. */
typedef int (*kiln_host_entry)(kiln_host_launch *launch);

typedef struct {
    const void *address;
    size_t size;
} kiln_host_global;

#pragma GCC visibility push(hidden)
int kiln_host_run(kiln_host_launch *launch, void (*body)(void **args));
void *kiln_host_dynamic_shared(void);

/* Waits for the block's live threads. Returns how many passed true, and how many there were. */
uint32_t kiln_host_barrier(int predicate, uint32_t *out_threads);

/* Waits for the live lanes of `mask`, and gives each lane's value. Returns those lanes. */
uint32_t kiln_host_exchange(uint32_t mask, uint64_t value, uint64_t out[KILN_HOST_WARP_SIZE]);

/* Returns the lanes of the warp that wait at the same `place`, a line of the source. */
uint32_t kiln_host_converge(uint32_t place);

/* Lets the block's other threads run, so that a spin lock makes progress. */
void kiln_host_yield(void);

/* Ends the launch with an error. */
void kiln_host_trap(const char *why) __attribute__((noreturn));
#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
#endif
