#include "report.h"

#include "json_out.h"
#include "table.h"

static void open_symbol(buffer *out, const report_symbol *symbol) {
    json_put_line(out, 2, NULL, "{");
    json_put_string(out, "name", symbol->name);
    json_put_string(out, "symbol", symbol->sites.at[0]->symbol);
    json_put_string(out, "module", symbol->sites.at[0]->image->module);
    json_put_strings(out, "targets", symbol->targets);
}

static void write_scratch(buffer *out, const launch_traits *traits) {
    json_put_number(out, "scratch_bytes", traits->record.scratch_bytes);
    json_put_number(out, "scratch_align",
                    traits->record.scratch_bytes ? traits->record.scratch_align : 1);
    json_put_strings(out, "scratch_plan", str_split(traits->plan, "\n"));
}

static void write_launch(buffer *out, const launch_traits *traits) {
    bool any = *traits_launch(traits) || traits->rules.count;
    json_put(out, "launch", any ? "{" : "null");
    if (!any)
        return;
    json_put_number(out, "block_threads", traits->record.block_threads);
    json_put_number(out, "shared_bytes", traits->record.shared_bytes);
    json_put_number(out, "cluster", traits->record.cluster ? traits->record.cluster : 1);
    json_put_bool(out, "cooperative", traits->record.flags & KILN_TRAIT_COOPERATIVE);
    json_put_bool(out, "programmatic", traits->record.flags & KILN_TRAIT_PROGRAMMATIC);
    json_put_strings(out, "hidden", traits_hidden(traits));
    json_put(out, "multiples", "[");
    EACH(i, traits->rules) {
        json_put(out, NULL, "{");
        json_put_number(out, "param", traits->rules.at[i].param);
        json_put_number(out, "of", traits->rules.at[i].divisor);
        buf_char(out, '}');
    }
    buf_text(out, "]}");
}

static void write_variants(buffer *out, const report_symbol *kernel) {
    json_put(out, "variants", "[");
    EACH(i, kernel->variants) {
        json_put_line(out, 3, NULL, "{");
        json_put_string(out, "keys", kernel->variants.at[i]->keys);
        json_put_strings(out, "targets", kernel->variants.at[i]->targets);
        buf_char(out, '}');
    }
    buf_char(out, ']');
    json_put(out, "tuned", "[");
    EACH(i, kernel->tuned) {
        const tuned_choice *choice = &kernel->tuned.at[i];
        json_put_line(out, 3, NULL, "{");
        json_put_string(out, "device", choice->device);
        json_put_string(out, "architecture", choice->architecture);
        json_put(out, "shape", "[");
        EACH(d, choice->shape)
            json_put_number(out, NULL, choice->shape.at[d]);
        buf_char(out, ']');
        json_put_string(out, "keys", choice->keys);
        buf_char(out, '}');
    }
    buf_char(out, ']');
}

static void write_site(buffer *out, const report_site *place) {
    json_put_line(out, 3, NULL, "{");
    json_put_string(out, "module", place->image->module);
    json_put_string(out, "target", place->image->target);
    for (usage_kind kind = 0; kind < USAGE_COUNT; kind++)
        json_put_figure(out, usage_key(kind), place->usage.of[kind]);
    json_put_figure(out, "stored_bytes", report_stored_share(place));
    write_scratch(out, place->traits);
    write_launch(out, place->traits);
    json_put_strings(out, "variants", place->variants);
    buf_char(out, '}');
}

static void write_kernel(buffer *out, const report_symbol *kernel) {
    open_symbol(out, kernel);
    json_put_string(out, "signature", kernel->spelled.signature);
    write_scratch(out, traits_of_most_scratch(kernel));
    json_put(out, "params", "[");
    EACH(i, kernel->params) {
        json_put(out, NULL, "{");
        json_put_number(out, "offset", kernel->params.at[i].offset);
        json_put_number(out, "size", kernel->params.at[i].size);
        buf_char(out, '}');
    }
    buf_char(out, ']');
    write_variants(out, kernel);
    json_put(out, "usage", "[");
    EACH(i, kernel->sites)
        write_site(out, kernel->sites.at[i]);
    buf_text(out, "]}");
}

