#ifndef SHRINK_CHECK_H
#define SHRINK_CHECK_H

#include "fail.h"
#include "text.h"
#include "view.h"

/* Follows each of a shrunk binary's wrappers as the shim will, to a module of `pack`, which lies
 * in `bytes`. */
bool shrink_check_records(span bytes, const kiln_view *pack);

#endif
