/* Runs a grid on the CPU. It is linked into each host image, not into libkiln.
 *
 * Blocks go to worker threads in order. A block's threads are fibers on its one worker, which makes
 * thread-local storage per-block storage: that is what __shared__ becomes. A fiber runs until it
 * ends or waits, so a kernel without barriers only ever uses one stack. */
#include "fiber.h"
#include "host/kiln_host_abi.h"

#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/* CUDA gives a thread up to 512 KiB of local memory. Untouched pages cost nothing. */
enum { STACK_BYTES = 640 << 10, GUARD_BYTES = 64 << 10, MOST_WORKERS = 256, STACK_STAGGER = 192 };

/* Each stack takes two of the 65,530 mappings that Linux allows a process. */
enum { MOST_STACKS = 16384 };

/* The turns that lanes wait for others which only yield, before they take those to be spinning. */
enum { CONVERGENCE_PATIENCE = 256 };

typedef enum { NEW, READY, AT_BARRIER, AT_WARP, CONVERGING, DONE } thread_state;

typedef struct {
    kiln_fiber fiber;
    char *stack;
    thread_state state;
    uint32_t index[3], mask, turns_waited;
    uint64_t value, *results;
} thread;

typedef struct {
    kiln_host_launch *launch;
    void (*body)(void **args);
    uint64_t blocks;
    uint32_t threads;
    _Atomic uint64_t next_block;
    atomic_bool failed;
} grid;

typedef struct {
    grid *grid;
    kiln_fiber scheduler;
    thread *current;
    uint32_t barrier_votes, barrier_threads, spare_count;
    char *spare[KILN_HOST_MAX_THREADS];
    thread threads[];
} worker;

/* threadIdx, blockIdx, blockDim and gridDim: see kiln_host.h. */
__thread uint32_t kiln_host_thread[3], kiln_host_block[3], kiln_host_block_size[3],
    kiln_host_grid_size[3];
static __thread worker *self;

void *kiln_host_dynamic_shared(void) {
    static __thread _Alignas(1024) char bytes[KILN_HOST_SHARED_BYTES];
    return bytes;
}

static void report(grid *job, const char *why) {
    if (!atomic_exchange(&job->failed, true))
        snprintf(job->launch->error, sizeof job->launch->error, "block (%u, %u, %u): %s",
                 kiln_host_block[0], kiln_host_block[1], kiln_host_block[2], why);
}

static thread *suspend(thread_state state) {
    thread *me = self->current;
    me->state = state;
    kiln_fiber_switch(&me->fiber, &self->scheduler);
    return me;
}

void kiln_host_yield(void) {
    suspend(READY);
}

void kiln_host_trap(const char *why) {
    report(self->grid, why);
    for (;;)
        suspend(DONE);
}

/* Takes the place of libc's within the image, so that assert fails the launch as on a GPU. */
// NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void __assert_fail(const char *test, const char *file, unsigned line, const char *function) {
    (void)function;
    char why[200];
    snprintf(why, sizeof why, "%s:%u: assertion `%s' failed", file, line, test);
    kiln_host_trap(why);
}

uint32_t kiln_host_barrier(int predicate, uint32_t *out_threads) {
    self->current->value = predicate != 0;
    suspend(AT_BARRIER);
    *out_threads = self->barrier_threads;
    return self->barrier_votes;
}

uint32_t kiln_host_exchange(uint32_t mask, uint64_t value, uint64_t out[KILN_HOST_WARP_SIZE]) {
    thread *me = self->current;
    if (!(mask >> (me - self->threads) % KILN_HOST_WARP_SIZE & 1))
        kiln_host_trap("a lane called a warp function with a mask that leaves it out");
    me->mask = mask;
    me->value = value;
    me->results = out;
    return suspend(AT_WARP)->mask;
}

uint32_t kiln_host_converge(uint32_t place) {
    self->current->value = place;
    self->current->turns_waited = 0;
    return suspend(CONVERGING)->mask;
}

static void thread_main(void) {
    self->grid->body(self->grid->launch->args);
    suspend(DONE);
}

static char *take_stack(worker *on) {
    if (on->spare_count)
        return on->spare[--on->spare_count];
    char *area = mmap(NULL, GUARD_BYTES + STACK_BYTES, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (area != MAP_FAILED &&
        mprotect(area + GUARD_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE) == 0)
        return area;
    if (area != MAP_FAILED)
        munmap(area, GUARD_BYTES + STACK_BYTES);
    return NULL;
}

static void resume(worker *on, thread *next) {
    if (next->state == NEW) {
        next->stack = take_stack(on);
        if (!next->stack) {
            report(on->grid, "out of memory for its threads' stacks");
            return;
        }
        /* Stacks that all began at one offset in their pages would share a few cache sets. */
        size_t stagger = (size_t)(next - on->threads) % 16 * STACK_STAGGER;
        kiln_fiber_prepare(&next->fiber, next->stack + GUARD_BYTES, STACK_BYTES - stagger,
                           thread_main);
    }
    memcpy(kiln_host_thread, next->index, sizeof next->index);
    on->current = next;
    kiln_fiber_switch(&on->scheduler, &next->fiber);
    if (next->state == DONE) {
        on->spare[on->spare_count++] = next->stack;
        next->stack = NULL;
    }
}

/* Releases the lanes that wait with the same mask as `first`, if all its live lanes are there. */
static void release_lanes(thread *warp, uint32_t lanes, const thread *first) {
    uint64_t values[KILN_HOST_WARP_SIZE] = {0};
    uint32_t mask = first->mask, present = 0;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        if (!(mask >> lane & 1) || warp[lane].state == DONE)
            continue;
        if (warp[lane].state != AT_WARP || warp[lane].mask != mask)
            return;
        present |= 1U << lane;
        values[lane] = warp[lane].value;
    }
    for (uint32_t lane = 0; lane < lanes; lane++) {
        if (present >> lane & 1) {
            memcpy(warp[lane].results, values, sizeof values);
            warp[lane].mask = present;
            warp[lane].state = READY;
        }
    }
}

