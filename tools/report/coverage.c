/* Asks the loader's own rules what each GPU would get. */
#include "report.h"

#include "beside.h"
#include "table.h"

/* AMD's are spelled with the features that they have unless someone changes them. */
static const struct {
    const char *device, *products;
} common[] = {
    {"sm_70", "V100"},
    {"sm_75", "T4, RTX 20"},
    {"sm_80", "A100, A30"},
    {"sm_86", "A10, A40, RTX 30"},
    {"sm_87", "Jetson Orin"},
    {"sm_89", "L4, L40, RTX 40"},
    {"sm_90", "H100, H200"},
    {"sm_100", "B200"},
    {"sm_103", "B300"},
    {"sm_110", "Jetson Thor"},
    {"sm_120", "RTX 50"},
    {"sm_121", "GB10"},
    {"gfx906:sramecc+:xnack-", "MI50, MI60"},
    {"gfx908:sramecc+:xnack-", "MI100"},
    {"gfx90a:sramecc+:xnack-", "MI210, MI250"},
    {"gfx942:sramecc+:xnack-", "MI300, MI325"},
    {"gfx950:sramecc+:xnack-", "MI350, MI355"},
    {"gfx1030", "RX 6800, RX 6900"},
    {"gfx1100", "RX 7900"},
    {"gfx1101", "RX 7700, RX 7800"},
    {"gfx1102", "RX 7600"},
    {"gfx1151", "Ryzen AI Max"},
    {"gfx1200", "RX 9060"},
    {"gfx1201", "RX 9070"},
    {"host", "the CPU"},
};

static void add_device(report_devices *list, const kiln_target *target, const char *products) {
    PUSH(*list, (report_device){.platform = {.target = *target},
                                .device = str_format("%s", kiln_target_name(target).text),
                                .products = products});
}

/* Adds the device that an image was built for, unless one that is listed will do. */
static void add_home_of(report_devices *list, kiln_target home) {
    const char *why, *products = "";
    home.ptx = false;
    home.suffix = 0;
    EACH(i, *list) {
        const kiln_target *listed = &list->at[i].platform.target;
        if (listed->vendor != home.vendor || listed->number != home.number ||
            !str_equal(listed->processor, home.processor))
            continue;
        if (kiln_target_rank(&home, listed, &why))
            return;
        products = list->at[i].products;
    }
    if (!strstr(home.processor, "generic"))
        add_device(list, &home, products);
}

static int by_architecture(const void *left, const void *right) {
    const report_device *a = left, *b = right;
    const kiln_target *x = &a->platform.target, *y = &b->platform.target;
    size_t first = strcspn(a->device, ":"), second = strcspn(b->device, ":");
    if (x->vendor != y->vendor)
        return x->vendor < y->vendor ? -1 : 1;
    return first != second ? (first < second ? -1 : 1) : strcmp(a->device, b->device);
}

report_devices coverage_devices(reports packs) {
    report_devices list = {0};
    kiln_target target;
    for (size_t i = 0; i < COUNT_OF(common); i++)
        if (kiln_target_parse(common[i].device, &target))
            add_device(&list, &target, common[i].products);
    EACH(p, packs) {
        report_shares targets = report_by_target(packs.at[p]);
        EACH(i, targets)
            if (kiln_target_parse(targets.at[i]->name, &target))
                add_home_of(&list, target);
    }
    SORT(list, by_architecture);
    return list;
}

coverage coverage_of(kiln_view *view, const kiln_platform *platform) {
    coverage found = {0};
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_KERNELS); i++) {
        const kiln_symbol_record *kernel = kiln_view_record(view, KILN_TABLE_KERNELS, i);
        uint32_t index, place;
        if (!kiln_select_is_meant(view, kernel, platform))
            continue;
        if (kiln_select_symbol(view, kernel, platform, &index, &place) != KILN_OK) {
            found.missing++;
            continue;
        }
        const kiln_image_record *chosen = kiln_view_image(view, index);
        const char *target = kiln_view_string(view, chosen->target);
        if (i < kiln_view_first_variant(view))
            ++*(str_starts(target, "compute_") ? &found.jit : &found.native);
        if (chosen->min_driver > found.min_driver)
            found.min_driver = chosen->min_driver;
        if (!strings_have(found.targets, target))
            PUSH(found.targets, target);
    }
    if (!found.native && !found.jit)
        found.level = COVERED_NOT;
    else if (found.missing)
        found.level = COVERED_PARTLY;
    else
        found.level = found.jit ? COVERED_BY_JIT : COVERED_NATIVELY;
    return found;
}

const char *coverage_name(coverage_level level) {
    static const char *const names[] = {[COVERED_NOT] = "none",
                                        [COVERED_PARTLY] = "partial",
                                        [COVERED_BY_JIT] = "jit",
                                        [COVERED_NATIVELY] = "native"};
    return names[level];
}

