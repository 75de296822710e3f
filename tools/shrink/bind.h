/* Leads a binary's calls of the GPU runtime to the shim. */
#ifndef SHRINK_BIND_H
#define SHRINK_BIND_H

#include "layout.h"

typedef struct {
    bool shared_shim;        /* else the shim was linked in */
    const char *eager_cause; /* why no registration can wait, or NULL */
} shim_binding;

/* Fails, with the remedy, for a file whose calls the shim cannot get or cannot serve. */
bool bind_check(const binary *file, shim_binding *out);

/* Renames the imports, and asks for the strings and dynamic entries that find the shared shim.
 * `folder` holds that, and is relative to the binary's own: "" or "../ext.libs". */
void bind_to_shared_shim(binary *file, const char *folder, layout_request *request);

/* The installed shared shim for a processor. */
bool bind_read_shim(const host_machine *machine, span *out);

#endif
