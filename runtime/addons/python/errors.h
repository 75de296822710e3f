/* The loader's failures as exceptions. */
#ifndef PYTHON_ERRORS_H
#define PYTHON_ERRORS_H

#include "stable_abi.h"

#include "kiln.h"

bool errors_add_to(PyObject *module);

/* True for KILN_OK. Otherwise raises kiln.Error with the loader's message; for
 * KILN_ERROR_ARGUMENT, its subclass that is also a ValueError. */
bool status_ok(kiln_status status);

/* Replaces the exception that is set by one of `type`, with `context` in front of its words. */
void raise_in_context(PyObject *type, PyObject *context, const char *what);

#endif
