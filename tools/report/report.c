#include "report.h"

#include "beside.h"
#include "pack_file.h"
#include "table.h"

#include <stdlib.h>

static void add_site(report_symbol *to, report_site *place) {
    PUSH(to->sites, place);
    if (!strings_have(to->targets, place->image->target))
        PUSH(to->targets, place->image->target);
}

static report_symbol *read_symbol(report *of, kiln_table table, uint32_t index) {
    static const launch_traits plain = {.hidden = "", .plan = ""};
    kiln_view *view = of->view;
    report_symbol *out = NEW(report_symbol);
    const kiln_symbol_record *record = out->record = kiln_view_record(view, table, index);
    out->name = kiln_view_string(view, record->name);
    out->params.at =
        (kiln_param_record *)kiln_view_record(view, KILN_TABLE_PARAMS, record->params.first);
    out->params.count = record->params.count;
    for (uint32_t s = record->sites.first; s < record->sites.first + record->sites.count; s++) {
        const kiln_site_record *place = kiln_view_record(view, KILN_TABLE_SITES, s);
        const launch_traits *traits = pack_traits(view, s);
        for (uint32_t n = 0; n < place->images.count; n++) {
            report_site *added = NEW(report_site);
            *added = (report_site){.owner = out,
                                   .image = &of->images.at[place->images.first + n],
                                   .symbol = kiln_view_string(view, place->symbol),
                                   .usage = usage_unknown(),
                                   .traits = traits ? traits : &plain};
            add_site(out, added);
        }
    }
    out->spelled = name_of_symbol(out->sites.count ? out->sites.at[0]->symbol : out->name);
    return out;
}

static void read_variant(report *of, uint32_t index) {
    const kiln_variant_record *record = kiln_view_record(of->view, KILN_TABLE_VARIANTS, index);
    report_symbol *kernel = of->kernels.at[record->kernel],
                  *variant = read_symbol(of, KILN_TABLE_KERNELS,
                                         kiln_view_first_variant(of->view) + index);
    variant->keys = kiln_view_string(of->view, record->keys);
    EACH(s, variant->sites) {
        EACH(k, kernel->sites)
            if (kernel->sites.at[k]->image == variant->sites.at[s]->image)
                variant->sites.at[s] = kernel->sites.at[k];
        PUSH(variant->sites.at[s]->variants, variant->keys);
    }
    PUSH(kernel->variants, variant);
}

static const char *key_of(kiln_view *view, const kiln_image_record *record, const char *file) {
    return str_format("%s %s %s", file, kiln_view_string(view, record->target),
                      kiln_view_string(view, kiln_view_module(view, record->module)->name));
}

/* `known` has each file that was seen, and the records in it. */
static void look_beside(report *of, uint32_t index, map *known) {
    report_image *next = &of->images.at[index];
    bool named = next->record->file < kiln_view_count(of->view, KILN_TABLE_STRINGS);
    next->file = named ? kiln_view_string(of->view, next->record->file) : "";
    next->missing = kiln_beside_missing(of->view, index);
    kiln_view *side = kiln_beside->file(of->view, index);
    if (side && !map_get(known, next->file)) {
        map_put(known, next->file, side);
        of->size += side->size;
        for (uint32_t i = 0; i < kiln_view_count(side, KILN_TABLE_IMAGES); i++)
            map_put(known, key_of(side, kiln_view_image(side, i), next->file),
                    kiln_view_image(side, i));
    }
    const kiln_image_record *found = map_get(known, key_of(of->view, next->record, next->file));
    next->stored = found ? found : next->stored;
}

static void read_images(report *of) {
    kiln_view *view = of->view;
    map places = {0}, beside = {0};
    of->size = view->size;
    of->images.count = kiln_view_count(view, KILN_TABLE_IMAGES);
    of->images.at = mem_alloc(of->images.count * sizeof *of->images.at);
    for (uint32_t i = 0; i < of->images.count; i++) {
        const kiln_image_record *record = kiln_view_image(view, i);
        report_image *next = &of->images.at[i];
        *next = (report_image){
            .record = record,
            .stored = record,
            .module = kiln_view_string(view, kiln_view_module(view, record->module)->name),
            .target = kiln_view_string(view, record->target)};
        if (record->flags & KILN_IMAGE_BESIDE)
            look_beside(of, i, &beside);
        const char *place =
            str_format("%s %s", text_number(next->stored->offset), next->file ? next->file : "");
        if (!next->stored->stored_size)
            continue;
        next->twin = map_get(&places, place);
        next->stored_bytes = next->twin ? 0 : next->stored->stored_size;
        if (!next->twin)
            map_put(&places, place, next);
    }
}

/* A part of a library has records for what is in its other parts, too. */
static void drop_absent(report_symbols *list) {
    size_t kept = 0;
    EACH(i, *list) {
        drop_absent(&list->at[i]->variants);
        if (list->at[i]->sites.count)
            list->at[kept++] = list->at[i];
    }
    list->count = kept;
}