static bool needs_newer_driver(kiln_view *view, const kiln_image_record *record,
                               const kiln_platform *platform) {
    kiln_target target;
    const char *why;
    kiln_target_parse(kiln_view_string(view, record->target), &target);
    return platform->driver && platform->driver < record->min_driver &&
           kiln_target_rank(&target, &platform->target, &why);
}

/* A target and a verdict for each of the module's images that is from the device's vendor. */
static strings verdicts_on(kiln_view *view, uint32_t index, const kiln_platform *platform) {
    kiln_range images = kiln_view_module(view, index)->images;
    uint32_t chosen = kiln_select_module(view, index, platform);
    strings cells = {0};
    for (uint32_t i = images.first; i < images.first + images.count; i++) {
        const kiln_image_record *next = kiln_view_image(view, i);
        const char *verdict = kiln_select_verdict(view, i, platform);
        const char *target = kiln_view_string(view, next->target);
        if (!verdict)
            continue;
        if (i == chosen && str_starts(target, "compute_"))
            verdict = str_format("%s; the driver compiles it at first use", verdict);
        else if (!kiln_beside_missing(view, i) && needs_newer_driver(view, next, platform))
            verdict = str_format("%s (%s or later)", verdict, text_version(next->min_driver));
        strings_add(&cells, STRINGS(target, verdict));
    }
    if (!cells.count)
        strings_add(&cells, STRINGS("-", "built for other kinds of device only"));
    return cells;
}

void coverage_explain(buffer *out, kiln_view *view, const kiln_platform *platform,
                      const char *indent) {
    enum { MOST_LISTED_APART = 20 };
    uint32_t count = kiln_view_count(view, KILN_TABLE_MODULES);
    text_table rows = {.indent = indent, .alignment = "lll"};
    records verdicts = {0};
    map alike = {0}, listed = {0};
    for (uint32_t m = 0; m < count; m++) {
        PUSH(verdicts, verdicts_on(view, m, platform));
        map_tally(&alike, str_join(verdicts.at[m], " "));
    }
    for (uint32_t m = 0; m < count; m++) {
        strings cells = verdicts.at[m];
        const char *name = kiln_view_string(view, kiln_view_module(view, m)->name);
        const char *key = str_join(cells, " ");
        if (count > MOST_LISTED_APART && map_tally(&listed, key) > 1)
            continue;
        if (count > MOST_LISTED_APART && map_count(&alike, key) > 1)
            name = str_format("%s and %s more", name, text_number(map_count(&alike, key) - 1));
        for (size_t i = 0; i < cells.count; i += 2)
            table_row(&rows, STRINGS(i ? "" : name, cells.at[i], cells.at[i + 1]));
    }
    table_write(out, &rows);
}

bool coverage_has_vendor(const report *of, const kiln_platform *platform) {
    EACH(i, of->images)
        if (kiln_select_verdict(of->view, (uint32_t)i, platform))
            return true;
    return false;
}

/* The loader's message would speak of Make variables that the binary's build does not have. */
static bool check_binary(const report *of, const kiln_platform *platform) {
    coverage found = coverage_of(of->view, platform);
    kiln_platform newest = {.target = platform->target};
    coverage best = coverage_of(of->view, &newest);
    if (!of->kernels.count && of->images.count)
        return true;
    if (found.level != COVERED_NOT && found.level != COVERED_PARTLY)
        return true;
    const char *subject = "its kernels have";
    if (found.level == COVERED_PARTLY)
        subject = str_format("%s of its %s have", text_number(found.missing),
                             text_count(of->kernels.count, "kernel"));
    kiln_target_text device = kiln_target_name(&platform->target);
    if (best.native + best.jit > found.native + found.jit)
        return FAIL(
            "%s: %s no image that this driver takes for %s; update the driver to %s or later",
            of->name, subject, device.text, text_version(best.min_driver));
    strings targets = {0};
    report_shares shares = report_by_target(of);
    EACH(i, shares)
        PUSH(targets, shares.at[i]->name);
    const kiln_view *pack = of->binary->pack;
    return FAIL("%s: %s no image that runs on %s. It has %s; %sbuild it for that GPU too", of->name,
                subject, device.text, targets.count ? str_join(targets, " ") : "none",
                pack && (pack->flags & KILN_PACK_HAS_BESIDE)
                    ? "install its side file for that GPU, or "
                    : "");
}

bool coverage_check(const report *of, const kiln_platform *platform) {
    if (of->binary)
        return check_binary(of, platform);
    if (kiln_select_all(of->view, platform) != KILN_OK)
        return FAIL("%s", kiln_last_error());
    return true;
}
