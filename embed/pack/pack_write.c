/* Lays a resolved, compressed library out as a pack. */
#include "library.h"

typedef struct {
    buffer tables[KILN_TABLE_COUNT];
    map strings, param_lists, rule_lists; /* what is already stored, and where */
    bool partial;                         /* some kernel or global has no image here */
} writer;

typedef struct {
    const char *text;
    uint32_t symbol;
    bool primary;
} alias;

static uint32_t count_of(const writer *out, kiln_table table) {
    return (uint32_t)(out->tables[table].size / kiln_record_size(table));
}

static void add_record(writer *out, kiln_table table, const void *record) {
    buf_add(&out->tables[table], record, kiln_record_size(table));
}

static uint32_t add_once(writer *out, map *known, const char *key, kiln_table table, span bytes) {
    uint32_t *place = map_get(known, key);
    if (!place) {
        place = NEW(uint32_t);
        *place = count_of(out, table);
        buf_add(&out->tables[table], bytes.data, bytes.size);
        map_put(known, span_str(str_span(key)), place);
    }
    return *place;
}

static uint32_t add_string(writer *out, const char *text) {
    return add_once(out, &out->strings, text, KILN_TABLE_STRINGS, (span){text, strlen(text) + 1});
}

static kiln_range add_list(writer *out, map *known, kiln_table table, const void *items,
                           size_t count) {
    span bytes = {items, count * kiln_record_size(table)};
    kiln_hex key = kiln_hash_hex(kiln_hash_bytes(bytes.data, bytes.size));
    return (kiln_range){add_once(out, known, key.text, table, bytes), (uint32_t)count};
}

/* For the next site. Equal traits give equal records, since strings and lists are stored once. */
static kiln_traits_record traits_record(writer *out, const launch_traits *traits) {
    if (!traits)
        return (kiln_traits_record){0};
    kiln_traits_record record = traits->record;
    record.site = count_of(out, KILN_TABLE_SITES);
    record.hidden = add_string(out, traits->hidden);
    record.plan = add_string(out, traits->plan);
    record.rules =
        add_list(out, &out->rule_lists, KILN_TABLE_RULES, traits->rules.at, traits->rules.count);
    return record;
}

static bool continues(const site *previous, const site *next) {
    return next->image->index == previous->image->index + 1 &&
           next->image->module == previous->image->module &&
           str_equal(next->symbol->symbol, previous->symbol->symbol);
}

static kiln_range add_sites(writer *out, site_list all) {
    site_list list = {0};
    EACH(i, all)
        if (all.at[i].image->index != KILN_NONE) /* else it is in another part of the library */
            PUSH(list, all.at[i]);
    out->partial = out->partial || !list.count;
    kiln_range added = {count_of(out, KILN_TABLE_SITES), 0};
    const site *sites = list.at;
    for (size_t first = 0, end = 1; first < list.count; first = end++, added.count++) {
        kiln_traits_record traits = traits_record(out, sites[first].symbol->traits);
        for (; end < list.count && continues(&sites[end - 1], &sites[end]); end++) {
            kiln_traits_record next = traits_record(out, sites[end].symbol->traits);
            if (memcmp(&traits, &next, sizeof next) != 0)
                break;
        }
        if (sites[first].symbol->traits)
            add_record(out, KILN_TABLE_TRAITS, &traits);
        add_record(out, KILN_TABLE_SITES,
                   &(kiln_site_record){add_string(out, sites[first].symbol->symbol),
                                       {sites[first].image->index, (uint32_t)(end - first)}});
    }
    return added;
}

static int by_text(const void *left, const void *right) {
    const alias *a = left, *b = right;
    int order = strcmp(a->text, b->text);
    return order ? order : b->primary - a->primary;
}

/* An entity's own name always finds it. Its other spellings do unless another entity shares them.
 */
