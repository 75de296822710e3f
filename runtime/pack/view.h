/* A read-only view of a pack's bytes. It allocates nothing and owns nothing. */
#ifndef KILN_VIEW_H
#define KILN_VIEW_H

#include "error.h"
#include "format.h"

typedef const kiln_pack_header kiln_view;

/* Checks the header alone, in constant time. `bytes` must be aligned to 8. */
kiln_status kiln_view_check_header(const void *bytes, uint64_t size);

/* Checks the index's checksum and every reference in it. The accessors below rely on it. */
kiln_status kiln_view_check_index(kiln_view *view);

/* Checks and decodes an image into a malloc'ed buffer that ends with an extra NUL. */
kiln_status kiln_view_decode(kiln_view *view, uint32_t image, void **out);

/* lzma.c. `chain` is the wanted image, then its base, and so on. */
kiln_status kiln_decode_lzma(kiln_view *view, const uint32_t *chain, size_t length, char *out);

/* Checks all that the header and index checks do not. */
kiln_status kiln_view_verify(kiln_view *view);

/* The index of the kernel or global with that name. */
kiln_status kiln_view_find(kiln_view *view, kiln_table names, const char *name, uint32_t *out);

kiln_status kiln_view_mismatch(kiln_status status, kiln_hash expected, kiln_hash found,
                               const char *what);

/* The first record whose first field is not below `key`, in a table that is sorted by that field.
 */
uint32_t kiln_view_seek(kiln_view *view, kiln_table table, uint32_t key);

/* NULL if the caller's launch is all there is to it. */
const kiln_traits_record *kiln_view_traits(kiln_view *view, uint32_t site_index);

kiln_extent kiln_view_later_extent(kiln_view *view, kiln_table table);

static inline __attribute__((always_inline)) kiln_extent kiln_view_extent(kiln_view *view,
                                                                          kiln_table table) {
    return table < KILN_TABLE_TRAITS ? view->tables[table] : kiln_view_later_extent(view, table);
}

static inline uint32_t kiln_view_count(kiln_view *view, kiln_table table) {
    return kiln_view_extent(view, table).count;
}

/* The kernels from this one on are variants. */
static inline uint32_t kiln_view_first_variant(kiln_view *view) {
    return kiln_view_count(view, KILN_TABLE_KERNELS) - kiln_view_count(view, KILN_TABLE_VARIANTS);
}

static inline const void *kiln_view_record(kiln_view *view, kiln_table table, uint32_t index) {
    return (const char *)view + kiln_view_extent(view, table).offset +
           (size_t)index * kiln_record_size(table);
}

static inline const char *kiln_view_string(kiln_view *view, uint32_t offset) {
    return kiln_view_record(view, KILN_TABLE_STRINGS, offset);
}

static inline const kiln_image_record *kiln_view_image(kiln_view *view, uint32_t index) {
    return kiln_view_record(view, KILN_TABLE_IMAGES, index);
}

static inline const kiln_module_record *kiln_view_module(kiln_view *view, uint32_t index) {
    return kiln_view_record(view, KILN_TABLE_MODULES, index);
}

/* Puts "library, module (target)" in front of the error message. */
kiln_status kiln_view_blame(kiln_view *view, uint32_t image, kiln_status status);

#endif
