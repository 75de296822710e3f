/* The arrays of one call, held until its kernel is queued, and the device that they agree on. */
#ifndef PYTHON_HELD_H
#define PYTHON_HELD_H

#include "array.h"

typedef struct held_array {
    array view;
    struct held_array *next;
} held_array;

enum { ARRAYS_ON_STACK = 16 };

typedef struct {
    held_array *first, **end;
    size_t count;
    DLDevice device;     /* its type is 0 until an array or device= decides */
    PyObject *chosen_by; /* the name of that array's parameter, or NULL for device= */
    held_array nearby[ARRAYS_ON_STACK];
} held_arrays;

void held_start(held_arrays *held);
void held_release(held_arrays *held);

/* NULL with the producer's exception on failure. */
const array *held_add(held_arrays *held, PyObject *object, const producer *from);

/* The current stream of the first GPU array's framework that has such a thing. */
bool held_current_stream(const held_arrays *held, void **out, bool *out_found);

/* A framework with no current stream, such as JAX, computes on streams of its own. This makes
 * `stream` wait for its arrays, and says whether there are any. */
bool held_order_before(const held_arrays *held, void *stream, bool *out_any);

#endif
