/* How to get at the memory of one Python type's objects. kiln/_frameworks.py knows the frameworks,
 * and is asked once for each type. */
#ifndef PYTHON_PRODUCER_H
#define PYTHON_PRODUCER_H

#include "stable_abi.h"

#include "dlpack_api.h"

/* The numbers are those of _frameworks.Protocol. */
typedef enum {
    PROTOCOL_NONE = 0,
    PROTOCOL_BUFFER = 1,
    PROTOCOL_DLPACK = 2,
    PROTOCOL_ADDRESS = 3,
    PROTOCOL_CUPY = 4
} protocol;

typedef struct {
    protocol protocol;
    const DLPackExchangeAPI *exchange; /* the quick way, or NULL */
    PyObject *export;                  /* (array, stream or None) -> a DLPack capsule */
    PyObject *current_stream;          /* (device number) -> int, or None */
    bool immutable;
    int device_type; /* DLPack's, for PROTOCOL_CUPY */
} producer;

/* The result lasts as long as the process. NULL with an exception on failure. */
const producer *producer_of(PyObject *object);

static inline bool producer_has_stream(const producer *from) {
    return from->exchange || from->current_stream != Py_None;
}

bool producer_stream(const producer *from, DLDevice device, void **out);

/* Calls a function of kiln/_frameworks.py. */
PyObject *frameworks_call(const char *function, PyObject *argument);

#endif