report *report_open(kiln_view *view) {
    report *out = NEW(report);
    *out = (report){.view = view, .name = view->name, .index_bytes = view->index_end};
    read_images(out);
    out->kernels.count = kiln_view_first_variant(view);
    out->kernels.at = mem_alloc(out->kernels.count * sizeof(report_symbol *));
    for (uint32_t i = 0; i < out->kernels.count; i++) {
        report_symbol *kernel = read_symbol(out, KILN_TABLE_KERNELS, i);
        out->kernels.at[i] = kernel;
        EACH(s, kernel->sites)
            PUSH(out->images.at[kernel->sites.at[s]->image - out->images.at].kernels,
                 kernel->sites.at[s]);
    }
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_VARIANTS); i++)
        read_variant(out, i);
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_TUNED); i++) {
        const kiln_tuned_record *row = kiln_view_record(view, KILN_TABLE_TUNED, i);
        PUSH(out->kernels.at[row->kernel]->tuned, pack_tuned_choice(view, row));
    }
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_GLOBALS); i++)
        PUSH(out->globals, read_symbol(out, KILN_TABLE_GLOBALS, i));
    drop_absent(&out->kernels);
    drop_absent(&out->globals);
    return out;
}

report_symbols report_with_variants(const report_symbol *kernel) {
    report_symbols list = {0};
    report_symbol *rest = NEW(report_symbol);
    *rest = *kernel;
    memset(&rest->sites, 0, sizeof rest->sites);
    EACH(i, kernel->sites)
        if (!kernel->sites.at[i]->variants.count)
            PUSH(rest->sites, kernel->sites.at[i]);
    PUSH(list, rest);
    EACH(i, kernel->variants)
        PUSH(list, kernel->variants.at[i]);
    return list;
}

void report_take_facts(report_image *to, const image_facts *facts) {
    to->line_info = facts->line_info;
    to->debug_bytes = facts->debug_bytes;
    to->measured = true;
    EACH(i, to->kernels) {
        const usage *found = map_get(&facts->figures, to->kernels.at[i]->symbol);
        if (found)
            to->kernels.at[i]->usage = *found;
        if (found && found->of[USAGE_CODE_BYTES] != KILN_NONE)
            to->code_bytes += found->of[USAGE_CODE_BYTES];
    }
}

static kiln_status measure(void *context, uint32_t index, const void *bytes) {
    report_image *next = &((report *)context)->images.at[index];
    const char *origin = str_format("module '%s' (%s)", next->module, next->target);
    image_facts facts;
    if (measure_image(origin, (span){bytes, next->record->size}, &facts))
        report_take_facts(next, &facts);
    else
        next->problem = str_format("%s", fail_message());
    return KILN_OK;
}

void report_measure(report *of) {
    if (of->binary || kiln_view_decode_all(of->view, measure, of) == KILN_OK)
        return;
    /* One by one is slower, but tells which images the damage reaches. */
    EACH(i, of->images) {
        report_image *next = &of->images.at[i];
        void *bytes = NULL;
        if (next->missing || next->measured || next->problem)
            continue;
        if (kiln_view_decode(of->view, (uint32_t)i, &bytes) == KILN_OK)
            measure(of, (uint32_t)i, bytes);
        else
            next->problem = str_format("%s", kiln_last_error());
        free(bytes);
    }
}

bool report_is_crowded(const report *of) {
    enum { MOST_LISTED = 200 };
    size_t kernels = kiln_view_first_variant(of->view);
    /* The reader of a binary's report did not choose its kernels, and wants the overview sooner. */
    if (of->binary) {
        kernels = 0;
        EACH(i, of->images)
            kernels += of->images.at[i].kernels.count;
    }
    return kernels > MOST_LISTED || of->images.count > MOST_LISTED;
}

uint32_t report_stored_share(const report_site *place) {
    uint64_t code = place->usage.of[USAGE_CODE_BYTES];
    const kiln_image_record *holder = place->image->record;
    return code > holder->size || !holder->size
               ? KILN_NONE
               : (uint32_t)(code * place->image->stored_bytes / holder->size);
}

const char *report_param_sizes(const report_symbol *kernel) {
    strings sizes = {0};
    EACH(i, kernel->params)
        PUSH(sizes, str_format("%u", kernel->params.at[i].size));
    return str_join(sizes, ", ");
}

static const char *binary_size(const vendor_code *code) {
    const char *beside = "";
    if (code->beside_bytes)
        beside = str_format(", and %s in files beside it", text_size(code->beside_bytes));
    return str_format("%s, of which device code is %s (%s)%s", text_size(code->bytes.size),
                      text_size(code->stored_bytes),
                      text_percent(code->stored_bytes, code->bytes.size), beside);
}

const char *report_size(const report *of) {
    if (of->binary)
        return binary_size(of->binary);
    uint64_t beside = of->size - of->view->size;
    return str_format("%s bytes%s", text_number(of->view->size),
                      beside ? str_format(" and %s in files beside it", text_number(beside)) : "");
}

const char *report_image_notes(const report_image *of) {
    strings notes = {0};
    if (of->problem)
        PUSH(notes, of->problem);
    if (of->file)
        PUSH(notes, of->missing ? str_format("in %s, which is missing", of->missing)
                                : str_format("in %s", of->file));
    if (of->twin)
        PUSH(notes, str_format("stored once, with %s (%s)", of->twin->module, of->twin->target));
    if (of->line_info)
        PUSH(notes, "has source lines");
    return str_join(notes, "; ");
}
