/* The class kiln._native.Slot. */
#ifndef PYTHON_SLOT_TYPE_H
#define PYTHON_SLOT_TYPE_H

#include "slot.h"

bool slot_type_add_to(PyObject *module);

/* NULL with a TypeError if the object is no slot. */
const slot *slot_from_object(PyObject *object);

#endif
