#include "members.h"

#include "index.h"

#include <stdlib.h>

kiln_block_output *kiln_members_list(const kiln_view *view, const kiln_block_record *block) {
    kiln_block_output *outputs = calloc(block->member_count, sizeof *outputs);
    for (uint32_t i = 0; outputs && i < block->member_count; i++)
        outputs[i].size = kiln_member_image(view, block, i)->size;
    return outputs;
}

void kiln_members_free(const kiln_block_record *block, kiln_block_output *outputs) {
    for (uint32_t i = 0; outputs && i < block->member_count; i++)
        free(outputs[i].bytes);
    free(outputs);
}

static const uint8_t *stored_bytes(const kiln_view *view, const kiln_block_record *block) {
    return (const uint8_t *)view->bytes + block->offset;
}

static kiln_status check_stored(const kiln_view *view, const kiln_block_record *block) {
    return kiln_view_mismatch(KILN_ERROR_DAMAGED, block->stored_hash,
                              kiln_hash_bytes(stored_bytes(view, block), block->stored_size),
                              "the stored image is damaged");
}

static kiln_status explain(kiln_status status, const kiln_codec *codec) {
    if (status == KILN_OK)
        return status;
    if (status == KILN_ERROR_MEMORY)
        return KILN_NO_MEMORY();
    if (status == KILN_ERROR_UNSUPPORTED)
        return KILN_FAIL(status, "this kiln was built without its %s decoder", codec->name);
    return KILN_FAIL(status, "the image does not decode to its recorded size");
}

static kiln_status decode_chain(const kiln_view *view, const kiln_block_record *block,
                                const kiln_codec *codec, uint8_t *out) {
    kiln_chain_link links[KILN_MAX_CHAIN];
    size_t first = KILN_MAX_CHAIN;
    for (;;) {
        const kiln_image_record *image = kiln_member_image(view, block, 0);
        if (image->flags & KILN_IMAGE_BESIDE)
            return KILN_MALFORMED_INDEX();
        links[--first] = (kiln_chain_link){.stored = stored_bytes(view, block),
                                           .stored_size = block->stored_size,
                                           .size = image->size};
        if (block->base == KILN_NONE)
            return explain(codec->decode_chain(links + first, KILN_MAX_CHAIN - first, out), codec);
        block = kiln_view_block(view, block->base);
        KILN_TRY(check_stored(view, block));
    }
}

static kiln_status run_decoder(const kiln_view *view, const kiln_block_record *block,
                               const kiln_block_output *outputs, size_t count) {
    const kiln_codec *codec = kiln_codec_find(block->codec);
    if (!codec)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED,
                         "it has codec %u, which is newer than kiln " KILN_VERSION "; upgrade kiln",
                         block->codec);
    if (view->version < 3 && codec->decode_chain)
        return decode_chain(view, block, codec, outputs->bytes);
    if (codec->decode)
        return explain(codec->decode(stored_bytes(view, block), block->stored_size, outputs, count),
                       codec);
    return KILN_FAIL(KILN_ERROR_UNSUPPORTED,
                     "the program has no decoder for the codec '%s'; call %s before it opens the "
                     "pack",
                     codec->name, codec->cached ? codec->enabler : "kiln_enable_smallest");
}

kiln_status kiln_members_decode(const kiln_view *view, const kiln_block_record *block,
                                const kiln_block_output *outputs) {
    uint32_t count = block->member_count;
    while (count && !outputs[count - 1].bytes)
        count--;
    if (!count)
        return KILN_OK;
    KILN_TRY(check_stored(view, block));
    KILN_TRY(run_decoder(view, block, outputs, count));
    for (uint32_t i = 0; i < count; i++) {
        if (!outputs[i].bytes)
            continue;
        outputs[i].bytes[outputs[i].size] = 0;
        KILN_TRY(kiln_view_mismatch(
            KILN_ERROR_DAMAGED, kiln_member_image(view, block, i)->content_hash,
            kiln_hash_bytes(outputs[i].bytes, outputs[i].size), "the decoded image is damaged"));
    }
    return KILN_OK;
}
