#include "view.h"

#include "target.h"

#include <inttypes.h>

kiln_status kiln_view_mismatch(kiln_status status, kiln_hash expected, kiln_hash found,
                               const char *what) {
    if (kiln_hash_equal(expected, found))
        return KILN_OK;
    return KILN_FAIL(status, "%s: expected %s, found %s; rebuild or reinstall the library", what,
                     kiln_hash_hex(expected).text, kiln_hash_hex(found).text);
}

kiln_status kiln_view_blame(kiln_view *view, uint32_t image, kiln_status status) {
    if (status != KILN_OK) {
        const kiln_image_record *record = kiln_view_image(view, image);
        kiln_error_prepend("library '%s', module '%s' (%s)", view->name,
                           kiln_view_string(view, kiln_view_module(view, record->module)->name),
                           kiln_view_string(view, record->target));
    }
    return status;
}

kiln_extent kiln_view_later_extent(kiln_view *view, kiln_table table) {
    const kiln_extent *later = (const void *)((const char *)view + view->more.offset);
    return view->more.count ? later[table - KILN_TABLE_TRAITS] : (kiln_extent){sizeof *view, 0};
}

static bool is_inside(kiln_view *view, kiln_extent extent, uint64_t record_size) {
    return extent.offset >= sizeof *view && extent.offset % 8 == 0 &&
           extent.offset + extent.count * record_size <= view->index_end;
}

static bool header_is_sound(kiln_view *view) {
    if (view->name[sizeof view->name - 1] || view->index_end < sizeof *view ||
        view->index_end > view->size || view->size % KILN_PACK_ALIGN)
        return false;
    if (view->more.count && (view->more.count != KILN_TABLE_COUNT - KILN_TABLE_TRAITS ||
                             !is_inside(view, view->more, sizeof(kiln_extent))))
        return false;
    for (kiln_table table = 0; table < KILN_TABLE_COUNT; table++)
        if (!is_inside(view, kiln_view_extent(view, table), kiln_record_size(table)))
            return false;
    return true;
}

kiln_status kiln_view_check_header(const void *bytes, uint64_t size) {
    kiln_view *view = bytes;
    if (size < sizeof view->magic || memcmp(bytes, KILN_PACK_MAGIC, sizeof view->magic) != 0)
        return KILN_FAIL(KILN_ERROR_DAMAGED, "not a kiln pack, or its first bytes are damaged");
    if (size >= offsetof(kiln_pack_header, flags) && view->version > KILN_PACK_VERSION)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED,
                         "the pack has format %u, newer than the %u that kiln " KILN_VERSION
                         " reads; upgrade kiln",
                         view->version, KILN_PACK_VERSION);
    if (size < sizeof *view)
        return KILN_FAIL(KILN_ERROR_DAMAGED, "the pack is truncated within its header");
    KILN_TRY(kiln_view_mismatch(KILN_ERROR_DAMAGED, view->header_hash,
                                kiln_hash_bytes(view, offsetof(kiln_pack_header, header_hash)),
                                "the pack's header is damaged"));
    /* This comes first, since the later tables' extents lie beyond the header. */
    if (view->size > size)
        return KILN_FAIL(KILN_ERROR_DAMAGED,
                         "library '%.63s' is truncated: expected %" PRIu64 " bytes, found %" PRIu64,
                         view->name, view->size, size);
    if (!header_is_sound(view))
        return KILN_FAIL(KILN_ERROR_DAMAGED, "the pack's header is malformed");
    return KILN_OK;
}

static bool is_string(kiln_view *view, uint32_t offset) {
    return offset < kiln_view_count(view, KILN_TABLE_STRINGS);
}

static bool is_range(kiln_view *view, kiln_table table, kiln_range range) {
    return (uint64_t)range.first + range.count <= kiln_view_count(view, table);
}

static bool image_is_sound(kiln_view *view, uint32_t index) {
    const kiln_image_record *image = kiln_view_image(view, index);
    kiln_target target;
    if (image->module >= kiln_view_count(view, KILN_TABLE_MODULES) ||
        !is_string(view, image->target) ||
        !kiln_target_parse(kiln_view_string(view, image->target), &target))
        return false;
    kiln_range siblings = kiln_view_module(view, image->module)->images;
    if (index < siblings.first || index - siblings.first >= siblings.count)
        return false;
    if (image->offset < view->index_end || image->offset > view->size ||
        image->stored_size > view->size - image->offset || image->size > KILN_MAX_IMAGE_BYTES ||
        image->size / KILN_MAX_EXPANSION > image->stored_size)
        return false;
    for (unsigned depth = 1; image->base != KILN_NONE; depth++) {
        if (image->base >= index || depth == KILN_MAX_CHAIN)
            return false;
        image = kiln_view_image(view, image->base);
    }
    return true;
}

static bool traits_are_sound(kiln_view *view, const kiln_traits_record *traits) {
    return is_string(view, traits->plan) && is_string(view, traits->hidden) &&
           strnlen(kiln_view_string(view, traits->hidden), KILN_MAX_HIDDEN + 1) <=
               KILN_MAX_HIDDEN &&
           is_range(view, KILN_TABLE_RULES, traits->rules) &&
           traits->scratch_align - 1 < KILN_MAX_SCRATCH_ALIGN;
}

