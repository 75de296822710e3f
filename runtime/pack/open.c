/* A view's life: check the header, expand the index on first use, close. */
#include "index.h"
#include "spares.h"

#include <inttypes.h>
#include <stdlib.h>

static bool is_legacy(const kiln_pack_header *header) {
    return header->version < 3;
}

static bool read_counts(const kiln_pack_header *header, uint32_t counts[KILN_TABLE_COUNT]) {
    if (header->name[sizeof header->name - 1] || header->index_end < sizeof *header ||
        header->index_end > header->size || header->size % KILN_PACK_ALIGN)
        return false;
    return is_legacy(header) ? kiln_legacy_read_counts(header, counts)
                             : kiln_index_read_counts(header, counts);
}

static kiln_status read_header(const kiln_pack_header *header, uint64_t size,
                               uint32_t counts[KILN_TABLE_COUNT]) {
    if (size < sizeof header->magic || memcmp(header, KILN_PACK_MAGIC, sizeof header->magic) != 0)
        return KILN_FAIL(KILN_ERROR_DAMAGED, "not a kiln pack, or its first bytes are damaged");
    if (size >= offsetof(kiln_pack_header, flags) && header->version > KILN_PACK_VERSION)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED,
                         "the pack has format %u, newer than the %u that kiln " KILN_VERSION
                         " reads; upgrade kiln",
                         header->version, KILN_PACK_VERSION);
    if (size < sizeof *header)
        return KILN_FAIL(KILN_ERROR_DAMAGED, "the pack is truncated within its header");
    KILN_TRY(kiln_view_mismatch(KILN_ERROR_DAMAGED, header->header_hash,
                                kiln_hash_bytes(header, offsetof(kiln_pack_header, header_hash)),
                                "the pack's header is damaged"));
    /* This comes first, since format 2 keeps some of its counts beyond the header. */
    if (header->size > size)
        return KILN_FAIL(KILN_ERROR_DAMAGED,
                         "library '%.63s' is truncated: expected %" PRIu64 " bytes, found %" PRIu64,
                         header->name, header->size, size);
    if (!read_counts(header, counts))
        return KILN_FAIL(KILN_ERROR_DAMAGED, "the pack's header is malformed");
    return KILN_OK;
}

kiln_status kiln_view_check_header(const void *bytes, uint64_t size) {
    uint32_t counts[KILN_TABLE_COUNT];
    return read_header(bytes, size, counts);
}

kiln_status kiln_view_open(const void *bytes, uint64_t size, kiln_view **out) {
    const kiln_pack_header *header = bytes;
    uint32_t counts[KILN_TABLE_COUNT];
    *out = NULL;
    KILN_TRY(read_header(header, size, counts));
    kiln_view *view = malloc(sizeof *view);
    if (!view)
        return KILN_NO_MEMORY();
    *view = (kiln_view){.bytes = bytes,
                        .name = header->name,
                        .size = header->size,
                        .version = header->version,
                        .flags = header->flags,
                        .index_end = header->index_end,
                        .abi = header->abi,
                        .interface = header->interface,
                        .fingerprint = header->fingerprint};
    if (!is_legacy(header))
        view->note = header->note;
    memcpy(view->counts, counts, sizeof counts);
    kiln_lock_create(&view->lock);
    *out = view;
    return KILN_OK;
}

void kiln_view_close(kiln_view *view) {
    if (!view)
        return;
    if (view->close_side_files)
        view->close_side_files(view);
    kiln_spares_drop_all(view);
    kiln_lock_destroy(&view->lock);
    free(view->expanded);
    free(view);
}

static kiln_status expand_index(kiln_view *view) {
    const kiln_pack_header *header = kiln_view_header(view);
    void *earlier = view->expanded; /* from an attempt that failed, or that a fork cut short */
    view->expanded = NULL;
    free(earlier);
    KILN_TRY(kiln_view_mismatch(KILN_ERROR_DAMAGED, header->index_hash,
                                kiln_hash_bytes(header + 1, view->index_end - sizeof *header),
                                "the index is damaged"));
    KILN_TRY(is_legacy(header) ? kiln_legacy_expand(view) : kiln_index_expand(view));
    return kiln_index_is_sound(view) ? KILN_OK : KILN_MALFORMED_INDEX();
}

kiln_status kiln_view_check_index(kiln_view *view) {
    if (view->checked)
        return KILN_OK;
    kiln_lock_acquire(&view->lock);
    kiln_status status = view->checked ? KILN_OK : expand_index(view);
    view->checked = status == KILN_OK;
    kiln_lock_release(&view->lock);
    if (status != KILN_OK)
        kiln_error_prepend("library '%s'", view->name);
    return status;
}
