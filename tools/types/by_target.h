/* Whether kernels' types may differ between the targets of one vendor. Learning the types costs a
 * run of the compiler, so it is done for each target only if they may. */
#ifndef TYPES_BY_TARGET_H
#define TYPES_BY_TARGET_H

#include "type.h"

/* `files` are the source and the headers that it read, other than the toolkit's. */
bool types_may_differ_by_target(signatures known, const char *source, strings files);

#endif