static bool record_is_sound(kiln_view *view, kiln_table table, uint32_t index) {
    const void *record = kiln_view_record(view, table, index);
    const kiln_module_record *module = record;
    const kiln_symbol_record *symbol = record;
    const kiln_name_record *name = record;
    const kiln_site_record *site = record;
    const kiln_variant_record *variant = record;
    const kiln_tuned_record *tuned = record;
    switch (table) {
    case KILN_TABLE_MODULES:
        return is_string(view, module->name) && module->images.count <= KILN_MAX_MODULE_IMAGES &&
               is_range(view, KILN_TABLE_IMAGES, module->images);
    case KILN_TABLE_IMAGES:
        return image_is_sound(view, index);
    case KILN_TABLE_KERNELS:
    case KILN_TABLE_GLOBALS:
        return is_string(view, symbol->name) && (symbol->sites.count || view->version > 1) &&
               symbol->params.count <= KILN_MAX_PARAMS &&
               is_range(view, KILN_TABLE_SITES, symbol->sites) &&
               is_range(view, KILN_TABLE_PARAMS, symbol->params);
    case KILN_TABLE_KERNEL_NAMES:
    case KILN_TABLE_GLOBAL_NAMES:
        table = table == KILN_TABLE_KERNEL_NAMES ? KILN_TABLE_KERNELS : KILN_TABLE_GLOBALS;
        return is_string(view, name->name) &&
               (name->symbol == KILN_NONE || name->symbol < kiln_view_count(view, table));
    case KILN_TABLE_SITES:
        return is_string(view, site->symbol) && site->images.count &&
               site->images.count <= KILN_MAX_MODULE_IMAGES &&
               is_range(view, KILN_TABLE_IMAGES, site->images);
    case KILN_TABLE_TRAITS:
        return traits_are_sound(view, record);
    case KILN_TABLE_RULES:
        return ((const kiln_rule_record *)record)->divisor;
    case KILN_TABLE_VARIANTS:
        return variant->kernel < kiln_view_first_variant(view) && is_string(view, variant->keys);
    default:
        return tuned->kernel < kiln_view_first_variant(view) &&
               tuned->winner - kiln_view_first_variant(view) <
                   kiln_view_count(view, KILN_TABLE_VARIANTS) &&
               is_string(view, tuned->device) && is_string(view, tuned->architecture) &&
               is_range(view, KILN_TABLE_DIMENSIONS, tuned->shape);
    }
}

/* No two symbols share a site, or a small index could stand for any amount of work. */
static bool symbols_are_bounded(kiln_view *view) {
    uint64_t sites = 0;
    for (kiln_table table = KILN_TABLE_KERNELS; table <= KILN_TABLE_GLOBALS; table++) {
        const kiln_symbol_record *symbols = kiln_view_record(view, table, 0);
        if (kiln_view_count(view, table) > KILN_MAX_SYMBOLS)
            return false;
        for (uint32_t i = 0; i < kiln_view_count(view, table); i++)
            sites += symbols[i].sites.count;
    }
    return sites <= kiln_view_count(view, KILN_TABLE_SITES);
}

static bool index_is_sound(kiln_view *view) {
    uint32_t string_bytes = kiln_view_count(view, KILN_TABLE_STRINGS);
    if (!is_string(view, view->abi) || *kiln_view_string(view, string_bytes - 1) ||
        kiln_view_count(view, KILN_TABLE_VARIANTS) > kiln_view_count(view, KILN_TABLE_KERNELS))
        return false;
    for (kiln_table table = 0; table <= KILN_TABLE_TUNED;
         table = table == KILN_TABLE_SITES ? KILN_TABLE_TRAITS : table + 1)
        for (uint32_t i = 0; i < kiln_view_count(view, table); i++)
            if (!record_is_sound(view, table, i))
                return false;
    return symbols_are_bounded(view);
}

kiln_status kiln_view_check_index(kiln_view *view) {
    kiln_status status = kiln_view_mismatch(
        KILN_ERROR_DAMAGED, view->index_hash,
        kiln_hash_bytes(view + 1, view->index_end - sizeof *view), "the index is damaged");
    if (status == KILN_OK && !index_is_sound(view))
        status = KILN_FAIL(KILN_ERROR_DAMAGED, "the index is malformed");
    if (status != KILN_OK)
        kiln_error_prepend("library '%s'", view->name);
    return status;
}

uint32_t kiln_view_seek(kiln_view *view, kiln_table table, uint32_t key) {
    uint32_t low = 0;
    for (uint32_t high = kiln_view_count(view, table); low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (*(const uint32_t *)kiln_view_record(view, table, middle) < key)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const kiln_traits_record *kiln_view_traits(kiln_view *view, uint32_t site_index) {
    uint32_t index = kiln_view_seek(view, KILN_TABLE_TRAITS, site_index);
    const kiln_traits_record *traits = kiln_view_record(view, KILN_TABLE_TRAITS, index);
    return index < kiln_view_count(view, KILN_TABLE_TRAITS) && traits->site == site_index ? traits
                                                                                          : NULL;
}

kiln_status kiln_view_find(kiln_view *view, kiln_table names, const char *name, uint32_t *out) {
    const char *problem = "has no";
    for (uint32_t low = 0, high = kiln_view_count(view, names); low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const kiln_name_record *record = kiln_view_record(view, names, middle);
        int order = strcmp(name, kiln_view_string(view, record->name));
        if (order == 0 && record->symbol != KILN_NONE) {
            *out = record->symbol;
            return KILN_OK;
        }
        if (order == 0) {
            problem = "has more than one";
            break;
        }
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return KILN_FAIL(KILN_ERROR_NOT_FOUND,
                     "library '%s' %s %s named '%.900s'; `kiln inspect` lists the full names",
                     view->name, problem, names == KILN_TABLE_KERNEL_NAMES ? "kernel" : "global",
                     name);
}
