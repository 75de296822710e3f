/* kiln's devices, by the numbers that DLPack gives them. Once open, a device stays open. */
#ifndef PYTHON_DEVICE_H
#define PYTHON_DEVICE_H

#include "stable_abi.h"

#include "dlpack_api.h"
#include "kiln.h"

typedef struct {
    char text[48];
} device_text;

/* "cuda:0", "host" */
device_text device_name(DLDevice where);

/* The loader has a driver for memory there. */
bool device_is_known(DLDevice where);

static inline bool device_equal(DLDevice a, DLDevice b) {
    return a.device_type == b.device_type && a.device_id == b.device_id;
}

/* These raise an exception on failure. */
bool device_open(DLDevice where, kiln_device **out);
bool device_parse(PyObject *given, DLDevice *out);
bool device_best_for(kiln_pack *pack, DLDevice *out);
bool stream_parse(PyObject *given, void **out);

/* The module's functions. */
PyObject *device_list(PyObject *module, PyObject *unused);
PyObject *device_synchronize(PyObject *module, PyObject *args);

#endif
