/* Chooses the images that a shrunk binary keeps, and makes its pack. */
#ifndef SHRINK_CONTENTS_H
#define SHRINK_CONTENTS_H

#include "map.h"
#include "opaque.h"
#include "wrappers.h"

typedef struct {
    strings patterns; /* none keeps every image */
    strings seen;     /* the targets that were offered, */
    strings kept;     /* those that were taken, */
    map used;         /* and the patterns that took any, as a tally */
} target_filter;

/* Adds a module with the container's entries that pass the filter. `number` counts from 0. */
void contents_add(opaque_library *to, const offload_container *from, size_t number,
                  target_filter *filter);

/* Fails for a pattern, of the filter or of a group, that has matched no image. */
bool contents_check_patterns(const target_filter *filter, target_groups groups);

/* Expands, compresses and checks the images, on every core. */
bool contents_write(opaque_library *lib, pieces *out, part_files *out_files);

#endif
