/* Arrays' element types, under NumPy's names. An element is its index in one table. */
#ifndef PYTHON_ELEMENT_H
#define PYTHON_ELEMENT_H

#include "dlpack_api.h"

#include <stddef.h>

enum { ELEMENT_UNKNOWN, ELEMENT_RECORD };

unsigned element_of_dlpack(DLDataType type);

/* `format` is the buffer protocol's. The other byte order is ELEMENT_UNKNOWN. */
unsigned element_of_format(const char *format, size_t item_size);

unsigned element_named(const char *name);
const char *element_name(unsigned element);

#endif
