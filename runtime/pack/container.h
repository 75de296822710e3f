/* Finds the packs in a pack file, or in this system's objects, libraries and programs. */
#ifndef KILN_CONTAINER_H
#define KILN_CONTAINER_H

#include "view.h"

typedef kiln_status (*kiln_pack_visitor)(void *context, const kiln_pack_header *pack);

/* Visits each pack after checking its header. `bytes` must be aligned to 8. */
kiln_status kiln_container_walk(const void *bytes, size_t size, kiln_pack_visitor visit,
                                void *context);

/* The same for a section's bytes. `shared` says that it holds other data too. */
kiln_status kiln_container_walk_run(const char *bytes, uint64_t size, bool shared,
                                    kiln_pack_visitor visit, void *context);

static inline bool kiln_container_fits(uint64_t offset, uint64_t bytes, uint64_t size) {
    return offset <= size && bytes <= size - offset;
}

#endif
