/* From Python's values to the bytes that a kernel takes. Each failure names the parameter. */
#ifndef PYTHON_STORE_H
#define PYTHON_STORE_H

#include "slot.h"

/* store_number.c */
slot_writer store_integer, store_bool, store_float, store_bfloat;

/* store_memory.c */
slot_writer store_pointer, store_bytes;

/* Raises the TypeError for a value that is not what the slot `takes`. */
static inline bool refuse_type(const slot *self, const char *takes, PyObject *value) {
    PyObject *name = PyType_GetName(Py_TYPE(value));
    if (name)
        PyErr_Format(PyExc_TypeError, "%U takes %s, not %U", self->label, takes, name);
    Py_XDECREF(name);
    return false;
}

#endif
