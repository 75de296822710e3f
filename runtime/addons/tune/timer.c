#include "timer.h"

#include "dynlib.h"
#include "timer_api.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>

/* The spoiler is at least the last-level cache of every GPU so far. */
enum { SPOILER_BYTES = 256 << 20, MOST_SAMPLES = 31, FEWEST_SAMPLES = 5, LONGEST_BATCH = 200 };

/* In microseconds. Clocks rise during the warm-up, and a batch is long beside an event's own cost.
 */
static const double warm_up = 25000, batch_length = 1000, sampling_limit = 500000;

#define ALL_FUNCTIONS(X)     \
    KILN_STREAM_FUNCTIONS(X) \
    KILN_TIMER_FUNCTIONS(X) KILN_PAUSE_FUNCTIONS(X) KILN_FILL_FUNCTIONS(X, void *)
static struct { ALL_FUNCTIONS(KILN_STREAM_FIELD) } api;

static kiln_status check(int result) {
    return result ? KILN_FAIL(KILN_ERROR_DRIVER, "timing failed with the driver's error %d", result)
                  : KILN_OK;
}

kiln_status kiln_timer_open(kiln_device *device, bool cold, kiln_timer *out) {
    *out = (kiln_timer){.device = device};
    KILN_TRY(kiln_alloc(device, cold ? SPOILER_BYTES : 0, &out->spoiler));
    if (device->platform.target.vendor == KILN_VENDOR_HOST)
        return KILN_OK;
    if (!device->driver->enter)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "kiln cannot time kernels on %s", device->info.id);
    KILN_TRY(device->driver->enter(device, NULL, &out->scope));
    const char *missing = kiln_dynlib_bind(out->scope.library,
                                           device->platform.target.vendor == KILN_VENDOR_HIP
                                               ? ALL_FUNCTIONS(KILN_STREAM_HIP_NAME)
                                               : ALL_FUNCTIONS(KILN_STREAM_CUDA_NAME),
                                           &api);
    if (missing)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "the driver lacks %s; update it", missing);
    KILN_TRY(check(api.create_event(&out->start, 0)));
    return check(api.create_event(&out->end, 0));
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

/* The time of one launch in a batch. */
static kiln_status sample(kiln_timer *timer, kiln_status (*launch)(void *), void *context,
                          int batch, double *out) {
    float milliseconds = 0;
    if (timer->spoiler && timer->start)
        KILN_TRY(check(api.fill(timer->spoiler, 1, SPOILER_BYTES)));
    /* memset would write past the CPU's caches. */
    for (size_t at = 0; timer->spoiler && !timer->start && at < SPOILER_BYTES; at += 64)
        ((volatile char *)timer->spoiler)[at] = 1;
    static atomic_bool queued;
    queued = false;
    KILN_TRY(check(api.call ? api.call(NULL, hold, &queued) : 0));
    double began = now();
    KILN_TRY(check(timer->start ? api.record(timer->start, NULL) : 0));
    for (int i = 0; i < batch; i++)
        KILN_TRY(launch(context));
    *out = (now() - began) / batch;
    if (!timer->start)
        return KILN_OK;
    KILN_TRY(check(api.record(timer->end, NULL)));
    queued = true;
    KILN_TRY(check(api.finish(timer->end)));
    KILN_TRY(check(api.elapsed(&milliseconds, timer->start, timer->end)));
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
