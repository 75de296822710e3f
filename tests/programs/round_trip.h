/* One launch of tests/programs/kernels/process on $KILN_DEVICE. With $DOUBLE set, no kernel really
 * runs. */
#ifndef ROUND_TRIP_H
#define ROUND_TRIP_H

#include "demo.h"
#include "expect.h"

static inline kiln_status round_trip(kiln_device *device, int value) {
    kiln_launch_config config = shape(1, 2);
    void *memory = NULL;
    int got = 0;
    kiln_status status = kiln_alloc(device, sizeof got, &memory);
    status = status ? status : demo_put(device, &config, value, (int *)memory);
    status = status ? status : kiln_copy_to_host(device, &got, memory, sizeof got);
    EXPECT(status || getenv("DOUBLE") || got == value);
    kiln_status freed = kiln_free(device, memory);
    return status ? status : freed;
}

#endif
