/* Look-ups in a checked view, and the messages about one. */
#include "view.h"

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
