#include "report.h"

#include "table.h"

enum { MOST_SUMMARIZED = 10, LONGEST_SUMMARIZED_NAME = 96 };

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

static void add_share(text_table *rows, const char *kind, const report_share *share,
                      uint64_t total) {
    table_row(rows,
              STRINGS(kind, share->name, text_number(share->bytes),
                      text_number(share->stored_bytes), text_percent(share->stored_bytes, total)));
}

static void add_shares(text_table *rows, const char *kind, report_shares shares, size_t most,
                       uint64_t total) {
    report_share rest = {0};
    EACH(i, shares) {
        if (i < most) {
            add_share(rows, i ? "" : kind, shares.at[i], total);
            continue;
        }
        rest.bytes += shares.at[i]->bytes;
        rest.stored_bytes += shares.at[i]->stored_bytes;
    }
    if (shares.count > most) {
        rest.name = str_format("%s more", text_number(shares.count - most));
        add_share(rows, "", &rest, total);
    }
}

static const char *shortened(const char *name) {
    if (strlen(name) <= LONGEST_SUMMARIZED_NAME)
        return name;
    return str_format("%.*s...", LONGEST_SUMMARIZED_NAME - 3, name);
}

static void write_totals(buffer *out, const char *heading, const char *counted,
                         kernel_totals totals, size_t most) {
    text_table rows = {.indent = "  ", .alignment = "rrrl"};
    kernel_total rest = {0};
    table_row(&rows, STRINGS(counted, "code", "stored", ""));
    EACH(i, totals) {
        const kernel_total *next = totals.at[i];
        if (i < most) {
            table_row(&rows, STRINGS(text_number(next->count), text_number(next->code_bytes),
                                     text_number(next->stored_bytes), shortened(next->name)));
            continue;
        }
        rest.count += next->count;
        rest.code_bytes += next->code_bytes;
        rest.stored_bytes += next->stored_bytes;
    }
    if (totals.count > most)
        table_row(&rows, STRINGS(text_number(rest.count), text_number(rest.code_bytes),
                                 text_number(rest.stored_bytes),
                                 str_format("%s more", text_number(totals.count - most))));
    if (totals.count)
        section(out, heading, &rows);
}

static void write_space(buffer *out, const report *of, bool measured, size_t most_modules) {
    text_table rows = {.indent = "  ", .alignment = "llrrr"};
    uint64_t total = of->index_bytes, raw = 0, code = 0, debug = 0;
    EACH(i, of->images) {
        total += of->images.at[i].stored_bytes;
        raw += of->images.at[i].record->size;
        code += of->images.at[i].code_bytes;
        debug += of->images.at[i].debug_bytes;
    }
    const char *index = text_number(of->index_bytes);
    table_row(&rows, STRINGS("", "", "bytes", "stored", "share"));
    if (of->index_bytes)
        table_row(&rows, STRINGS("index", "", index, index, text_percent(of->index_bytes, total)));
    add_shares(&rows, "by module", report_by_module(of), most_modules, total);
    add_shares(&rows, "by target", report_by_target(of), SIZE_MAX, total);
    if (measured)
        table_row(&rows,
                  STRINGS(str_format(
                      "Of the images' %s bytes, GPU kernels' code is %s and debug information %s.",
                      text_number(raw), text_percent(code, raw), text_percent(debug, raw))));
    section(out, "space", &rows);
}

static void write_coverage(buffer *out, const report *of, report_devices devices) {
    static const char *const words[] = {[COVERED_NOT] = "none",
                                        [COVERED_PARTLY] = "partial",
                                        [COVERED_BY_JIT] = "JIT",
                                        [COVERED_NATIVELY] = "native"};
    text_table rows = {.indent = "  ", .alignment = "lllll"};
    EACH(i, devices) {
        if (of->binary && !coverage_has_vendor(of, &devices.at[i].platform))
            continue;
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

static void write_library_heading(buffer *out, const report *of) {
    kiln_view *view = of->view;
    buf_format(out, "library %s: %s, format %u\n  fingerprint %s\n  interface   %s\n",
               text_printable(of->name), report_size(of), view->version,
               kiln_hash_hex(view->fingerprint).text, kiln_hash_hex(view->interface).text);
    if (*report_abi(of))
        buf_format(out, "  abi         %s\n", text_printable(report_abi(of)));
}

static void write_binary_heading(buffer *out, const report *of) {
    const vendor_code *code = of->binary;
    uint64_t others = 0, other_bytes = 0;
    buf_format(out, "%s %s: %s\n", code->pack ? "shrunk binary" : "binary",
               text_printable(of->name), report_size(of));
    EACH(i, code->images) {
        if (!code->images.at[i].foreign)
            continue;
        others++;
        other_bytes += code->images.at[i].stored_bytes;
    }
    if (others)
        buf_format(out, "  LTO IR, SPIR-V and entries of unknown kinds: %s, in %s\n",
                   text_number(others), text_size(other_bytes));
}

static void write_problems(buffer *out, const report *of) {
    text_table rows = {.indent = "  ", .alignment = "l"};
    size_t count = 0;
    EACH(i, of->images) {
        const report_image *next = &of->images.at[i];
        if ((next->problem || next->missing) && count++ < MOST_SUMMARIZED)
            table_row(&rows, STRINGS(report_image_notes(next)));
    }
    if (count)
        section(out, str_format("%s that kiln cannot read", text_count(count, "image")), &rows);
}

static void write_repeats(buffer *out, const report *of, size_t most) {
    write_totals(out, "kernels that are stored many times, and the bytes of their extra copies",
                 "copies", report_repeats(of), most);
}

static void write_summary(buffer *out, const report *of) {
    buf_format(out, "  %s, in %s of %s. --all lists them, and --kernel GLOB some\n",
               text_count(of->kernels.count, "kernel"), text_count(of->images.count, "image"),
               text_count(kiln_view_count(of->view, KILN_TABLE_MODULES), "module"));
    write_problems(out, of);
    write_space(out, of, true, MOST_SUMMARIZED);
    write_totals(out, "largest kernels, with a template's instances together", "instances",
                 report_by_template(of), MOST_SUMMARIZED);
    write_repeats(out, of, MOST_SUMMARIZED);
}

static void write_everything(buffer *out, const report *of, bool measured) {
    write_kernels(out, of, measured);
    write_globals(out, of);
    write_images(out, of);
    write_space(out, of, measured, SIZE_MAX);
    if (measured)
        write_repeats(out, of, SIZE_MAX);
}

void report_as_text(buffer *out, reports packs, report_detail detail) {
    report_devices devices = coverage_devices(packs);
    EACH(i, packs) {
        const report *next = packs.at[i];
        buf_text(out, i ? "\n" : "");
        if (next->binary)
            write_binary_heading(out, next);
        else
            write_library_heading(out, next);
        if (detail == DETAIL_KERNELS && report_is_crowded(next)) {
            write_kernels(out, next, true);
            continue;
        }
        if (detail == DETAIL_FITTING && report_is_crowded(next))
            write_summary(out, next);
        else
            write_everything(out, next, detail != DETAIL_NAMES);
        write_coverage(out, next, devices);
    }
}
