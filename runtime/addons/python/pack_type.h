/* The class kiln._native.Pack: an open pack. */
#ifndef PYTHON_PACK_TYPE_H
#define PYTHON_PACK_TYPE_H

#include "device.h"

typedef struct {
    PyObject base;
    kiln_pack *pack;
    DLDevice best;    /* its type is 0 until a call needs it */
    bool used_on_gpu; /* then a queued kernel or a graph may outlive the object */
} pack_object;

bool pack_type_add_to(PyObject *module);
PyTypeObject *pack_type(void);

/* Opens the device at `where`. A type of 0 there becomes the best device for the pack. */
bool pack_open_device(pack_object *self, DLDevice *where, kiln_device **out);

/* The same for a device as the user names it, or None. */
bool pack_open_given_device(pack_object *self, PyObject *given, kiln_device **out);

#endif
