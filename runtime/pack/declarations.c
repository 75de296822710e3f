/* The kernels' parameter types are a second zstd frame at the end of the index. No launch decodes
 * it. */
#include "index.h"

#include <stdlib.h>
#include <zstd.h>

kiln_status kiln_view_declarations(kiln_view *view, void **out, size_t *out_size) {
    *out = NULL;
    *out_size = 0;
    KILN_TRY(kiln_view_check_index(view));
    if (view->version < 3)
        return KILN_OK;
    const char *end = view->bytes + view->index_end;
    const char *frame =
        view->bytes + sizeof(kiln_pack_header) + kiln_index_hash_bytes(view->counts);
    frame += ZSTD_findFrameCompressedSize(frame, (size_t)(end - frame));
    size_t stored = (size_t)(end - frame);
    if (!stored)
        return KILN_OK;
    uint64_t size = ZSTD_getFrameContentSize(frame, stored);
    if (size > KILN_MAX_IMAGE_BYTES || size / KILN_MAX_EXPANSION > stored)
        return KILN_MALFORMED_INDEX();
    char *text = malloc(size + 1);
    if (!text)
        return KILN_NO_MEMORY();
    if (ZSTD_decompress(text, size, frame, stored) != size) {
        free(text);
        return KILN_MALFORMED_INDEX();
    }
    text[size] = 0;
    *out = text;
    *out_size = size;
    return KILN_OK;
}
