/* A read-only view of a pack's bytes, the same for every format. */
#ifndef KILN_VIEW_H
#define KILN_VIEW_H

#include "error.h"
#include "format.h"
#include "os.h"

#include <stdatomic.h>

typedef struct kiln_view {
    const char *bytes; /* the pack, which the view does not own */

    /* From the header. */
    const char *name;
    uint64_t size;
    uint32_t version, flags, index_end;
    uint32_t abi; /* a string */
    kiln_hash interface, fingerprint;
    kiln_range note;
    uint32_t counts[KILN_TABLE_COUNT];

    /* From the index. */
    atomic_bool checked;
    const char *tables[KILN_TABLE_COUNT];
    void *expanded; /* what the tables point into, where that is not the pack */

    bool uncached; /* set it to keep away from the user's cache of decoded images */
    kiln_lock lock;
    const kiln_block_record *last_slow_block;
    struct kiln_spare *spares;          /* spares.c's */
    struct kiln_side_files *side_files; /* beside.c's, which sets the next field too */
    void (*close_side_files)(struct kiln_view *view);
} kiln_view;

/* Checks the header alone, in constant time. `bytes` must be aligned to 8. */
kiln_status kiln_view_check_header(const void *bytes, uint64_t size);

/* The same, and makes a view. `bytes` must outlive it. */
kiln_status kiln_view_open(const void *bytes, uint64_t size, kiln_view **out);
void kiln_view_close(kiln_view *view); /* accepts NULL */

/* Expands the index, and checks its checksum and every reference in it. Only the first call does
 * any work, and any thread may make it. All that follows relies on it, but for the counts. */
kiln_status kiln_view_check_index(kiln_view *view);

/* ---- decode.c. Any number of threads may decode at once. ---- */

/* Checks and decodes an image into a malloc'ed buffer that ends with an extra NUL. */
kiln_status kiln_view_decode(kiln_view *view, uint32_t image, void **out);

/* The same into `out`, which has room for the image and KILN_BLOCK_SLACK bytes more. */
kiln_status kiln_view_decode_into(kiln_view *view, uint32_t image, void *out);

/* ---- decode_all.c ---- */

/* `bytes` ends with an extra NUL, and lasts until the call returns. */
typedef kiln_status kiln_image_visitor(void *context, uint32_t image, const void *bytes);

/* Visits every image whose file is there, on the caller's thread and in no set order. Each block is
 * decoded once, which costs several times less than decoding its images one by one. */
kiln_status kiln_view_decode_all(kiln_view *view, kiln_image_visitor *visit, void *context);

/* Checks all that the header and index checks do not. `visit` may be NULL. */
kiln_status kiln_view_verify_each(kiln_view *view, kiln_image_visitor *visit, void *context);

static inline kiln_status kiln_view_verify(kiln_view *view) {
    return kiln_view_verify_each(view, NULL, NULL);
}

/* ---- declarations.c ---- */

/* The kernels' parameter types, as text in a malloc'ed buffer that ends with an extra NUL. NULL and
 * 0 if the pack has none. */
kiln_status kiln_view_declarations(kiln_view *view, void **out, size_t *out_size);

/* ---- Records ---- */

/* The index of the kernel or global with that name. */
kiln_status kiln_view_find(kiln_view *view, kiln_table names, const char *name, uint32_t *out);

/* The first record whose first field is not below `key`, in a table that is sorted by that field.
 */
uint32_t kiln_view_seek(kiln_view *view, kiln_table table, uint32_t key);

/* NULL if the caller's launch is all there is to it. */
const kiln_traits_record *kiln_view_traits(kiln_view *view, uint32_t site_index);

static inline uint32_t kiln_view_count(const kiln_view *view, kiln_table table) {
    return view->counts[table];
}

/* The kernels from this one on are variants. */
static inline uint32_t kiln_view_first_variant(const kiln_view *view) {
    return kiln_view_count(view, KILN_TABLE_KERNELS) - kiln_view_count(view, KILN_TABLE_VARIANTS);
}

static inline __attribute__((always_inline)) const void *
kiln_view_record(const kiln_view *view, kiln_table table, uint32_t index) {
    return view->tables[table] + (size_t)index * kiln_record_size(table);
}

static inline const char *kiln_view_string(const kiln_view *view, uint32_t offset) {
    return kiln_view_record(view, KILN_TABLE_STRINGS, offset);
}

/* note.count bytes, unaligned. */
static inline const void *kiln_view_note(const kiln_view *view, kiln_range note) {
    return kiln_view_record(view, KILN_TABLE_NOTES, note.first);
}

static inline const kiln_image_record *kiln_view_image(const kiln_view *view, uint32_t index) {
    return kiln_view_record(view, KILN_TABLE_IMAGES, index);
}

static inline const kiln_module_record *kiln_view_module(const kiln_view *view, uint32_t index) {
    return kiln_view_record(view, KILN_TABLE_MODULES, index);
}

static inline const kiln_block_record *kiln_view_block(const kiln_view *view, uint32_t index) {
    return kiln_view_record(view, KILN_TABLE_BLOCKS, index);
}

static inline const kiln_member_record *kiln_view_member(const kiln_view *view, uint32_t index) {
    return kiln_view_record(view, KILN_TABLE_MEMBERS, index);
}

static inline const kiln_pack_header *kiln_view_header(const kiln_view *view) {
    return (const void *)view->bytes;
}

/* ---- Messages ---- */

kiln_status kiln_view_mismatch(kiln_status status, kiln_hash expected, kiln_hash found,
                               const char *what);

/* Puts "library, module (target)" in front of the error message. */
kiln_status kiln_view_blame(kiln_view *view, uint32_t image, kiln_status status);

#endif
