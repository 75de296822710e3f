#include "command.h"

#include <inttypes.h>
#include <stdio.h>

static const kiln_site_record *site_at(kiln_view *view, const kiln_symbol_record *symbol,
                                       uint32_t index) {
    return kiln_view_record(view, KILN_TABLE_SITES, symbol->sites.first + index);
}

static const char *module_name(kiln_view *view, uint32_t image) {
    return kiln_view_string(view,
                            kiln_view_module(view, kiln_view_image(view, image)->module)->name);
}

static strings targets_of(kiln_view *view, const kiln_symbol_record *symbol) {
    strings targets = {0};
    for (uint32_t s = 0; s < symbol->sites.count; s++) {
        kiln_range images = site_at(view, symbol, s)->images;
        for (uint32_t i = images.first; i < images.first + images.count; i++) {
            const char *target = kiln_view_string(view, kiln_view_image(view, i)->target);
            if (!strings_have(targets, target))
                PUSH(targets, target);
        }
    }
    return targets;
}

static void json_member(buffer *out, const char *before, const char *key, const char *value) {
    buf_format(out, "%s\"%s\": ", before, key);
    buf_json(out, value);
}

static void json_symbols(buffer *out, kiln_view *view, kiln_table table) {
    for (uint32_t i = 0; i < kiln_view_count(view, table); i++) {
        const kiln_symbol_record *symbol = kiln_view_record(view, table, i);
        json_member(out, i ? ",\n    {" : "\n    {", "name", kiln_view_string(view, symbol->name));
        json_member(out, ", ", "symbol", kiln_view_string(view, site_at(view, symbol, 0)->symbol));
        json_member(out, ", ", "module", module_name(view, site_at(view, symbol, 0)->images.first));
        strings targets = targets_of(view, symbol);
        EACH(t, targets) {
            buf_text(out, t ? ", " : ", \"targets\": [");
            buf_json(out, targets.at[t]);
        }
        /* Format 1 has no way for a kernel to ask for scratch memory. */
        buf_text(out, table == KILN_TABLE_KERNELS ? "], \"scratch_bytes\": 0, \"params\": [" : "");
        for (uint32_t p = 0; p < symbol->params.count; p++) {
            const kiln_param_record *param =
                kiln_view_record(view, KILN_TABLE_PARAMS, symbol->params.first + p);
            buf_format(out, "%s{\"offset\": %u, \"size\": %u}", p ? ", " : "", param->offset,
                       param->size);
        }
        buf_text(out, "]}");
    }
}

static void json_pack(buffer *out, kiln_view *view) {
    json_member(out, "{\n  ", "name", view->name);
    json_member(out, ",\n  ", "fingerprint", kiln_hash_hex(view->fingerprint).text);
    json_member(out, ",\n  ", "interface", kiln_hash_hex(view->interface).text);
    json_member(out, ",\n  ", "abi", kiln_view_string(view, view->abi));
    buf_format(out, ",\n  \"format\": %u,\n  \"bytes\": %" PRIu64 ",\n  \"kernels\": [",
               view->version, view->size);
    json_symbols(out, view, KILN_TABLE_KERNELS);
    buf_text(out, "],\n  \"globals\": [");
    json_symbols(out, view, KILN_TABLE_GLOBALS);
    buf_text(out, "],\n  \"images\": [");
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_IMAGES); i++) {
        const kiln_image_record *image = kiln_view_image(view, i);
        json_member(out, i ? ",\n    {" : "\n    {", "module", module_name(view, i));
        json_member(out, ", ", "target", kiln_view_string(view, image->target));
        json_member(out, ", ", "fingerprint", kiln_hash_hex(image->fingerprint).text);
        buf_format(out,
                   ", \"bytes\": %u, \"stored_bytes\": %u, \"offset\": %" PRIu64
                   ", \"stamped\": %s, \"min_driver\": \"%u.%u\"}",
                   image->size, image->stored_size, image->offset,
                   image->flags & KILN_IMAGE_STAMPED ? "true" : "false", image->min_driver / 1000,
                   image->min_driver % 1000 / 10);
    }
    buf_text(out, "]\n}");
}

static void text_symbols(buffer *out, kiln_view *view, kiln_table table, const char *heading) {
    for (uint32_t i = 0; i < kiln_view_count(view, table); i++) {
        const kiln_symbol_record *symbol = kiln_view_record(view, table, i);
        buf_format(out, "%s  %s", i ? "" : heading, kiln_view_string(view, symbol->name));
        for (uint32_t p = 0; p < symbol->params.count; p++) {
            const kiln_param_record *param =
                kiln_view_record(view, KILN_TABLE_PARAMS, symbol->params.first + p);
            buf_format(out, "%s%u%s", p ? ", " : "  (", param->size,
                       p + 1 == symbol->params.count ? ")" : "");
        }
        buf_format(out, "  in %s\n", module_name(view, site_at(view, symbol, 0)->images.first));
    }
}

static void text_pack(buffer *out, kiln_view *view) {
    buf_format(out,
               "library %s: %" PRIu64 " bytes, format %u\n  fingerprint %s\n  interface   %s\n",
               view->name, view->size, view->version, kiln_hash_hex(view->fingerprint).text,
               kiln_hash_hex(view->interface).text);
    if (*kiln_view_string(view, view->abi))
        buf_format(out, "  abi         %s\n", kiln_view_string(view, view->abi));
    text_symbols(out, view, KILN_TABLE_KERNELS, "\nkernels, with their parameters' sizes:\n");
    text_symbols(out, view, KILN_TABLE_GLOBALS, "\nglobals:\n");
    buf_format(out, "\n%-18s %-18s %9s %9s  fingerprint\n", "module", "target", "bytes", "stored");
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_IMAGES); i++) {
        const kiln_image_record *image = kiln_view_image(view, i);
        buf_format(out, "%-18s %-18s %9u %9u  %s\n", module_name(view, i),
                   kiln_view_string(view, image->target), image->size, image->stored_size,
                   kiln_hash_hex(image->fingerprint).text);
    }
}

static bool run(const arguments *given) {
    packs found = {0};
    buffer out = {0};
    bool json = option_value(given, "--json");
    TRY(packs_read(given->operands.at[0], &found));
    buf_text(&out, json ? "{\"packs\": [" : "");
    EACH(i, found) {
        buf_text(&out, !i ? "" : json ? ", " : "\n");
        (json ? json_pack : text_pack)(&out, found.at[i]);
    }
    buf_text(&out, json ? "]}\n" : "");
    fputs(out.data, stdout);
    return true;
}

// clang-format off
const command inspect_command = {
    "inspect", "[--json] FILE",
    "List the kernels, globals and images of the packs in a file",
    "FILE is a pack, or an object, archive, shared library or executable that holds packs.\n"
    "\n"
    "  --json  print {\"packs\": [...]} for other programs\n",
    " --json ", 1, 1, run, false};
// clang-format on
