/* What the many kernels of a large library come to, added up by name. */
#include "report.h"

static int largest_first(const void *left, const void *right) {
    const kernel_total *a = *(kernel_total *const *)left, *b = *(kernel_total *const *)right;
    if (a->stored_bytes != b->stored_bytes)
        return a->stored_bytes < b->stored_bytes ? 1 : -1;
    return strcmp(a->name, b->name);
}

static kernel_total *total_named(kernel_totals *list, map *known, const char *name) {
    kernel_total *total = map_get(known, name);
    if (!total) {
        total = NEW(kernel_total);
        total->name = name;
        map_put(known, name, total);
        PUSH(*list, total);
    }
    return total;
}

static void add_site(kernel_total *to, const report_site *place) {
    uint32_t stored = report_stored_share(place);
    if (stored == KILN_NONE)
        return;
    to->stored_bytes += stored;
    to->code_bytes += place->usage.of[USAGE_CODE_BYTES];
}

kernel_totals report_by_template(const report *of) {
    kernel_totals list = {0};
    map known = {0};
    EACH(k, of->kernels) {
        const report_symbol *kernel = of->kernels.at[k];
        kernel_total *total = total_named(&list, &known, kernel->spelled.base);
        total->count++;
        EACH(s, kernel->sites)
            add_site(total, kernel->sites.at[s]);
    }
    SORT(list, largest_first);
    return list;
}

/* Kernels with internal linkage are apart in the index, but have one signature. */
kernel_totals report_repeats(const report *of) {
    kernel_totals all = {0}, repeated = {0};
    map known = {0}, copies = {0};
    EACH(k, of->kernels) {
        const report_symbol *kernel = of->kernels.at[k];
        if (kernel->variants.count)
            continue;
        kernel_total *total = total_named(&all, &known, kernel->spelled.signature);
        EACH(s, kernel->sites) {
            const report_site *place = kernel->sites.at[s];
            size_t copy =
                map_tally(&copies, str_format("%p %s", (void *)total, place->image->target));
            if (copy > total->count)
                total->count = copy;
            if (copy > 1)
                add_site(total, place);
        }
    }
    EACH(i, all)
        if (all.at[i]->count > 1)
            PUSH(repeated, all.at[i]);
    SORT(repeated, largest_first);
    return repeated;
}
