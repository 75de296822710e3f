/* Finds a kernel's variants: by their keys, or from the tuned table. */
#include "pack.h"

#include <stdlib.h>

static const char separators[] = ", \t";

static const kiln_variant_record *record_of(kiln_view *view, uint32_t kernel) {
    return kiln_view_record(view, KILN_TABLE_VARIANTS, kernel - kiln_view_first_variant(view));
}

static const char *keys_of(kiln_view *view, uint32_t kernel) {
    return kernel < kiln_view_first_variant(view)
               ? ""
               : kiln_view_string(view, record_of(view, kernel)->keys);
}

static kiln_status blame(const kiln_kernel *kernel, kiln_status status) {
    kiln_view *view = kernel->pack->view;
    const kiln_symbol_record *record =
        kiln_view_record(view, KILN_TABLE_KERNELS, kiln_kernel_index(kernel));
    kiln_error_prepend("library '%s', kernel '%.300s'", view->name,
                       kiln_view_string(view, record->name));
    return status;
}

static kiln_status variants_of(const kiln_kernel *kernel, kiln_range *out) {
    kiln_view *view = kernel->pack->view;
    uint32_t index = kiln_kernel_index(kernel),
             first = kiln_view_seek(view, KILN_TABLE_VARIANTS, index);
    uint32_t end = kiln_view_seek(view, KILN_TABLE_VARIANTS, index + 1);
    *out = (kiln_range){kiln_view_first_variant(view) + first, end > first ? end - first : 0};
    return out->count ? KILN_OK
                      : blame(kernel, KILN_FAIL(KILN_ERROR_NOT_FOUND,
                                                "it has no variants; set %s.variants", view->name));
}

static kiln_status give(const kiln_kernel *kernel, uint32_t variant, kiln_kernel **out) {
    kiln_pack *pack = kernel->pack;
    *out = &pack->kernels[variant];
    if (!(*out)->pack)
        (*out)->pack = pack;
    return KILN_OK;
}

/* The first pair at or after `at`, with its length. */
static const char *next_pair(const char *at, size_t *out_length) {
    at += strspn(at, separators);
    *out_length = strcspn(at, separators);
    return *at ? at : NULL;
}

// NOLINTBEGIN(bugprone-macro-parentheses): it declares `pair`
#define EACH_PAIR(pair, length, keys) \
    for (const char *pair = (keys); ((pair) = next_pair(pair, &(length))); (pair) += (length))
// NOLINTEND(bugprone-macro-parentheses)

/* The pair in `keys` that starts with these bytes and, if `whole`, has no more. */
static const char *pair_in(const char *keys, const char *start, size_t size, bool whole) {
    size_t length;
    EACH_PAIR(pair, length, keys)
        if (strncmp(pair, start, size) == 0 && (whole ? length == size : pair[size] == '='))
            return pair;
    return NULL;
}

static bool has_all(const char *keys, const char *wanted) {
    size_t length;
    EACH_PAIR(pair, length, wanted)
        if (!pair_in(keys, pair, length, true))
            return false;
    return true;
}

static bool any_has(kiln_view *view, kiln_range variants, const char *start, size_t size,
                    bool whole) {
    for (uint32_t i = variants.first; i < variants.first + variants.count; i++)
        if (pair_in(keys_of(view, i), start, size, whole))
            return true;
    return false;
}

/* Appends each key with its values, as in " TILE=64,128 STAGES=2,3". */
static void list_values(kiln_view *view, kiln_range variants) {
    size_t length;
    EACH_PAIR(key, length, keys_of(view, variants.first)) {
        size_t size = strcspn(key, "=");
        kiln_error_append(" %.*s", (int)size, key);
        for (uint32_t i = 0; i < variants.count; i++) {
            const char *pair = pair_in(keys_of(view, variants.first + i), key, size, false);
            size_t whole = pair ? strcspn(pair, separators) : 0;
            if (whole > size && !any_has(view, (kiln_range){variants.first, i}, pair, whole, true))
                kiln_error_append("%c%.*s", i ? ',' : '=', (int)(whole - size - 1),
                                  pair + size + 1);
        }
    }
}

static kiln_status explain(kiln_view *view, kiln_range variants, const char *keys) {
    size_t length;
    kiln_error_set(
        "the variant '%.300s' was not built: it is excluded or pruned, or gives a key twice", keys);
    EACH_PAIR(key, length, keys_of(view, variants.first))
        if (!pair_in(keys, key, strcspn(key, "="), false))
            kiln_error_set("'%.300s' gives no value for %.*s", keys, (int)strcspn(key, "="), key);
    EACH_PAIR(pair, length, keys) {
        bool known_key = any_has(view, variants, pair, strcspn(pair, "=, \t"), false);
        if (!any_has(view, variants, pair, length, true))
            kiln_error_set("'%.*s' has an unknown %s", length > 300 ? 300 : (int)length, pair,
                           known_key ? "value" : "key");
    }
    kiln_error_append("; it has");
    list_values(view, variants);
    return KILN_ERROR_NOT_FOUND;
}

kiln_status kiln_variant_find(kiln_kernel *kernel, const char *keys, kiln_kernel **out) {
    KILN_REQUIRE(kernel && keys && out);
    kiln_view *view = kernel->pack->view;
    kiln_range variants;
    *out = NULL;
    KILN_TRY(variants_of(kernel, &variants));
    for (uint32_t i = variants.first; i < variants.first + variants.count; i++)
        if (has_all(keys_of(view, i), keys) && has_all(keys, keys_of(view, i)))
            return give(kernel, i, out);
    return blame(kernel, explain(view, variants, keys));
}

