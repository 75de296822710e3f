/* Finds the packs in a pack file, or in an ELF object, shared library or executable. */
#ifndef KILN_CONTAINER_H
#define KILN_CONTAINER_H

#include "view.h"

typedef kiln_status (*kiln_pack_visitor)(void *context, kiln_view *view);

/* Visits each pack after checking its header. `bytes` must be aligned to 8. */
kiln_status kiln_container_walk(const void *bytes, size_t size, kiln_pack_visitor visit,
                                void *context);

#endif