static void write_image(buffer *out, const report_image *from) {
    const kiln_image_record *record = from->record;
    json_put_line(out, 2, NULL, "{");
    json_put_string(out, "module", from->module);
    json_put_string(out, "target", from->target);
    json_put_string(out, "fingerprint", kiln_hash_hex(record->fingerprint).text);
    json_put_number(out, "bytes", record->size);
    json_put_number(out, "stored_bytes", record->stored_size);
    json_put_number(out, "offset", record->offset);
    json_put_bool(out, "stamped", record->flags & KILN_IMAGE_STAMPED);
    json_put_string(out, "min_driver", text_version(record->min_driver));
    json_put_number(out, "code_bytes", from->code_bytes);
    json_put_number(out, "debug_bytes", from->debug_bytes);
    json_put_bool(out, "line_info", from->line_info);
    json_put_string(out, "problem", from->problem);
    json_put_string(out, "file", from->file);
    if (from->file) {
        json_put_bool(out, "installed", !from->missing);
        json_put_figure(out, "stored_bytes_in_file",
                        from->missing ? KILN_NONE : from->stored->stored_size);
    }
    buf_char(out, '}');
}

static void write_shares(buffer *out, const char *key, report_shares shares) {
    json_put(out, key, "[");
    EACH(i, shares) {
        json_put_line(out, 2, NULL, "{");
        json_put_string(out, "name", shares.at[i]->name);
        json_put_number(out, "bytes", shares.at[i]->bytes);
        json_put_number(out, "stored_bytes", shares.at[i]->stored_bytes);
        buf_char(out, '}');
    }
    buf_char(out, ']');
}

static void write_coverage(buffer *out, const report *of, const report_device *device) {
    coverage found = coverage_of(of->view, &device->platform);
    json_put_line(out, 2, NULL, "{");
    json_put_string(out, "device", device->device);
    json_put_string(out, "products", device->products);
    json_put_string(out, "level", coverage_name(found.level));
    json_put_strings(out, "targets", found.targets);
    json_put_number(out, "native", found.native);
    json_put_number(out, "jit", found.jit);
    json_put_number(out, "missing", found.missing);
    json_put_string(out, "min_driver", text_version(found.min_driver));
    buf_char(out, '}');
}

static void write_repeats(buffer *out, kernel_totals repeats) {
    json_put(out, "repeats", "[");
    EACH(i, repeats) {
        json_put_line(out, 2, NULL, "{");
        json_put_string(out, "signature", repeats.at[i]->name);
        json_put_number(out, "copies", repeats.at[i]->count);
        json_put_number(out, "code_bytes", repeats.at[i]->code_bytes);
        json_put_number(out, "stored_bytes", repeats.at[i]->stored_bytes);
        buf_char(out, '}');
    }
    buf_char(out, ']');
}

static const char *kind_of(const report *of) {
    if (!of->binary)
        return "library";
    return of->binary->pack ? "shrunk" : "binary";
}

static void write_pack(buffer *out, const report *of, report_devices devices) {
    kiln_view *view = of->view;
    uint64_t own_bytes = of->binary ? of->binary->bytes.size : view->size;
    json_put(out, NULL, "{");
    json_put_string(out, "name", of->name);
    json_put_string(out, "kind", kind_of(of));
    json_put_string(out, "fingerprint", kiln_hash_hex(view->fingerprint).text);
    json_put_string(out, "interface", kiln_hash_hex(view->interface).text);
    json_put_string(out, "abi", report_abi(of));
    json_put_number(out, "format", view->version);
    json_put_number(out, "bytes", own_bytes);
    json_put_bool(out, "pruned", view->flags & KILN_PACK_PRUNED);
    json_put_line(out, 1, "kernels", "[");
    EACH(i, of->kernels)
        write_kernel(out, of->kernels.at[i]);
    buf_char(out, ']');
    json_put_line(out, 1, "globals", "[");
    EACH(i, of->globals) {
        open_symbol(out, of->globals.at[i]);
        buf_char(out, '}');
    }
    buf_char(out, ']');
    json_put_line(out, 1, "images", "[");
    EACH(i, of->images)
        write_image(out, &of->images.at[i]);
    buf_char(out, ']');
    json_put_line(out, 1, "space", "{");
    json_put_number(out, "index_bytes", of->index_bytes);
    json_put_number(out, "beside_bytes", of->size - own_bytes);
    json_put_number(out, "device_code_bytes", of->binary ? of->binary->stored_bytes : own_bytes);
    write_shares(out, "modules", report_by_module(of));
    write_shares(out, "targets", report_by_target(of));
    write_repeats(out, report_repeats(of));
    buf_char(out, '}');
    json_put_line(out, 1, "coverage", "[");
    EACH(i, devices)
        write_coverage(out, of, &devices.at[i]);
    buf_text(out, "]\n}");
}

void report_as_json(buffer *out, reports packs) {
    report_devices devices = coverage_devices(packs);
    buf_text(out, "{\"packs\": [");
    EACH(i, packs)
        write_pack(out, packs.at[i], devices);
    buf_text(out, "]}\n");
}
