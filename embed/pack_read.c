/* Turns a pack back into modules, so that packs can be joined without recompressing. */
#include "library.h"

static void add_symbols(kiln_view *view, kiln_table table, image *images) {
    for (uint32_t i = 0; i < kiln_view_count(view, table); i++) {
        const kiln_symbol_record *record = kiln_view_record(view, table, i);
        image_symbol symbol = {.params = {(kiln_param_record *)kiln_view_record(
                                              view, KILN_TABLE_PARAMS, record->params.first),
                                          record->params.count}};
        for (uint32_t s = 0; s < record->sites.count; s++) {
            const kiln_site_record *place =
                kiln_view_record(view, KILN_TABLE_SITES, record->sites.first + s);
            symbol.symbol = kiln_view_string(view, place->symbol);
            for (uint32_t n = 0; n < place->images.count; n++) {
                image *holder = &images[place->images.first + n];
                image_symbols *list =
                    table == KILN_TABLE_KERNELS ? &holder->kernels : &holder->globals;
                PUSH(*list, symbol);
            }
        }
    }
}

void library_add_pack(library *lib, kiln_view *view, const char *origin) {
    image *images = mem_alloc(kiln_view_count(view, KILN_TABLE_IMAGES) * sizeof *images);
    for (uint32_t m = 0; m < kiln_view_count(view, KILN_TABLE_MODULES); m++) {
        const kiln_module_record *record = kiln_view_module(view, m);
        module *added = NEW(module);
        *added = (module){.source = origin, .name = kiln_view_string(view, record->name)};
        for (uint32_t i = record->images.first; i < record->images.first + record->images.count;
             i++) {
            const kiln_image_record *stored = kiln_view_image(view, i);
            images[i] =
                (image){.origin = origin,
                        .stored = {(const char *)view + stored->offset, stored->stored_size},
                        .base = stored->base == KILN_NONE ? NULL : &images[stored->base],
                        .record = *stored};
            kiln_target_parse(kiln_view_string(view, stored->target), &images[i].target);
            PUSH(added->images, &images[i]);
        }
        PUSH(lib->modules, added);
    }
    add_symbols(view, KILN_TABLE_KERNELS, images);
    add_symbols(view, KILN_TABLE_GLOBALS, images);
}
