/* All the device code that a file holds: kiln's packs, and what the vendors' compilers put there.
 */
#ifndef IMPORT_HOLDINGS_H
#define IMPORT_HOLDINGS_H

#include "vendor_code.h"

typedef VEC(kiln_view *) packs;

typedef struct {
    packs libraries; /* those that kiln built, with header and index checked */
    VEC(vendor_code *) binaries;
} holdings;

/* Takes a pack, an object, an archive, a shared library, a program, a wheel, a fatbin or an offload
 * bundle. Fails if it holds nothing. */
bool holdings_read(const char *path, holdings *out);

#endif
