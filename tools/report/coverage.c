/* Asks the loader's own rules what each GPU would get. */
#include "report.h"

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
    PUSH(*list,
         (report_device){{*target, 0}, str_format("%s", kiln_target_name(target).text), products});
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
    found.level = !found.native && !found.jit ? COVERED_NOT
                  : found.missing             ? COVERED_PARTLY
                  : found.jit                 ? COVERED_BY_JIT
                                              : COVERED_NATIVELY;
    return found;
}

const char *coverage_name(coverage_level level) {
    static const char *const names[] = {"none", "partial", "jit", "native"};
    return names[level];
}

static void explain_module(text_table *rows, kiln_view *view, uint32_t index,
                           const kiln_platform *platform) {
    const kiln_module_record *holder = kiln_view_module(view, index);
    const char *name = kiln_view_string(view, holder->name);
    uint32_t chosen = kiln_select_module(view, index, platform);
    size_t first = rows->rows.count;
    for (uint32_t i = holder->images.first; i < holder->images.first + holder->images.count; i++) {
        const kiln_image_record *next = kiln_view_image(view, i);
        const char *verdict = kiln_select_verdict(view, i, platform),
                   *target = kiln_view_string(view, next->target);
        if (!verdict)
            continue;
        if (i == chosen && str_starts(target, "compute_"))
            verdict = str_format("%s; the driver compiles it at first use", verdict);
        else if (strstr(verdict, "driver"))
            verdict = str_format("%s (%s or later)", verdict, text_version(next->min_driver));
        table_row(rows, STRINGS(rows->rows.count == first ? name : "", target, verdict));
    }
    if (rows->rows.count == first)
        table_row(rows, STRINGS(name, "-", "built for other kinds of device only"));
}

void coverage_explain(buffer *out, kiln_view *view, const kiln_platform *platform,
                      const char *indent) {
    text_table rows = {.indent = indent, .alignment = "lll"};
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_MODULES); i++)
        explain_module(&rows, view, i, platform);
    table_write(out, &rows);
}
