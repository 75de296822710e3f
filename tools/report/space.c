#include "report.h"

static int largest_first(const void *left, const void *right) {
    const report_share *a = *(report_share *const *)left, *b = *(report_share *const *)right;
    if (a->stored_bytes != b->stored_bytes)
        return a->stored_bytes < b->stored_bytes ? 1 : -1;
    return strcmp(a->name, b->name);
}

static report_shares group(const report *of, bool by_target) {
    report_shares list = {0};
    map known = {0};
    EACH(i, of->images) {
        const report_image *next = &of->images.at[i];
        const char *name = by_target ? next->target : next->module;
        report_share *share = map_get(&known, name);
        if (!share) {
            share = NEW(report_share);
            share->name = name;
            map_put(&known, name, share);
            PUSH(list, share);
        }
        share->bytes += next->record->size;
        share->stored_bytes += next->stored_bytes;
        PUSH(share->images, next);
    }
    SORT(list, largest_first);
    return list;
}

report_shares report_by_module(const report *of) {
    return group(of, false);
}

report_shares report_by_target(const report *of) {
    return group(of, true);
}
