#include "timer.h"

#include "streams.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>

/* The spoiler is at least the last-level cache of every GPU so far. */
enum { SPOILER_BYTES = 256 << 20, MOST_SAMPLES = 31, FEWEST_SAMPLES = 5, LONGEST_BATCH = 200 };

/* In microseconds. Clocks rise during the warm-up, and a batch is long beside an event's own cost.
 */
static const double warm_up = 25000, batch_length = 1000, sampling_limit = 500000;

kiln_status kiln_timer_open(kiln_device *device, bool cold, kiln_timer *out) {
    *out = (kiln_timer){.device = device};
    KILN_TRY(kiln_alloc(device, cold ? SPOILER_BYTES : 0, &out->spoiler));
    if (device->driver == &kiln_host_driver)
        return KILN_OK;
    if (!device->driver->pool)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "kiln cannot time kernels on %s", device->info.id);
    KILN_TRY(device->driver->pool->enter(device, NULL, &out->scope));
    KILN_TRY(kiln_event_create(device, &out->start));
    return kiln_event_create(device, &out->end);
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

/* Holds the stream up until the batch is queued, or else a short kernel's time would be that of the
 * host's launches. The wait has an end, since a launch function may itself wait for the stream. */
static void hold(void *queued) {
    for (double began = now(); !*(atomic_bool *)queued && now() - began < 3 * batch_length;)
        sched_yield();
}

/* A driver that cannot queue a function only makes short kernels' times less exact. */
static kiln_status hold_stream(kiln_device *device, atomic_bool *queued) {
    const kiln_stream_driver *streams;
    KILN_TRY(kiln_streams_of(device, &streams));
    kiln_status status = streams->call ? streams->call(device, NULL, hold, queued) : KILN_OK;
    return status == KILN_ERROR_UNSUPPORTED ? KILN_OK : status;
}

/* The time of one launch in a batch. */
static kiln_status sample(kiln_timer *timer, kiln_status (*launch)(void *), void *context,
                          int batch, double *out) {
    float milliseconds = 0;
    if (timer->spoiler && timer->start)
        KILN_TRY(kiln_memset(timer->device, timer->spoiler, 1, SPOILER_BYTES, NULL));
    /* memset would write past the CPU's caches. */
    for (size_t at = 0; timer->spoiler && !timer->start && at < SPOILER_BYTES; at += 64)
        ((volatile char *)timer->spoiler)[at] = 1;
    static atomic_bool queued;
    queued = false;
    KILN_TRY(hold_stream(timer->device, &queued));
    double began = now();
    if (timer->start)
        KILN_TRY(kiln_event_record(timer->device, timer->start, NULL));
    for (int i = 0; i < batch; i++)
        KILN_TRY(launch(context));
    *out = (now() - began) / batch;
    if (!timer->start)
        return KILN_OK;
    KILN_TRY(kiln_event_record(timer->device, timer->end, NULL));
    queued = true;
    KILN_TRY(kiln_event_elapsed(timer->device, timer->start, timer->end, &milliseconds));
    *out = (double)milliseconds * 1e3 / batch;
    return KILN_OK;
}

static int by_value(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

kiln_status kiln_timer_measure(kiln_timer *timer, kiln_status (*launch)(void *), void *context,
                               double *out_microseconds, double *out_spread) {
    double samples[MOST_SAMPLES], began = now();
    int batch = 1;
    do {
        KILN_TRY(sample(timer, launch, context, batch, &samples[0]));
        if (!timer->spoiler) /* only the first launch after it finds the caches cold */
            batch = samples[0] * LONGEST_BATCH < batch_length
                        ? LONGEST_BATCH
                        : 1 + (int)(batch_length / samples[0]);
    } while (now() - began < warm_up);

    size_t count = 0;
    for (began = now();
         count < FEWEST_SAMPLES || (count < MOST_SAMPLES && now() - began < sampling_limit);
         count++)
        KILN_TRY(sample(timer, launch, context, batch, &samples[count]));
    qsort(samples, count, sizeof *samples, by_value);
    *out_microseconds = samples[count / 2];
    *out_spread = samples[count / 2] > 0
                      ? 100 * (samples[count * 3 / 4] - samples[count / 4]) / samples[count / 2]
                      : 0;
    return KILN_OK;
}
