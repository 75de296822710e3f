/* Naming this function links the decoder of `smallest`, to which the table of codecs refers only
 * weakly. */
#include "block.h"

kiln_status kiln_enable_model(void) {
    kiln_block_decoder *volatile linked = kiln_decode_smallest;
    (void)linked;
    return KILN_OK;
}
