/* Lays a resolved, compressed library out as a pack. */
#include "library.h"

typedef struct {
    buffer tables[KILN_TABLE_COUNT];
    map strings, param_lists; /* what is already stored, and where */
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

static kiln_range add_params(writer *out, const image_symbol *symbol) {
    span bytes = {(const char *)symbol->params.at,
                  symbol->params.count * sizeof *symbol->params.at};
    kiln_hex key = kiln_hash_hex(kiln_hash_bytes(bytes.data, bytes.size));
    return (kiln_range){add_once(out, &out->param_lists, key.text, KILN_TABLE_PARAMS, bytes),
                        (uint32_t)symbol->params.count};
}

static bool continues(const site *previous, const site *next) {
    return next->image->index == previous->image->index + 1 &&
           next->image->module == previous->image->module &&
           str_equal(next->symbol->symbol, previous->symbol->symbol);
}

static kiln_range add_sites(writer *out, const entity *item) {
    kiln_range added = {count_of(out, KILN_TABLE_SITES), 0};
    for (size_t first = 0, end = 1; first < item->sites.count; first = end++, added.count++) {
        const site *sites = item->sites.at;
        while (end < item->sites.count && continues(&sites[end - 1], &sites[end]))
            end++;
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

static void add_entities(writer *out, kiln_table table, kiln_table names, entities list) {
    EACH(i, list) {
        kiln_symbol_record record = {.name = add_string(out, list.at[i]->name)};
        record.sites = add_sites(out, list.at[i]);
        record.params = add_params(out, list.at[i]->sites.at[0].symbol);
        add_record(out, table, &record);
    }
    add_names(out, names, list);
}

/* Image offsets are relative to the end of the index until that is known. */
static uint64_t add_modules(writer *out, const library *lib, kiln_pack_header *header,
                            pieces *contents) {
    buffer identity = {0};
    uint64_t offset = 0;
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
            record.offset = offset;
            record.module = (uint32_t)m;
            record.target = add_string(out, target.text);
            record.base = next->base ? next->base->index : KILN_NONE;
            add_record(out, KILN_TABLE_IMAGES, &record);
            PUSH(*contents, next->stored);
            offset += next->stored.size;
            header->flags |= next->target.vendor == KILN_VENDOR_HOST ? KILN_PACK_HAS_HOST : 0;
            header->flags |= record.codec == KILN_CODEC_LZMA ? KILN_PACK_HAS_LZMA : 0;
            buf_format(&identity, "%s\n%s\n%s\n", from->name, target.text,
                       kiln_hash_hex(record.fingerprint).text);
        }
    }
    header->fingerprint = kiln_hash_bytes(identity.data, identity.size);
    return offset;
}

bool library_write_pack(const library *lib, pieces *out) {
    static const char padding[KILN_PACK_ALIGN];
    writer state = {0};
    kiln_pack_header header = {.version = KILN_PACK_VERSION,
                               .interface = lib->interface,
                               .abi = add_string(&state, lib->abi)};
    memcpy(header.magic, KILN_PACK_MAGIC, sizeof header.magic);
    strncpy(header.name, lib->name, sizeof header.name - 1);
    *out = (pieces){0};
    PUSH(*out, (span){0});
    uint64_t image_bytes = add_modules(&state, lib, &header, out);
    add_entities(&state, KILN_TABLE_KERNELS, KILN_TABLE_KERNEL_NAMES, lib->kernels);
    add_entities(&state, KILN_TABLE_GLOBALS, KILN_TABLE_GLOBAL_NAMES, lib->globals);

    buffer index = {0};
    buf_zeros(&index, sizeof header);
    for (kiln_table table = 0; table < KILN_TABLE_COUNT; table++) {
        buf_align(&index, 8);
        header.tables[table].offset = (uint32_t)index.size;
        header.tables[table].count = count_of(&state, table);
        buf_add(&index, state.tables[table].data, state.tables[table].size);
    }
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
