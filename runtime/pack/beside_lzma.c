/* An archive names one function to bring its optional code along. This one brings both kinds. */
#include "kiln.h"

kiln_status kiln_enable_beside_smallest(void) {
    kiln_status status = kiln_enable_smallest();
    return status == KILN_OK ? kiln_enable_beside() : status;
}
