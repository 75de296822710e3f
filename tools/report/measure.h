/* What a report takes from one image, so that the image's bytes need not be kept. */
#ifndef REPORT_MEASURE_H
#define REPORT_MEASURE_H

#include "usage.h"

typedef struct {
    image parsed; /* without its bytes */
    map figures;  /* each kernel's symbol -> its `usage` */
    uint64_t debug_bytes;
    bool line_info;
} image_facts;

/* `bytes` must be followed by a NUL. Several threads may measure at once. */
bool measure_image(const char *origin, span bytes, image_facts *out);

#endif
