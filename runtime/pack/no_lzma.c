/* Apple's linker leaves no weak reference undefined, so a loader without liblzma defines this. */
#include "view.h"

kiln_status kiln_decode_lzma(kiln_view *view, const uint32_t *chain, size_t length, char *out) {
    (void)view;
    (void)chain;
    (void)length;
    *out = 0;
    return kiln_enable_smallest();
}
