/* Streams and events for a device whose memory the CPU can reach: each call waits for its stream,
 * and then does the work itself. An event is a reading of the clock. */
#ifndef KILN_IN_ORDER_H
#define KILN_IN_ORDER_H

#include "driver.h"

extern const kiln_event_driver kiln_in_order_events;

kiln_status kiln_in_order_fill(kiln_device *device, void *dst, unsigned char value, size_t bytes,
                               void *stream);
kiln_status kiln_in_order_copy(kiln_device *device, void *dst, const void *src, size_t bytes,
                               kiln_direction direction, void *stream);
kiln_status kiln_in_order_elapsed(kiln_device *device, void *start, void *end,
                                  float *out_milliseconds);

#endif
