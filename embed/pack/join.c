/* Packs back into a library. A pack does not hold its kernels' types, so the interface cannot be
 * worked out again: it is kept, and with it each kernel's name and number. */
#include "join.h"

#include "beside.h"
#include "compress.h"

#include <stdlib.h>

/* Stands in for the images of a kernel that none of the packs has. */
static const image nowhere = {.index = KILN_NONE};

typedef struct {
    library *lib;
    kiln_view *view;
    VEC(image *) read; /* by their number in the pack */
    VEC(bool) added;   /* false for one that is missing, or that an earlier pack had */
} joining;

static bool take_declarations(library *lib, kiln_view *view, const char *origin) {
    void *text;
    size_t size;
    if (kiln_view_declarations(view, &text, &size) != KILN_OK)
        return FAIL("%s: %s", origin, kiln_last_error());
    if (size)
        lib->declarations = (span){span_str((span){text, size}), size};
    free(text);
    return true;
}

static bool check_interface(library *lib, kiln_view *view, const char *origin) {
    if (view->flags & KILN_PACK_OPAQUE)
        return FAIL("%s is a shrunk binary, whose pack cannot be split or merged; shrink the "
                    "original again with --targets or --beside",
                    origin);
    if (!lib->name) {
        TRY(library_check_name(view->name) || FAIL_IN(origin)); /* files are named after it */
        lib->name = view->name;
        lib->abi = kiln_view_string(view, view->abi);
        lib->interface = view->interface;
    }
    if (!kiln_hash_equal(lib->interface, view->interface))
        return FAIL("%s has interface %s, and the packs before it have %s; merge packs of the same "
                    "kernels, or make a new library with `kiln extract` and `kiln pack`",
                    origin, kiln_hash_hex(view->interface).text,
                    kiln_hash_hex(lib->interface).text);
    return lib->declarations.size || take_declarations(lib, view, origin);
}

static kiln_status keep_bytes(void *context, uint32_t index, const void *bytes) {
    const joining *state = context;
    image *next = state->read.at[index];
    if (state->added.at[index]) {
        next->bytes = (span){span_str((span){bytes, next->record.size}), next->record.size};
        next->read = NULL;
    }
    return KILN_OK;
}

static bool add_image(joining *state, module *to, image *next) {
    uint32_t index = (uint32_t)state->read.count;
    kiln_target_text target = kiln_target_name(&next->target);
    bool wanted = !kiln_beside_missing(state->view, index);
    for (size_t i = 0; wanted && i < to->images.count; i++) {
        const image *other = to->images.at[i];
        wanted = !str_equal(kiln_target_name(&other->target).text, target.text);
        if (!wanted && !kiln_hash_equal(other->record.content_hash, next->record.content_hash))
            return FAIL("%s and %s have different %s images of module '%s'; merge parts of one "
                        "build, or leave one out",
                        other->origin, next->origin, target.text, to->name);
    }
    PUSH(state->read, next);
    PUSH(state->added, wanted);
    if (wanted)
        PUSH(to->images, next);
    return true;
}

static bool add_modules(joining *state, const library *from) {
    map known = {0};
    EACH(m, state->lib->modules)
        map_put(&known, state->lib->modules.at[m]->name, state->lib->modules.at[m]);
    EACH(m, from->modules) {
        const module *next = from->modules.at[m];
        module *to = map_get(&known, next->name);
        if (!to) {
            to = NEW(module);
            *to = (module){.source = next->name, .name = next->name, .variants = next->variants};
            PUSH(state->lib->modules, to);
        }
        EACH(i, next->images)
            TRY(add_image(state, to, next->images.at[i]));
    }
    return true;
}

static void add_sites(const joining *state, const kiln_symbol_record *record, site_list *out) {
    kiln_view *view = state->view;
    image_symbol plain = {.symbol = kiln_view_string(view, record->name),
                          .params = {(kiln_param_record *)kiln_view_record(view, KILN_TABLE_PARAMS,
                                                                           record->params.first),
                                     record->params.count}};
    for (uint32_t s = record->sites.first; s - record->sites.first < record->sites.count; s++) {
        const kiln_site_record *place = kiln_view_record(view, KILN_TABLE_SITES, s);
        image_symbol *symbol = NEW(image_symbol);
        *symbol = plain;
        symbol->symbol = kiln_view_string(view, place->symbol);
        symbol->traits = pack_traits(view, s);
        for (uint32_t i = place->images.first; i - place->images.first < place->images.count; i++)
            if (i < state->added.count && state->added.at[i])
                PUSH(*out, (site){state->read.at[i], symbol});
    }
    if (!out->count) {
        image_symbol *symbol = NEW(image_symbol);
        *symbol = plain;
        PUSH(*out, (site){&nowhere, symbol});
    }
}

static void add_entities(const joining *state, kiln_table table, uint32_t count, entities *out) {
    map known = {0};
    EACH(i, *out)
        map_put(&known, out->at[i]->name, out->at[i]);
    for (uint32_t i = 0; i < count; i++) {
        const kiln_symbol_record *record = kiln_view_record(state->view, table, i);
        const char *name = kiln_view_string(state->view, record->name);
        entity *item = map_get(&known, name);
        if (!item) {
            item = NEW(entity);
            item->name = name;
            PUSH(*out, item);
        }
        add_sites(state, record, &item->sites);
    }
}

