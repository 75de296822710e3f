/* These programs know nothing of kiln: they are what a vendor's user has already written. */
#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>
#include <stdlib.h>

static inline void check_at(int status, const char *call, const char *(*explain)(int)) {
    if (status != 0) {
        printf("%s: %d: %s\n", call, status, explain(status));
        exit(3);
    }
}

#define CHECK(explain, call) check_at((int)(call), #call, explain)

#define TWICE_SOURCE \
    "extern \"C\" __global__ void twice(int *v) { v[threadIdx.x] = 2 * v[threadIdx.x]; }"

#endif
