/* A view of an array's memory, through DLPack or the buffer protocol. Nothing is copied. */
#ifndef PYTHON_ARRAY_H
#define PYTHON_ARRAY_H

#include "producer.h"

typedef struct {
    PyObject *object;
    const producer *producer;
    void *data;
    uint64_t bytes, item_size;
    unsigned element;
    DLDevice device; /* managed memory counts as its GPU's */
    bool read_only, contiguous;
    PyObject *capsule; /* these two keep the memory valid */
    Py_buffer buffer;
} array;

static inline bool producer_makes_arrays(const producer *from) {
    return from->protocol != PROTOCOL_NONE && from->protocol != PROTOCOL_ADDRESS;
}

/* Close the view after a success only. A failure leaves the producer's own exception. */
bool array_open(PyObject *object, const producer *from, array *out);
void array_close(array *view);

#endif
