/* The encoder of `extreme`. See runtime/codec/model/variant.h. */
#define KILN_MODEL_ENCODES 1
#define KILN_MODEL_STRONG 1
#include "block_encoder.h"

bool encode_extreme(const block_input *images, size_t count, uint8_t **out, size_t *out_size) {
    return encode_block(images, count, out, out_size);
}
