/* Naming this function links the instruction model's decoders, to which the table of codecs refers
 * only weakly. */
#include "block.h"

kiln_status kiln_enable_model(void) {
    return KILN_OK;
}
