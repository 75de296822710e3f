/* The index of format 3. The input is a pack whose tables stand raw, after their size in two bytes,
 * where their zstd frame would be. The harness makes the frame, the sizes and the checksums. */
#include "fuzz.h"

#include "cursor.h"
#include "index.h"
#include "pack_file.h"
#include "select.h"

#include <stdlib.h>
#include <zstd.h>

static bool seal(span input, buffer *out) {
    cursor in = cursor_at(input, 0);
    kiln_pack_header header;
    cursor_copy(&in, &header, sizeof header);
    span hashes = cursor_bytes(&in, kiln_index_hash_bytes(header.counts));
    span tables = cursor_bytes(&in, cursor_little(&in, 2));
    if (in.overrun)
        return false;
    size_t capacity = ZSTD_compressBound(tables.size);
    void *frame = mem_alloc(capacity);
    buf_zeros(out, sizeof header);
    buf_add(out, hashes.data, hashes.size);
    buf_add(out, frame, ZSTD_compress(frame, capacity, tables.data, tables.size, -5));
    header.index_end = (uint32_t)out->size;
    header.index_hash = kiln_hash_bytes(out->data + sizeof header, out->size - sizeof header);
    buf_add(out, input.data + in.at, input.size - in.at);
    buf_align(out, KILN_PACK_ALIGN);
    header.version = KILN_PACK_VERSION;
    header.size = out->size;
    header.header_hash = kiln_hash_bytes(&header, offsetof(kiln_pack_header, header_hash));
    memcpy(out->data, &header, sizeof header);
    return true;
}

static void use(kiln_view *view) {
    kiln_platform platform = {.target.number = 86, .driver = 13000};
    library lib = {0};
    uint32_t index;
    void *bytes;
    size_t size;
    kiln_select_all(view, &platform);
    kiln_view_find(view, KILN_TABLE_KERNEL_NAMES, "fill", &index);
    kiln_view_verify(view);
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_IMAGES) && i < 8; i++)
        if (kiln_view_decode(view, i, &bytes) == KILN_OK)
            free(bytes);
    if (kiln_view_declarations(view, &bytes, &size) == KILN_OK)
        free(bytes);
    library_add_pack(&lib, view, "fuzz");
}

void fuzz_one(span input) {
    buffer pack = {0};
    kiln_view *view;
    if (seal(input, &pack) && pack_open_view(pack.data, pack.size, &view) == KILN_OK)
        use(view);
}