static void add_names(writer *out, kiln_table table, entities list) {
    VEC(alias) aliases = {0};
    EACH(i, list) {
        const entity *item = list.at[i];
        PUSH(aliases, (alias){item->name, (uint32_t)i, true});
        PUSH(aliases, (alias){item->spelled.source, (uint32_t)i, false});
        EACH(s, item->sites)
            if (s == 0 || !continues(&item->sites.at[s - 1], &item->sites.at[s]))
                PUSH(aliases, (alias){item->sites.at[s].symbol->symbol, (uint32_t)i, false});
    }
    SORT(aliases, by_text);
    for (size_t first = 0, end = 0; first < aliases.count; first = end) {
        const alias *head = &aliases.at[first];
        kiln_name_record record = {add_string(out, head->text), head->symbol};
        for (; end < aliases.count && str_equal(aliases.at[end].text, head->text); end++)
            if (!head->primary && aliases.at[end].symbol != head->symbol)
                record.symbol = KILN_NONE;
        add_record(out, table, &record);
    }
}

static void add_symbol(writer *out, kiln_table table, const char *name, site_list sites) {
    const image_symbol *symbol = sites.at[0].symbol;
    kiln_symbol_record record = {.name = add_string(out, name)};
    record.sites = add_sites(out, sites);
    record.params = add_list(out, &out->param_lists, KILN_TABLE_PARAMS, symbol->params.at,
                             symbol->params.count);
    add_record(out, table, &record);
}

static void add_entities(writer *out, kiln_table table, kiln_table names, entities list) {
    EACH(i, list)
        add_symbol(out, table, list.at[i]->name, list.at[i]->sites);
    add_names(out, names, list);
}

static void add_choice(writer *out, const tuned_choice *choice, uint32_t kernel, uint32_t winner) {
    kiln_tuned_record record = {
        .kernel = kernel, .winner = winner, .device = add_string(out, choice->device)};
    record.architecture = add_string(out, choice->architecture);
    record.shape =
        (kiln_range){count_of(out, KILN_TABLE_DIMENSIONS), (uint32_t)choice->shape.count};
    EACH(i, choice->shape)
        add_record(out, KILN_TABLE_DIMENSIONS, &choice->shape.at[i]);
    add_record(out, KILN_TABLE_TUNED, &record);
}

static void add_variants(writer *out, const library *lib, uint32_t index) {
    const entity *kernel = lib->kernels.at[index];
    uint32_t first = count_of(out, KILN_TABLE_KERNELS);
    EACH(i, kernel->variants) {
        const kernel_variant *next = &kernel->variants.at[i];
        add_symbol(out, KILN_TABLE_KERNELS, str_format("%s[%s]", kernel->name, next->variant.keys),
                   next->sites);
        add_record(out, KILN_TABLE_VARIANTS,
                   &(kiln_variant_record){index, add_string(out, next->variant.keys)});
    }
    for (size_t i = 0; kernel->variants.count && i < lib->tuned.count; i++) {
        const tuned_choice *choice = &lib->tuned.at[i];
        const kernel_variant *winner =
            str_equal(choice->kernel, kernel->name) ? entity_variant(kernel, choice->keys) : NULL;
        if (winner)
            add_choice(out, choice, index, first + (uint32_t)(winner - kernel->variants.at));
    }
}

/* Images that are stored as the same bytes share them. */
static uint64_t place_image(const image *next, map *places, uint64_t *end, pieces *contents) {
    const char *key = str_format("%s", kiln_hash_hex(next->record.stored_hash).text);
    uint64_t *place = map_get(places, key);
    if (!place) {
        place = NEW(uint64_t);
        *place = *end;
        map_put(places, key, place);
        PUSH(*contents, next->stored);
        *end += next->stored.size;
    }
    return *place;
}