/* Once the warp's other lanes have stopped, releases those at the earliest place, which may then
 * catch up with the rest as lanes do after a branch. */
static void release_converged(thread *warp, uint32_t lanes) {
    thread *first = NULL;
    bool running = false;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        running |= warp[lane].state == READY;
        if (warp[lane].state == CONVERGING && (!first || warp[lane].value < first->value))
            first = &warp[lane];
    }
    if (!first || (running && first->turns_waited++ < CONVERGENCE_PATIENCE))
        return;
    uint32_t together = 0;
    for (uint32_t lane = 0; lane < lanes; lane++)
        if (warp[lane].state == CONVERGING && warp[lane].value == first->value)
            together |= 1U << lane;
    for (uint32_t lane = 0; lane < lanes; lane++) {
        if (together >> lane & 1) {
            warp[lane].mask = together;
            warp[lane].state = READY;
        }
    }
}

static void release_warp(thread *warp, uint32_t lanes) {
    for (uint32_t lane = 0; lane < lanes; lane++)
        if (warp[lane].state == AT_WARP)
            release_lanes(warp, lanes, &warp[lane]);
    release_converged(warp, lanes);
}

/* Wakes what can go on. Returns whether any thread is left. */
static bool release(worker *on) {
    uint32_t count = on->grid->threads, live = 0, waiting = 0, votes = 0;
    bool ready = false;
    for (uint32_t i = 0; i < count; i++) {
        thread *next = &on->threads[i];
        if (i % KILN_HOST_WARP_SIZE == 0)
            release_warp(next, count - i < KILN_HOST_WARP_SIZE ? count - i : KILN_HOST_WARP_SIZE);
        ready |= next->state == READY;
        live += next->state != DONE;
        waiting += next->state == AT_BARRIER;
        votes += next->state == AT_BARRIER && next->value;
    }
    if (live && waiting == live) {
        on->barrier_votes = votes;
        on->barrier_threads = live;
        for (uint32_t i = 0; i < count; i++)
            on->threads[i].state = on->threads[i].state == DONE ? DONE : READY;
    } else if (live && !ready) {
        report(on->grid,
               "deadlock: a warp function waits for lanes of its mask that are waiting elsewhere");
    }
    return live;
}

static void split_index(uint64_t linear, const uint32_t size[3], uint32_t out[3]) {
    for (int axis = 0; axis < 3; linear /= size[axis++])
        out[axis] = (uint32_t)(linear % size[axis]);
}

static void run_block(worker *on, uint64_t block) {
    grid *job = on->grid;
    split_index(block, job->launch->grid, kiln_host_block);
    for (uint32_t i = 0; i < job->threads; i++)
        on->threads[i].state = NEW;
    do {
        for (uint32_t i = 0; i < job->threads && !job->failed; i++)
            if (on->threads[i].state == NEW || on->threads[i].state == READY)
                resume(on, &on->threads[i]);
    } while (!job->failed && release(on));
}

static void *work(void *context) {
    grid *job = context;
    worker *on = calloc(1, sizeof *on + job->threads * sizeof(thread));
    if (!on) {
        report(job, "out of memory");
        return NULL;
    }
    self = on;
    on->grid = job;
    memcpy(kiln_host_block_size, job->launch->block, sizeof job->launch->block);
    memcpy(kiln_host_grid_size, job->launch->grid, sizeof job->launch->grid);
    for (uint32_t i = 0; i < job->threads; i++)
        split_index(i, job->launch->block, on->threads[i].index);
    for (uint64_t block; !job->failed && (block = job->next_block++) < job->blocks;)
        run_block(on, block);
    for (uint32_t i = 0; i < job->threads; i++)
        if (on->threads[i].stack)
            on->spare[on->spare_count++] = on->threads[i].stack;
    while (on->spare_count)
        munmap(on->spare[--on->spare_count], GUARD_BYTES + STACK_BYTES);
    self = NULL;
    free(on);
    return NULL;
}

int kiln_host_run(kiln_host_launch *launch, void (*body)(void **args)) {
    grid job = {.launch = launch,
                .body = body,
                .blocks = (uint64_t)launch->grid[0] * launch->grid[1] * launch->grid[2],
                .threads = launch->block[0] * launch->block[1] * launch->block[2]};
    /* Kernels round to nearest and keep subnormals, whatever the caller's mode. Helpers inherit it.
     */
    fenv_t callers_mode;
    fegetenv(&callers_mode);
    fesetenv(FE_DFL_ENV);
    pthread_t helpers[MOST_WORKERS];
    uint32_t started = 0;
    /* The caller is a worker too, so a thread that cannot start only costs time. */
    while (started + 1 < launch->workers && started + 1 < job.blocks && started < MOST_WORKERS &&
           (started + 2) * job.threads <= MOST_STACKS &&
           pthread_create(&helpers[started], NULL, work, &job) == 0)
        started++;
    work(&job);
    while (started)
        pthread_join(helpers[--started], NULL);
    fesetenv(&callers_mode);
    return job.failed;
}
