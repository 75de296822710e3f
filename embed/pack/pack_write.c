/* Lays a resolved, compressed library out as a pack. */
#include "pack_file.h"

#include "index_write.h"

typedef struct {
    buffer tables[KILN_TABLE_COUNT];
    map strings, param_lists, rule_lists, notes, blocks; /* what is already stored, and where */
    pieces stored;                                       /* the blocks' bytes */
    uint64_t stored_bytes;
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

static kiln_range add_note(writer *out, span note) {
    return note.size ? add_list(out, &out->notes, KILN_TABLE_NOTES, note.data, note.size)
                     : (kiln_range){0};
}

/* A block is stored when its first image comes up. Returns its first member. */
static uint32_t add_block(writer *out, const stored_block *block) {
    const char *key = str_format("%p", (const void *)block);
    uint32_t *first = map_get(&out->blocks, key);
    if (first)
        return *first;
    first = NEW(uint32_t);
    *first = count_of(out, KILN_TABLE_MEMBERS);
    map_put(&out->blocks, key, first);
    add_record(out, KILN_TABLE_BLOCKS,
               &(kiln_block_record){.stored_hash = block->hash,
                                    .stored_size = (uint32_t)block->stored.size,
                                    .codec = block->codec,
                                    .member_count = block->count});
    for (uint32_t i = 0; i < block->count; i++)
        add_record(out, KILN_TABLE_MEMBERS, &(kiln_member_record){.image = KILN_NONE});
    PUSH(out->stored, block->stored);
    out->stored_bytes += block->stored.size;
    return *first;
}

static uint32_t add_member(writer *out, const image *next) {
    uint32_t index = add_block(out, next->block) + next->position;
    kiln_member_record *members = (void *)out->tables[KILN_TABLE_MEMBERS].data;
    if (members[index].image == KILN_NONE)
        members[index].image = count_of(out, KILN_TABLE_IMAGES);
    return index;
}

static void add_image(writer *out, const image *next, uint32_t module_index, const char *target) {
    kiln_image_record record = next->record;
    record.module = module_index;
    record.target = add_string(out, target);
    record.note = add_note(out, next->note);
    record.flags &= KILN_IMAGE_STAMPED | KILN_IMAGE_LIMITED;
    if (next->foreign_target)
        record.flags |= KILN_IMAGE_FOREIGN;
    if (next->file) {
        record.flags |= KILN_IMAGE_BESIDE;
        record.file = add_string(out, next->file);
        record.member = KILN_NONE;
    } else {
        record.file = 0;
        record.member = add_member(out, next);
    }
    add_record(out, KILN_TABLE_IMAGES, &record);
}

static void add_modules(writer *out, const library *lib, kiln_pack_header *header) {
    buffer identity = {0};
    buf_add(&identity, &lib->interface, sizeof lib->interface);
    EACH(m, lib->modules) {
        const module *from = lib->modules.at[m];
        kiln_module_record record = {.name = add_string(out, from->name),
                                     .images = {.first = count_of(out, KILN_TABLE_IMAGES),
                                                .count = (uint32_t)from->images.count},
                                     .note = add_note(out, from->note)};
        add_record(out, KILN_TABLE_MODULES, &record);
        EACH(i, from->images) {
            const image *next = from->images.at[i];
            const char *target = image_target_name(next);
            add_image(out, next, (uint32_t)m, target);
            if (next->file)
                header->flags |= KILN_PACK_HAS_BESIDE;
            if (str_equal(target, "host"))
                header->flags |= KILN_PACK_HAS_HOST;
            buf_format(&identity, "%s\n%s\n%s\n", from->name, target,
                       kiln_hash_hex(next->record.fingerprint).text);
        }
    }
    header->fingerprint = kiln_hash_bytes(identity.data, identity.size);
}

bool library_write_pack(const library *lib, pieces *out) {
    static const char padding[KILN_PACK_ALIGN];
    writer state = {0};
    kiln_pack_header header = {.version = KILN_PACK_VERSION,
                               .flags = (lib->pruned ? KILN_PACK_PRUNED : 0) |
                                        (lib->opaque ? KILN_PACK_OPAQUE : 0),
                               .abi = add_string(&state, lib->abi),
                               .interface = lib->interface,
                               .level = lib->level,
                               .note = add_note(&state, lib->note)};
    memcpy(header.magic, KILN_PACK_MAGIC, sizeof header.magic);
    strncpy(header.name, lib->name, sizeof header.name - 1);
    PUSH(state.stored, (span){0}); /* the index's place */
    add_modules(&state, lib, &header);
    add_entities(&state, KILN_TABLE_KERNELS, KILN_TABLE_KERNEL_NAMES, lib->kernels);
    add_entities(&state, KILN_TABLE_GLOBALS, KILN_TABLE_GLOBAL_NAMES, lib->globals);
    EACH(i, lib->kernels)
        add_variants(&state, lib, (uint32_t)i);

    buffer index = {0};
    TRY(index_write(header, state.tables, lib->declarations, state.stored_bytes, &index));
    uint64_t end = index.size + state.stored_bytes;
    state.stored.at[0] = buf_span(&index);
    PUSH(state.stored, (span){padding, round_up(end, KILN_PACK_ALIGN) - end});
    *out = state.stored;
    return true;
}