/* Image offsets are relative to the end of the index until that is known. */
static uint64_t add_modules(writer *out, const library *lib, kiln_pack_header *header,
                            pieces *contents) {
    buffer identity = {0};
    uint64_t offset = 0;
    map places = {0};
    buf_add(&identity, &lib->interface, sizeof lib->interface);
    EACH(m, lib->modules) {
        const module *from = lib->modules.at[m];
        add_record(out, KILN_TABLE_MODULES,
                   &(kiln_module_record){
                       add_string(out, from->name),
                       {count_of(out, KILN_TABLE_IMAGES), (uint32_t)from->images.count}});
        EACH(i, from->images) {
            const image *next = from->images.at[i];
            kiln_target_text target = kiln_target_name(&next->target);
            kiln_image_record record = next->record;
            record.offset = place_image(next, &places, &offset, contents);
            record.module = (uint32_t)m;
            record.target = add_string(out, target.text);
            record.base = next->base ? next->base->index : KILN_NONE;
            record.file = next->file ? add_string(out, next->file) : 0;
            record.flags |= next->file ? KILN_IMAGE_BESIDE : 0;
            add_record(out, KILN_TABLE_IMAGES, &record);

            header->flags |= next->file ? KILN_PACK_HAS_BESIDE : 0;
            header->flags |= next->target.vendor == KILN_VENDOR_HOST ? KILN_PACK_HAS_HOST : 0;
            header->flags |= record.codec == KILN_CODEC_LZMA ? KILN_PACK_HAS_LZMA : 0;
            buf_format(&identity, "%s\n%s\n%s\n", from->name, target.text,
                       kiln_hash_hex(record.fingerprint).text);
        }
    }
    header->fingerprint = kiln_hash_bytes(identity.data, identity.size);
    return offset;
}

static buffer lay_out_index(const writer *from, kiln_pack_header *header) {
    kiln_extent extents[KILN_TABLE_COUNT];
    buffer index = {0};
    bool more = count_of(from, KILN_TABLE_TRAITS) || count_of(from, KILN_TABLE_VARIANTS);
    buf_zeros(&index, sizeof *header);
    for (kiln_table table = 0; table < (more ? KILN_TABLE_COUNT : KILN_TABLE_TRAITS); table++) {
        buf_align(&index, 8);
        extents[table] = (kiln_extent){(uint32_t)index.size, count_of(from, table)};
        buf_add(&index, from->tables[table].data, from->tables[table].size);
    }
    memcpy(header->tables, extents, sizeof header->tables);
    if (more || from->partial || (header->flags & KILN_PACK_HAS_BESIDE))
        header->version = 2;
    if (more) {
        header->more = (kiln_extent){(uint32_t)index.size, KILN_TABLE_COUNT - KILN_TABLE_TRAITS};
        buf_add(&index, extents + KILN_TABLE_TRAITS, sizeof extents - sizeof header->tables);
    }
    return index;
}

bool library_write_pack(const library *lib, pieces *out) {
    static const char padding[KILN_PACK_ALIGN];
    writer state = {0};
    kiln_pack_header header = {.version = 1,
                               .flags = lib->pruned ? KILN_PACK_PRUNED : 0,
                               .interface = lib->interface,
                               .abi = add_string(&state, lib->abi)};
    memcpy(header.magic, KILN_PACK_MAGIC, sizeof header.magic);
    strncpy(header.name, lib->name, sizeof header.name - 1);
    *out = (pieces){0};
    PUSH(*out, (span){0});
    uint64_t image_bytes = add_modules(&state, lib, &header, out);
    add_entities(&state, KILN_TABLE_KERNELS, KILN_TABLE_KERNEL_NAMES, lib->kernels);
    add_entities(&state, KILN_TABLE_GLOBALS, KILN_TABLE_GLOBAL_NAMES, lib->globals);

    EACH(i, lib->kernels)
        add_variants(&state, lib, (uint32_t)i);
    buffer index = lay_out_index(&state, &header);
    if (index.size > UINT32_MAX)
        return FAIL(
            "library '%s': its names need more than the 4 GiB that a pack's index holds; split it",
            lib->name);
    kiln_image_record *images = (void *)(index.data + header.tables[KILN_TABLE_IMAGES].offset);
    for (uint32_t i = 0; i < header.tables[KILN_TABLE_IMAGES].count; i++)
        images[i].offset += index.size;
    header.index_end = (uint32_t)index.size;
    header.size = round_up(index.size + image_bytes, KILN_PACK_ALIGN);
    header.index_hash = kiln_hash_bytes(index.data + sizeof header, index.size - sizeof header);
    header.header_hash = kiln_hash_bytes(&header, offsetof(kiln_pack_header, header_hash));
    memcpy(index.data, &header, sizeof header);
    out->at[0] = buf_span(&index);
    PUSH(*out, (span){padding, header.size - index.size - image_bytes});
    return true;
}
