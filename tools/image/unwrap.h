/* Takes device code out of the containers that compilers put it in. They nest in one order only,
 * so nothing here recurses:
 *
 *     archive > host ELF file > a row of fatbins or bundles > compression > payload
 *
 * Nothing here opens a file or looks inside a payload. */
#ifndef IMAGE_UNWRAP_H
#define IMAGE_UNWRAP_H

#include "cursor.h"
#include "fail.h"

typedef struct {
    span bytes;          /* a block of its own, followed by a NUL */
    span jit_options;    /* what a fatbin gives the driver for compiling its PTX */
    const char *label;   /* what the container calls it; NULL if there is no container */
    const char *foreign; /* what it is, if that is no code that kiln can pack; else NULL */
} payload;

typedef VEC(payload) payloads;

/* One translation unit's code, for each target that it was built for. */
typedef struct {
    const char *member; /* of an archive, or NULL */
    payloads payloads;
} unit;

typedef VEC(unit) units;

/* A file that is no container gives one unit with one payload: itself. */
bool unwrap(span bytes, units *out);

#endif
