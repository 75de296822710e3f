/* A running copy of the user's tuning program: see runtime/addons/tune/protocol.h. */
#ifndef TUNE_WORKER_H
#define TUNE_WORKER_H

#include "fail.h"
#include "text.h"

#include <sys/types.h>

typedef struct {
    pid_t process;
    int channel;
    unsigned timeout; /* seconds, for each answer */
    buffer pending;
    bool silent; /* it did not answer in time */
} worker;

bool worker_start(strings argv, unsigned timeout, worker *out);

/* The next answer's fields; none if the program has ended or is out of time. */
strings worker_read(worker *from);

/* Waits for the end, or forces it. Returns how it ended, in words, or NULL if it was a clean one.
 */
const char *worker_finish(worker *from, bool *out_interrupted);

#endif
