#include "report.h"

#include "table.h"

static void section(buffer *out, const char *heading, const text_table *rows) {
    buf_format(out, "\n%s:\n", heading);
    table_write(out, rows);
}

static const char *kernel_heading(const report_symbol *kernel) {
    bool overloaded = strstr(kernel->name, kernel->spelled.parameters);
    return str_format("%s%s  in %s%s", kernel->name, overloaded ? "" : kernel->spelled.parameters,
                      kernel->sites.at[0]->image->module,
                      kernel->params.count
                          ? str_format("; parameters of %s bytes", report_param_sizes(kernel))
                          : "");
}

static void add_lines(text_table *rows, const char *indent, strings lines) {
    EACH(i, lines)
        table_row(rows, STRINGS(str_format("%s%s", indent, lines.at[i])));
}

static void add_sites(text_table *rows, const report_symbol *kernel, const char *indent) {
    EACH(s, kernel->sites) {
        const report_site *place = kernel->sites.at[s];
        strings row = {0};
        PUSH(row, str_format("%s%s", indent, place->image->target));
        for (usage_kind kind = 0; kind < USAGE_COUNT; kind++)
            PUSH(row, text_figure(place->usage.of[kind]));
        PUSH(row, text_figure(report_stored_share(place)));
        if (!str_equal(place->image->module, place->owner->sites.at[0]->image->module))
            PUSH(row, str_format("in %s", place->image->module));
        table_row(rows, row);
        add_lines(rows, str_format("%s  ", indent), traits_after_site(kernel, s));
    }
}

static void add_kernel(text_table *rows, const report_symbol *kernel, bool measured) {
    report_symbols forms = report_with_variants(kernel);
    table_row(rows, STRINGS(kernel_heading(kernel)));
    EACH(i, forms) {
        if (i)
            table_row(rows, STRINGS(str_format("  variant %s%s", forms.at[i]->keys,
                                               i == 1 ? " (the default)" : "")));
        if (measured)
            add_sites(rows, forms.at[i], i ? "    " : "  ");
    }
    EACH(i, kernel->tuned)
        table_row(rows, STRINGS(str_format("  tuned on %s: %s", tuned_case(&kernel->tuned.at[i]),
                                           kernel->tuned.at[i].keys)));
}

static void write_kernels(buffer *out, const report *of, bool measured) {
    text_table rows = {.indent = "  ", .alignment = "lrrrrrrrl"};
    if (measured)
        table_row(&rows, STRINGS("", "registers", "scalar", "spills", "stack", "shared", "code",
                                 "stored"));
    EACH(k, of->kernels)
        add_kernel(&rows, of->kernels.at[k], measured);
    if (of->kernels.count)
        section(out,
                of->view->flags & KILN_PACK_PRUNED ? "kernels, less the variants that never won"
                                                   : "kernels",
                &rows);
}

static void write_globals(buffer *out, const report *of) {
    text_table rows = {.indent = "  ", .alignment = "ll"};
    EACH(i, of->globals)
        table_row(&rows,
                  STRINGS(of->globals.at[i]->name,
                          str_format("in %s", of->globals.at[i]->sites.at[0]->image->module)));
    if (of->globals.count)
        section(out, "globals", &rows);
}

static void write_images(buffer *out, const report *of) {
    text_table rows = {.indent = "  ", .alignment = "llrrll"};
    table_row(&rows, STRINGS("module", "target", "bytes", "stored", "fingerprint"));
    EACH(i, of->images) {
        const report_image *next = &of->images.at[i];
        table_row(&rows, STRINGS(next->module, next->target, text_number(next->record->size),
                                 next->missing ? "-" : text_number(next->stored->stored_size),
                                 str_format("%s", kiln_hash_hex(next->record->fingerprint).text),
                                 report_image_notes(next)));
    }
    section(out, "images", &rows);
}

static void add_shares(text_table *rows, const char *kind, report_shares shares, uint64_t total) {
    EACH(i, shares)
        table_row(rows, STRINGS(i ? "" : kind, shares.at[i]->name, text_number(shares.at[i]->bytes),
                                text_number(shares.at[i]->stored_bytes),
                                text_percent(shares.at[i]->stored_bytes, total)));
}

static void write_space(buffer *out, const report *of, bool measured) {
    text_table rows = {.indent = "  ", .alignment = "llrrr"};
    uint64_t total = of->view->index_end, raw = 0, code = 0, debug = 0;
    EACH(i, of->images) {
        total += of->images.at[i].stored_bytes;
        raw += of->images.at[i].record->size;
        code += of->images.at[i].code_bytes;
        debug += of->images.at[i].debug_bytes;
    }
    const char *index = text_number(of->view->index_end);
    table_row(&rows, STRINGS("", "", "bytes", "stored", "share"));
    table_row(&rows, STRINGS("index", "", index, index, text_percent(of->view->index_end, total)));
    add_shares(&rows, "by module", report_by_module(of), total);
    add_shares(&rows, "by target", report_by_target(of), total);
    if (measured)
        table_row(&rows,
                  STRINGS(str_format(
                      "Of the images' %s bytes, GPU kernels' code is %s and debug information %s.",
                      text_number(raw), text_percent(code, raw), text_percent(debug, raw))));
    section(out, "space", &rows);
}

static void write_coverage(buffer *out, const report *of, report_devices devices) {
    static const char *const words[] = {"none", "partial", "JIT", "native"};
    text_table rows = {.indent = "  ", .alignment = "lllll"};
    EACH(i, devices) {
        coverage found = coverage_of(of->view, &devices.at[i].platform);
        strings notes = {0};
        if (found.min_driver)
            PUSH(notes, str_format("driver %s", text_version(found.min_driver)));
        if (found.level && found.native + found.jit < kiln_view_first_variant(of->view))
            PUSH(notes, str_format("%u of %u kernels", found.native + found.jit,
                                   kiln_view_first_variant(of->view)));
        table_row(&rows, STRINGS(devices.at[i].device, devices.at[i].products, words[found.level],
                                 str_join(found.targets, " "), str_join(notes, "; ")));
    }
    section(out, "coverage", &rows);
}

void report_as_text(buffer *out, reports packs, bool measured) {
    report_devices devices = coverage_devices(packs);
    EACH(i, packs) {
        const report *next = packs.at[i];
        kiln_view *view = next->view;
        buf_format(out, "%slibrary %s: %s, format %u\n  fingerprint %s\n  interface   %s\n",
                   i ? "\n" : "", text_printable(view->name), report_size(next), view->version,
                   kiln_hash_hex(view->fingerprint).text, kiln_hash_hex(view->interface).text);
        if (*report_abi(next))
            buf_format(out, "  abi         %s\n", text_printable(report_abi(next)));
        write_kernels(out, next, measured);
        write_globals(out, next);
        write_images(out, next);
        write_space(out, next, measured);
        write_coverage(out, next, devices);
    }
}
