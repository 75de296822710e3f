/* The decoder of `extreme`. See variant.h. */
#define KILN_MODEL_ENCODES 0
#define KILN_MODEL_STRONG 1
#include "block_decoder.h"

kiln_status kiln_decode_extreme(const uint8_t *stored, size_t stored_size,
                                const kiln_block_output *images, size_t count) {
    return decode_block(stored, stored_size, images, count);
}
