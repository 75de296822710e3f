/* Python's stable ABI. 3.11 is the first whose stable part has the buffer protocol. */
#ifndef PYTHON_STABLE_ABI_H
#define PYTHON_STABLE_ABI_H

#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A type's slots hold functions as object pointers, which POSIX allows and ISO C does not. */
#define SLOT_FUNCTION(function) (__extension__(void *)(function))

/* Sets an exception, and is false. */
#define RAISE(type, ...) (PyErr_Format(type, __VA_ARGS__), false)

/* The last step of freeing an instance of a type that PyType_FromSpec made. */
static inline void free_instance(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    (__extension__(freefunc) PyType_GetSlot(type, Py_tp_free))(self);
    Py_DECREF((PyObject *)type);
}

#endif
