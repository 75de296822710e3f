/* The part of dynlib.h that is the same on every system. */
#include "dynlib.h"

#include <string.h>

const char *kiln_dynlib_bind(void *library, const char *names, void *table) {
    const char *missing = NULL;
    for (char *slot = table; *names; names += strlen(names) + 1, slot += sizeof(void *)) {
        void *address = kiln_dynlib_symbol(library, names + 1);
        memcpy(slot, &address, sizeof address);
        if (!address && *names == '!' && !missing)
            missing = names + 1;
    }
    return missing;
}
