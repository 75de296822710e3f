/* The class kiln._native.Dispatcher, the base of kiln.Overloads. A call goes to the kernel that the
 * method _choose picked for arguments of the same types. */
#ifndef PYTHON_DISPATCHER_H
#define PYTHON_DISPATCHER_H

#include "stable_abi.h"

bool dispatcher_type_add_to(PyObject *module);

/* The module's function: (element type, read-only, device) for an array, or else None. */
PyObject *describe_array(PyObject *module, PyObject *object);

#endif