static void add_variants(const joining *state) {
    kiln_view *view = state->view;
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_VARIANTS); i++) {
        const kiln_variant_record *record = kiln_view_record(view, KILN_TABLE_VARIANTS, i);
        const char *keys = kiln_view_string(view, record->keys);
        entity *kernel = state->lib->kernels.at[record->kernel];
        if (!entity_variant(kernel, keys))
            PUSH(kernel->variants, (kernel_variant){.variant.keys = keys});
        add_sites(state,
                  kiln_view_record(view, KILN_TABLE_KERNELS, kiln_view_first_variant(view) + i),
                  &kernel->variants.at[entity_variant(kernel, keys) - kernel->variants.at].sites);
    }
}

static const char *case_of(const tuned_choice *choice) {
    buffer key = {0};
    buf_format(&key, "%s\n%s\n%s\n", choice->kernel, choice->device, choice->architecture);
    EACH(i, choice->shape)
        buf_format(&key, " %llu", (unsigned long long)choice->shape.at[i]);
    return key.data;
}

/* Where two packs were tuned for the same case, the first one's choice stands. */
static void add_tuned(library *lib, const library *from) {
    map known = {0};
    EACH(i, lib->tuned)
        map_tally(&known, case_of(&lib->tuned.at[i]));
    EACH(i, from->tuned)
        if (!map_count(&known, case_of(&from->tuned.at[i])))
            PUSH(lib->tuned, from->tuned.at[i]);
    lib->pruned = lib->pruned || from->pruned;
}

/* Formats 1 and 2 do not say at which level zstd ran, but `fast` is quick to try. */
static compression legacy_level(const image *of) {
    if (of->record.codec == KILN_CODEC_LZMA)
        return COMPRESS_SMALLEST;
    if (of->record.codec != KILN_CODEC_ZSTD || !of->record.stored_size)
        return COMPRESS_NONE;
    block_input input = {.bytes = (const uint8_t *)of->bytes.data, .size = of->bytes.size};
    uint8_t *trial;
    size_t size;
    if (!encode_zstd_quickly(&input, 1, &trial, &size))
        return COMPRESS_DEFAULT;
    free(trial);
    return size == of->record.stored_size ? COMPRESS_FAST : COMPRESS_DEFAULT;
}

/* The stored numbers rise with the strength. */
static void raise_level(library *lib, uint32_t level) {
    if (level > lib->level && level <= COMPRESS_EXTREME)
        lib->level = (compression)level;
}

static void note_level(const joining *state) {
    if (state->view->version >= 3) {
        raise_level(state->lib, kiln_view_header(state->view)->level);
        return;
    }
    EACH(i, state->read)
        if (state->added.at[i])
            raise_level(state->lib, legacy_level(state->read.at[i]));
}

bool library_join_pack(library *lib, kiln_view *view, const char *origin) {
    joining state = {.lib = lib, .view = view};
    library read = {0};
    bool first = !lib->name;
    uint32_t kernels = kiln_view_first_variant(view);
    size_t before = first ? kernels : lib->kernels.count;
    TRY(check_interface(lib, view, origin));
    library_add_pack(&read, view, origin);
    uint32_t images = 0;
    EACH(m, read.modules) {
        if (kiln_view_module(view, (uint32_t)m)->images.first != images)
            return FAIL("%s: its modules are out of order; build it again", origin);
        images += (uint32_t)read.modules.at[m]->images.count;
    }
    TRY(add_modules(&state, &read));
    if (kiln_view_decode_all(view, keep_bytes, &state) != KILN_OK)
        return FAIL("%s: %s", origin, kiln_last_error());
    note_level(&state);
    add_entities(&state, KILN_TABLE_KERNELS, kernels, &lib->kernels);
    add_entities(&state, KILN_TABLE_GLOBALS, kiln_view_count(view, KILN_TABLE_GLOBALS),
                 &lib->globals);
    if (kernels != before || lib->kernels.count != before)
        return FAIL("%s: its kernels are not those of its interface; build it again", origin);
    add_variants(&state);
    add_tuned(lib, &read);
    return true;
}

compression library_joined_compression(const library *lib) {
    return lib->level;
}

static int by_image(const void *left, const void *right) {
    uint32_t a = ((const site *)left)->image->index, b = ((const site *)right)->image->index;
    return (a > b) - (a < b);
}

static void order_sites(site_list *sites) {
    SORT(*sites, by_image);
    if (sites->count > 1 && sites->at[sites->count - 1].image == &nowhere)
        sites->count--;
}

static int by_name(const void *left, const void *right) {
    return strcmp((*(entity *const *)left)->name, (*(entity *const *)right)->name);
}

static void order_entity(entity *item) {
    site_list ordered = {0};
    map listed = {0};
    order_sites(&item->sites);
    item->spelled = name_of_symbol(item->sites.at[0].symbol->symbol);
    /* The default variant's sites come first. */
    for (size_t v = 0; v <= item->variants.count; v++) {
        site_list *sites = v < item->variants.count ? &item->variants.at[v].sites : &item->sites;
        order_sites(sites);
        EACH(s, *sites)
            if ((sites->at[s].image != &nowhere || sites == &item->sites) &&
                map_tally(&listed, str_format("%u", sites->at[s].image->index)) == 1)
                PUSH(ordered, sites->at[s]);
    }
    item->sites = ordered;
}

bool library_finish_join(library *lib, target_groups groups, compression level) {
    size_t kept = 0;
    library_sort_modules(lib);
    EACH(m, lib->modules)
        if (lib->modules.at[m]->images.count)
            lib->modules.at[kept++] = lib->modules.at[m];
    lib->modules.count = kept;
    library_number_images(lib);
    SORT(lib->globals, by_name);
    EACH(i, lib->kernels)
        order_entity(lib->kernels.at[i]);
    EACH(i, lib->globals)
        order_entity(lib->globals.at[i]);
    return library_compress(lib, &(compress_options){.level = level, .groups = groups});
}
