/* Runs independent tasks on the cores that are free. */
#ifndef KILN_PARALLEL_H
#define KILN_PARALLEL_H

#include <stdbool.h>
#include <stddef.h>

typedef void kiln_task(void *context, size_t index);

/* Runs task(context, 0) to task(context, count - 1), starting them in that order. The threads are
 * made and joined inside the call, so none outlives it to trouble a fork or a dlclose. Where no
 * core is free, the caller runs every task, so tasks must not wait for each other. A task may call
 * this again. A helper thread's ENOMEM reaches the caller's errno. */
void kiln_parallel(size_t count, kiln_task *task, void *context);

/* The cores that this process may run on. */
unsigned kiln_parallel_cores(void);

/* A further say in whether a thread may start. `take` must not block. */
typedef struct {
    bool (*take)(void);
    void (*give_back)(void);
} kiln_core_broker;

/* For the command, which shares the machine with Make's other jobs. Call it before any thread. */
void kiln_parallel_set_broker(const kiln_core_broker *broker);

#endif
