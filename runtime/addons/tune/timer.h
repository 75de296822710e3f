/* Times work on a device's default stream: with its events, or on host with the clock. */
#ifndef TUNE_TIMER_H
#define TUNE_TIMER_H

#include "driver.h"

typedef struct {
    kiln_device *device;
    kiln_stream_scope scope;
    void *start, *end;
    void *spoiler; /* memory that is written to push all else out of the caches, or NULL */
} kiln_timer;

/* The device's context stays current from here on. */
kiln_status kiln_timer_open(kiln_device *device, bool cold, kiln_timer *out);

/* One launch's median time, and the interquartile range in percent of it. */
kiln_status kiln_timer_measure(kiln_timer *timer, kiln_status (*launch)(void *), void *context,
                               double *out_microseconds, double *out_spread);

#endif
