/* Archives of formats 1 and 2 could name only one function, and named this to get both. */
#include "kiln.h"

kiln_status kiln_enable_beside_smallest(void) {
    kiln_status status = kiln_enable_smallest();
    return status == KILN_OK ? kiln_enable_beside() : status;
}
