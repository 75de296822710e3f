#ifndef KILN_STREAMS_H
#define KILN_STREAMS_H

#include "driver.h"

/* The device's table, ready for use. */
kiln_status kiln_streams_of(kiln_device *device, const kiln_stream_driver **out);

#endif
