/* Turns a pack back into modules. */
#include "pack_file.h"

void pack_enable_decoders(void) {
    kiln_enable_smallest();
    kiln_enable_extreme();
}

static void close_view(void *view) {
    kiln_view_close(view);
}

kiln_status pack_open_view(const void *bytes, uint64_t size, kiln_view **out) {
    KILN_TRY(kiln_view_open(bytes, size, out));
    mem_on_release(close_view, *out);
    (*out)->uncached = true; /* the command is asked about the pack's own bytes */
    return kiln_view_check_index(*out);
}

typedef struct {
    kiln_view *view;
    uint32_t index;
} packed_image;

static bool read_packed(const image *of, void *out) {
    const packed_image *place = of->source;
    if (kiln_view_decode_into(place->view, place->index, out) != KILN_OK)
        return FAIL("%s: %s", of->origin, kiln_last_error());
    return true;
}

static image image_of(kiln_view *view, uint32_t index, const char *origin) {
    const kiln_image_record *record = kiln_view_image(view, index);
    const char *target = kiln_view_string(view, record->target);
    packed_image *place = NEW(packed_image);
    *place = (packed_image){.view = view, .index = index};
    image made = {.origin = origin, .read = read_packed, .source = place, .record = *record};
    if (record->flags & KILN_IMAGE_FOREIGN)
        made.foreign_target = target;
    else
        kiln_target_parse(target, &made.target);
    return made;
}

const launch_traits *pack_traits(kiln_view *view, uint32_t site_index) {
    const kiln_traits_record *record = kiln_view_traits(view, site_index);
    if (!record)
        return NULL;
    launch_traits *traits = NEW(launch_traits);
    *traits = (launch_traits){
        *record,
        kiln_view_string(view, record->hidden),
        kiln_view_string(view, record->plan),
        {(kiln_rule_record *)kiln_view_record(view, KILN_TABLE_RULES, record->rules.first),
         record->rules.count}};
    return traits;
}

static void add_symbols(kiln_view *view, kiln_table table, uint32_t count, image *images) {
    for (uint32_t i = 0; i < count; i++) {
        const kiln_symbol_record *record = kiln_view_record(view, table, i);
        image_symbol symbol = {.params = {(kiln_param_record *)kiln_view_record(
                                              view, KILN_TABLE_PARAMS, record->params.first),
                                          record->params.count}};
        for (uint32_t s = 0; s < record->sites.count; s++) {
            const kiln_site_record *place =
                kiln_view_record(view, KILN_TABLE_SITES, record->sites.first + s);
            symbol.symbol = kiln_view_string(view, place->symbol);
            symbol.traits = pack_traits(view, record->sites.first + s);
            for (uint32_t n = 0; n < place->images.count; n++) {
                image *holder = &images[place->images.first + n];
                image_symbols *list =
                    table == KILN_TABLE_KERNELS ? &holder->kernels : &holder->globals;
                PUSH(*list, symbol);
            }
        }
    }
}

static const char *keys_of(kiln_view *view, uint32_t kernel) {
    const kiln_variant_record *record =
        kiln_view_record(view, KILN_TABLE_VARIANTS, kernel - kiln_view_first_variant(view));
    return kiln_view_string(view, record->keys);
}

static void add_variants(kiln_view *view, module **modules) {
    map seen = {0};
    for (uint32_t i = kiln_view_first_variant(view); i < kiln_view_count(view, KILN_TABLE_KERNELS);
         i++) {
        const kiln_symbol_record *kernel = kiln_view_record(view, KILN_TABLE_KERNELS, i);
        for (uint32_t s = 0; s < kernel->sites.count; s++) {
            const kiln_site_record *place =
                kiln_view_record(view, KILN_TABLE_SITES, kernel->sites.first + s);
            uint32_t holder = kiln_view_image(view, place->images.first)->module;
            if (map_tally(&seen, str_format("%u %s", holder, keys_of(view, i))) == 1)
                PUSH(modules[holder]->variants, (module_variant){keys_of(view, i), i});
        }
    }
}

tuned_choice pack_tuned_choice(kiln_view *view, const kiln_tuned_record *row) {
    const kiln_symbol_record *kernel = kiln_view_record(view, KILN_TABLE_KERNELS, row->kernel);
    return (tuned_choice){
        kiln_view_string(view, kernel->name),
        keys_of(view, row->winner),
        kiln_view_string(view, row->device),
        kiln_view_string(view, row->architecture),
        {(uint64_t *)kiln_view_record(view, KILN_TABLE_DIMENSIONS, row->shape.first),
         row->shape.count}};
}

static void add_tuned(library *lib, kiln_view *view) {
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_TUNED); i++)
        PUSH(lib->tuned, pack_tuned_choice(view, kiln_view_record(view, KILN_TABLE_TUNED, i)));
    lib->pruned = lib->pruned || (view->flags & KILN_PACK_PRUNED);
}

void library_add_pack(library *lib, kiln_view *view, const char *origin) {
    size_t first = lib->modules.count;
    image *images = mem_alloc(kiln_view_count(view, KILN_TABLE_IMAGES) * sizeof *images);
    for (uint32_t m = 0; m < kiln_view_count(view, KILN_TABLE_MODULES); m++) {
        const kiln_module_record *record = kiln_view_module(view, m);
        module *added = NEW(module);
        *added = (module){.source = origin, .name = kiln_view_string(view, record->name)};
        for (uint32_t i = record->images.first; i < record->images.first + record->images.count;
             i++) {
            images[i] = image_of(view, i, origin);
            PUSH(added->images, &images[i]);
        }
        PUSH(lib->modules, added);
    }
    add_symbols(view, KILN_TABLE_KERNELS, kiln_view_first_variant(view), images);
    add_symbols(view, KILN_TABLE_GLOBALS, kiln_view_count(view, KILN_TABLE_GLOBALS), images);
    if (lib->modules.count > first)
        add_variants(view, lib->modules.at + first);
    add_tuned(lib, view);
}
