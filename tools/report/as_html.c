/* One page that loads nothing and runs nothing: its policy forbids both. */
#include "html.h"

#include "table.h"

/* Past these, a page would be too wide to read, or too long for a browser. */
enum { MOST_MODULE_COLUMNS = 32, MOST_KERNELS = 1000, MOST_REPEATS = 50 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<style>\n"
    ":root{color-scheme:light dark}\n"
    "body{font:14px/1.45 system-ui,sans-serif;max-width:1120px;margin:2em auto;padding:0 1em}\n"
    "h1,dd,tbody th[colspan]{overflow-wrap:anywhere}h2{margin-top:1.6em}\n"
    "dl{display:grid;grid-template-columns:max-content auto;gap:0 1em}dd{margin:0}\n"
    "dt,small{opacity:.75}small{font-weight:400}.wide{overflow-x:auto}\n"
    "table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
    "td,th{padding:2px 10px;text-align:left;border-bottom:1px solid #8883}\n"
    ".figures{width:100%}.figures td,.figures thead th+th{text-align:right}\n"
    ".figures thead th{position:sticky;top:0;background:Canvas}\n"
    ".figures tbody th{font-weight:400}.figures tbody "
    "th[colspan]{font-weight:600;padding-top:10px}\n"
    ".figures .note{text-align:left;padding-left:2em;white-space:pre-wrap;font:12px monospace}\n"
    "tbody{scroll-margin-top:3em}tbody:target{background:#fc04}\n"
    ".coverage td,.coverage th{white-space:nowrap;border:2px solid Canvas}\n"
    ".native,.jit,.partial,.warn{color:#111}.native{background:#b5e3bd}.jit{background:#fbe38e}\n"
    ".partial,.warn{background:#f7b59b}.none{background:#8882}\n"
    ".decoded,.pick-decoded:checked~.stored{display:none}.pick-decoded:checked~.decoded{display:"
    "block}\n"
    ".treemap{position:relative;aspect-ratio:2;font-size:11px;color:#111;background:#ccc}\n"
    ".treemap *{position:absolute;overflow:hidden;box-sizing:border-box}\n"
    ".treemap span{max-width:100%;padding:0 "
    "4px;white-space:nowrap;text-overflow:ellipsis;pointer-events:none}\n"
    ".module::after{content:'';position:absolute;inset:0;border:1.5px solid "
    "#222;pointer-events:none}\n"
    ".module>span{z-index:2;background:#222;color:#fff;font-weight:600}\n"
    ".image{background:hsl(var(--hue) 55% 86%);box-shadow:inset 0 0 0 1px #fff}\n"
    ".image>span{z-index:1;right:0;bottom:1px;font-style:italic}\n"
    ".kernel{background:hsl(var(--hue) 55% 70%);box-shadow:inset 0 0 0 1px #fff9;color:inherit}\n"
    ".kernel:hover{filter:brightness(1.12)}.kernel>span{top:calc(50% - "
    "8px);width:100%;text-align:center}\n"
    ".legend span{background:hsl(var(--hue) 55% 70%);color:#111;padding:1px "
    "6px;white-space:nowrap}\n"
    "</style>\n";

static void write_summary(buffer *out, const report *of) {
    kiln_view *view = of->view;
    buf_format(out, "<h1>%s</h1>\n<dl><dt>size<dd>%s", html_escape(of->name), report_size(of));
    if (!of->binary)
        buf_format(out, ", format %u", view->version);
    buf_format(out, "\n<dt>holds<dd>kernels: %zu; modules: %u; images: %zu\n", of->kernels.count,
               kiln_view_count(view, KILN_TABLE_MODULES), of->images.count);
    if (!of->binary)
        buf_format(out, "<dt>fingerprint<dd><code>%s</code>\n<dt>interface<dd><code>%s</code>\n",
                   kiln_hash_hex(view->fingerprint).text, kiln_hash_hex(view->interface).text);
    if (*report_abi(of))
        buf_format(out, "<dt>ABI tag<dd>%s\n", html_escape(report_abi(of)));
    map files = {0};
    EACH(i, of->images) {
        const report_image *next = &of->images.at[i];
        if (next->problem)
            buf_format(out, "<dt>problem<dd class=\"warn\">%s\n", html_escape(next->problem));
        if (next->file && map_tally(&files, next->file) == 1)
            buf_format(
                out, next->missing ? "<dt>missing<dd class=\"warn\">%s\n" : "<dt>beside it<dd>%s\n",
                html_escape(next->file));
    }
    buf_text(out, "</dl>\n");
}

static void write_space(buffer *out, size_t pack, const report *of) {
    buf_format(
        out,
        "<h2>Space</h2>\n<div><input type=\"radio\" name=\"size%zu\" id=\"stored%zu\" checked>"
        "<label for=\"stored%zu\">as stored</label>\n"
        "<input type=\"radio\" name=\"size%zu\" id=\"decoded%zu\" class=\"pick-decoded\">"
        "<label for=\"decoded%zu\">decoded</label>\n",
        pack, pack, pack, pack, pack, pack);
    html_treemap(out, pack, of, true);
    html_treemap(out, pack, of, false);
    buf_text(
        out,
        "</div>\n<p><small>Each module holds an image for each target. The darker tiles are "
        "kernels' code, and lead to their figures; the rest is data, tables, debug information and "
        "kernels too small to draw.</small></p>\n");
}

static void write_coverage(buffer *out, const report *of, report_devices devices) {
    static const char *const words[] = {[COVERED_NOT] = "none",
                                        [COVERED_PARTLY] = "some kernels",
                                        [COVERED_BY_JIT] = "by JIT",
                                        [COVERED_NATIVELY] = "native"};
    uint32_t modules = kiln_view_count(of->view, KILN_TABLE_MODULES);
    if (modules > MOST_MODULE_COLUMNS)
        modules = 0;
    buf_text(out, "<h2>Coverage</h2>\n<div class=\"wide\"><table "
                  "class=\"coverage\"><thead><tr><th>device<th>such as<th>library");
    for (uint32_t m = 0; m < modules; m++)
        buf_format(out, "<th>%s",
                   html_escape(kiln_view_string(of->view, kiln_view_module(of->view, m)->name)));
    buf_text(out, "<tbody>\n");
    EACH(i, devices) {
        const report_device *device = &devices.at[i];
        coverage_level level = coverage_of(of->view, &device->platform).level;
        buf_format(out, "<tr><th>%s<td>%s<td class=\"%s\">%s", html_escape(device->device),
                   device->products, coverage_name(level), words[level]);
        for (uint32_t m = 0; m < modules; m++) {
            uint32_t chosen = kiln_select_module(of->view, m, &device->platform);
            const char *target = chosen == KILN_NONE ? "" : of->images.at[chosen].target;
            level = !*target                         ? COVERED_NOT
                    : str_starts(target, "compute_") ? COVERED_BY_JIT
                                                     : COVERED_NATIVELY;
            buf_format(out, "<td class=\"%s\">%s", coverage_name(level), html_escape(target));
        }
        buf_char(out, '\n');
    }
    buf_text(out, "</table></div>\n");
}

static void write_note(buffer *out, const char *text) {
    buf_format(out, "<tr><td colspan=\"9\" class=\"note\">%s\n", html_escape(text));
}

static void write_sites(buffer *out, const report_symbol *kernel) {
    EACH(s, kernel->sites) {
        const report_site *place = kernel->sites.at[s];
        strings lines = traits_after_site(kernel, s);
        buf_format(out, "<tr><th>%s<td>%s", html_escape(place->image->target),
                   html_escape(place->image->module));
        for (usage_kind kind = 0; kind < USAGE_COUNT; kind++) {
            uint32_t figure = place->usage.of[kind];
            bool spills = kind == USAGE_SPILL_BYTES && figure && figure != KILN_NONE;
            buf_format(out, "<td%s>%s", spills ? " class=\"warn\"" : "", text_figure(figure));
        }
        buf_format(out, "<td>%s\n", text_figure(report_stored_share(place)));
        EACH(i, lines)
            write_note(out, lines.at[i]);
    }
}

static void write_kernel(buffer *out, const char *anchor, const report_symbol *kernel) {
    report_symbols forms = report_with_variants(kernel);
    buf_format(out, "<tbody id=\"%s\"><tr><th colspan=\"9\">%s <small>%s</small>\n", anchor,
               html_escape(kernel->name),
               strstr(kernel->name, kernel->spelled.parameters)
                   ? ""
                   : html_escape(kernel->spelled.parameters));
    EACH(i, forms) {
        if (i)
            buf_format(out, "<tr><th colspan=\"9\"><small>variant %s%s</small>\n",
                       html_escape(forms.at[i]->keys), i == 1 ? " (the default)" : "");
        write_sites(out, forms.at[i]);
    }
    EACH(i, kernel->tuned)
        write_note(out, str_format("tuned on %s: %s", tuned_case(&kernel->tuned.at[i]),
                                   kernel->tuned.at[i].keys));
}

static uint64_t stored_bytes_of(const report_symbol *kernel) {
    uint64_t total = 0;
    EACH(i, kernel->sites)
        if (report_stored_share(kernel->sites.at[i]) != KILN_NONE)
            total += report_stored_share(kernel->sites.at[i]);
    return total;
}

static int largest_first(const void *left, const void *right) {
    const report_symbol *a = *(report_symbol *const *)left, *b = *(report_symbol *const *)right;
    uint64_t first = stored_bytes_of(a), second = stored_bytes_of(b);
    if (first != second)
        return first < second ? 1 : -1;
    return strcmp(a->name, b->name);
}

static void write_kernels(buffer *out, size_t pack, const report *of) {
    report_symbols listed = {0};
    EACH(k, of->kernels)
        PUSH(listed, of->kernels.at[k]);
    buf_text(out, "<h2>Kernels</h2>\n");
    if (listed.count > MOST_KERNELS) {
        SORT(listed, largest_first);
        listed.count = MOST_KERNELS;
        buf_format(out,
                   "<p>These are the %s largest. <code>--kernel GLOB</code> chooses others.</p>\n",
                   text_number(listed.count));
    }
    buf_text(out, "<table class=\"figures\"><thead><tr><th>target<th>module<th>registers"
                  "<th>scalar<th>spills<th>stack<th>shared<th>code<th>stored\n");
    EACH(k, listed)
        write_kernel(out, html_anchor(pack, of, listed.at[k]), listed.at[k]);
    buf_text(out, "</table>\n");
}

static void write_repeats(buffer *out, kernel_totals repeats) {
    if (!repeats.count)
        return;
    buf_text(out, "<h2>Stored many times</h2>\n<div class=\"wide\"><table><thead><tr><th>copies"
                  "<th>extra bytes, as stored<th>kernel<tbody>\n");
    for (size_t i = 0; i < repeats.count && i < MOST_REPEATS; i++)
        buf_format(out, "<tr><td>%zu<td>%s<td>%s\n", repeats.at[i]->count,
                   text_number(repeats.at[i]->stored_bytes), html_escape(repeats.at[i]->name));
    buf_text(out, "</table></div>\n");
}

void report_as_html(buffer *out, reports packs, const char *title) {
    report_devices devices = coverage_devices(packs);
    buf_format(out, "%s<title>%s: kiln inspect</title>\n", head, html_escape(title));
    EACH(i, packs) {
        write_summary(out, packs.at[i]);
        write_space(out, i, packs.at[i]);
        write_coverage(out, packs.at[i], devices);
        write_repeats(out, report_repeats(packs.at[i]));
        write_kernels(out, i, packs.at[i]);
    }
    buf_text(out, "</html>\n");
}
