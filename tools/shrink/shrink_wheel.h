/* Shrinks every binary in a wheel. They share one shim. */
#ifndef SHRINK_SHRINK_WHEEL_H
#define SHRINK_SHRINK_WHEEL_H

#include "result.h"

/* Each group of --beside becomes a wheel of its own, whose files pip
 * installs next to the binaries that they serve. */
bool shrink_wheel(span bytes, const shrink_options *options, shrink_result *out);

#endif