kiln_status kiln_variant_at(kiln_kernel *kernel, size_t index, kiln_kernel **out) {
    KILN_REQUIRE(kernel && out);
    kiln_range variants;
    *out = NULL;
    KILN_TRY(variants_of(kernel, &variants));
    if (index >= variants.count)
        return blame(kernel,
                     KILN_FAIL(KILN_ERROR_NOT_FOUND, "it has only %u variants", variants.count));
    return give(kernel, variants.first + (uint32_t)index, out);
}

const char *kiln_variant_keys(const kiln_kernel *variant) {
    return variant ? keys_of(variant->pack->view, kiln_kernel_index(variant)) : "";
}

kiln_status kiln_variant_value(const kiln_kernel *variant, const char *key, int64_t *out) {
    KILN_REQUIRE(variant && key && out);
    const char *keys = kiln_variant_keys(variant), *pair = pair_in(keys, key, strlen(key), false);
    if (!pair)
        return blame(variant, KILN_FAIL(KILN_ERROR_NOT_FOUND, "unknown key '%.300s'; it has '%s'",
                                        key, keys));
    const char *value = pair + strlen(key) + 1;
    char *end;
    *out = strtoll(value, &end, 0);
    if (end == value || (*end && *end != ','))
        return blame(variant, KILN_FAIL(KILN_ERROR_ARGUMENT,
                                        "%s is no integer; read it from kiln_variant_keys", key));
    return KILN_OK;
}

static kiln_status find_default(kiln_device *device, const kiln_kernel *kernel, kiln_range variants,
                                kiln_kernel **out) {
    kiln_pack *pack = kernel->pack;
    kiln_view *view = pack->view;
    kiln_binding *binding = pack->bindings[device->slot];
    uint32_t index = kiln_kernel_index(kernel), wanted, image, site;
    if (binding && binding->functions[index].fallback)
        return give(kernel, binding->functions[index].fallback, out);
    KILN_TRY(kiln_select_symbol(view, kiln_view_record(view, KILN_TABLE_KERNELS, index),
                                &device->platform, &wanted, &site));
    for (uint32_t i = variants.first; i < variants.first + variants.count; i++) {
        if (kiln_select_symbol(view, kiln_view_record(view, KILN_TABLE_KERNELS, i),
                               &device->platform, &image, &site) != KILN_OK ||
            image != wanted)
            continue;
        if (binding)
            binding->functions[index].fallback = i;
        return give(kernel, i, out);
    }
    return blame(kernel,
                 KILN_FAIL(KILN_ERROR_NOT_FOUND, "it has no variants on %s", device->info.id));
}

/* 1 for the same shape; a 0 counts as a 1. */
static double distance(const uint64_t *a, const uint64_t *b, size_t rank) {
    double product = 1;
    for (size_t i = 0; i < rank; i++) {
        double x = a[i] ? (double)a[i] : 1, y = b[i] ? (double)b[i] : 1;
        product *= x > y ? x / y : y / x;
    }
    return product;
}

/* 2 if the row is for a device of this name, 1 for its architecture, else 0. */
static int kinship(kiln_view *view, const kiln_tuned_record *row, const kiln_device_info *info) {
    if (strcmp(kiln_view_string(view, row->architecture), info->architecture) != 0)
        return 0;
    return strcmp(kiln_view_string(view, row->device), info->name) == 0 ? 2 : 1;
}

kiln_status kiln_variant_tuned(kiln_device *device, kiln_kernel *kernel, const uint64_t *shape,
                               size_t rank, kiln_kernel **out) {
    KILN_REQUIRE(device && kernel && (shape || !rank) && out);
    kiln_view *view = kernel->pack->view;
    kiln_range variants;
    *out = NULL;
    KILN_TRY(variants_of(kernel, &variants));

    const kiln_tuned_record *best = NULL;
    uint32_t index = kiln_kernel_index(kernel),
             end = kiln_view_seek(view, KILN_TABLE_TUNED, index + 1);
    int best_kinship = 0, kin = 0;
    const kiln_tuned_record *previous = NULL;
    double best_distance = 0;
    for (uint32_t i = kiln_view_seek(view, KILN_TABLE_TUNED, index); i < end; i++) {
        const kiln_tuned_record *row = kiln_view_record(view, KILN_TABLE_TUNED, i);
        if (row->shape.count != rank)
            return blame(kernel, KILN_FAIL(KILN_ERROR_ARGUMENT,
                                           "it was tuned for shapes of %u dimensions, not %zu",
                                           row->shape.count, rank));
        if (!previous || row->device != previous->device ||
            row->architecture != previous->architecture)
            kin = kinship(view, row, &device->info);
        previous = row;
        if (!kin || kin < best_kinship)
            continue;
        double gap =
            distance(kiln_view_record(view, KILN_TABLE_DIMENSIONS, row->shape.first), shape, rank);
        if (kin > best_kinship || gap < best_distance) {
            best = row;
            best_kinship = kin;
            best_distance = gap;
        }
    }
    return best ? give(kernel, best->winner, out) : find_default(device, kernel, variants, out);
}
