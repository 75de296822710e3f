/* The piece of dynlib.h that is the same on every system. */
#include "dynlib.h"

const char *kiln_dynlib_bind(void *handle, const kiln_import *imports, void *functions) {
    const char *missing = NULL;
    for (; imports->name; imports++) {
        void *address = kiln_dynlib_symbol(handle, imports->name);
        memcpy((char *)functions + imports->offset, &address, sizeof address);
        if (!address && imports->required && !missing)
            missing = imports->name;
    }
    return missing;
}
