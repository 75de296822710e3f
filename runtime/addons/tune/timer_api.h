/* What timing needs beside runtime/driver/stream_api.h, in the same form. */
#ifndef TUNE_TIMER_API_H
#define TUNE_TIMER_API_H

#include "stream_api.h"

#define KILN_TIMER_FUNCTIONS(X) \
    X("!", elapsed, cuEventElapsedTime, hipEventElapsedTime, (float *, void *, void *))

/* The vendors' addresses differ in type, though not in how they are passed. */
#define KILN_FILL_FUNCTIONS(X, address) \
    X("!", fill, cuMemsetD8_v2, hipMemsetD8, (address, unsigned char, size_t))

/* Not in ROCm 5.2. */
#define KILN_PAUSE_FUNCTIONS(X) \
    X("?", call, cuLaunchHostFunc, hipLaunchHostFunc, (void *, void (*)(void *), void *))

#endif
