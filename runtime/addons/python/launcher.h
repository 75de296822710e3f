/* The class kiln._native.Launcher, the base of kiln.Kernel. Calling one launches its kernel. */
#ifndef PYTHON_LAUNCHER_H
#define PYTHON_LAUNCHER_H

#include "stable_abi.h"

bool launcher_type_add_to(PyObject *module);

#endif
