/* From each image's symbols to the library's kernels and globals. One kernel may have a different
 * symbol in each image, so kernels are matched by their demangled, portable signature. */
#include "library.h"

typedef struct {
    map spellings; /* symbol -> symbol_name: a module's images mostly repeat their symbols */
    map latest;    /* signature -> the last entity that has it */
    entities *out;
    bool kernels;
} resolver;

static symbol_name spelling_of(resolver *state, const char *symbol) {
    symbol_name *name = map_get(&state->spellings, symbol);
    if (!name) {
        name = NEW(symbol_name);
        *name = name_of_symbol(symbol);
        map_put(&state->spellings, symbol, name);
    }
    return *name;
}

static const char *layout_text(const image_symbol *symbol) {
    strings sizes = {0};
    EACH(i, symbol->params)
        PUSH(sizes, str_format("%u", symbol->params.at[i].size));
    return str_join(sizes, ", ");
}

/* Offsets are the driver's business, and differ by target for over-aligned parameters. */
static bool same_layout(const image_symbol *a, const image_symbol *b) {
    if (a->params.count != b->params.count)
        return false;
    EACH(i, a->params)
        if (a->params.at[i].size != b->params.at[i].size)
            return false;
    return true;
}

static bool add_site(entity *to, site next) {
    const site *first = to->sites.at;
    if (first && !same_layout(first->symbol, next.symbol))
        return FAIL("kernel '%s' has two layouts: parameters of (%s) bytes in %s for %s, and of "
                    "(%s) in %s for %s; give it one signature on every target, or two names",
                    to->spelled.signature, layout_text(first->symbol), first->image->origin,
                    kiln_target_name(&first->image->target).text, layout_text(next.symbol),
                    next.image->origin, kiln_target_name(&next.image->target).text);
    PUSH(to->sites, next);
    return true;
}

static bool gather_module(resolver *state, const module *from, entities *out) {
    map by_key = {0};
    EACH(i, from->images) {
        const image *holder = from->images.at[i];
        image_symbols symbols = state->kernels ? holder->kernels : holder->globals;
        EACH(s, symbols) {
            symbol_name spelled = spelling_of(state, symbols.at[s].symbol);
            const char *key = spelled.signature;
            entity *found;
            /* Two symbols of one image can differ in an anonymous namespace alone. */
            while ((found = map_get(&by_key, key)) &&
                   found->sites.at[found->sites.count - 1].image == holder) {
                key = str_format("%s'", key);
                TRY(library_check_namesakes(holder, spelled.signature,
                                            strlen(key) - strlen(spelled.signature)));
            }
            if (!found) {
                found = NEW(entity);
                *found = (entity){.spelled = spelled, .module = from};
                map_put(&by_key, key, found);
                PUSH(*out, found);
            }
            TRY(add_site(found, (site){holder, &symbols.at[s]}));
        }
    }
    return true;
}

static bool declare(entity *kernel, const map *declared) {
    const image_symbol *symbol = kernel->sites.at[0].symbol;
    const signature *known = map_get(declared, kernel->spelled.signature);
    known = known ? known : map_get(declared, symbol->symbol); /* a Metal twin's */
    if (known && known->params.count != symbol->params.count)
        known = NULL;
    signature *made = NEW(signature);
    EACH(i, symbol->params) {
        uint32_t size = symbol->params.at[i].size;
        field param = known ? known->params.at[i] : (field){"", NULL, 0};
        if (!param.type || param.type->kind == TYPE_UNTYPED)
            param.type = type_new(TYPE_UNTYPED, "", size, NULL);
        if (param.type->size != size)
            return FAIL("%s: parameter %zu of kernel '%s' is declared with %zu bytes, but the "
                        "image takes %u; its layout must not depend on debug macros",
                        kernel->module->source, i + 1, kernel->spelled.signature,
                        (size_t)param.type->size, size);
        PUSH(made->params, param);
    }
    kernel->declared = made;
    return true;
}

static bool index_signatures(const module *from, map *out) {
    EACH(i, from->types) {
        const signature *next = from->types.at[i], *first = map_get(out, next->key);
        const char *conflict = first ? signature_conflict(first, next) : NULL;
        if (conflict)
            return FAIL("%s: the targets' compilers disagree on %s, which kernel '%s' takes; give "
                        "it one layout on every target",
                        from->source, conflict, next->key);
        if (!first)
            map_put(out, next->key, next);
    }
    return true;
}

static bool share_a_target(const entity *a, const entity *b) {
    EACH(i, a->sites)
        EACH(j, b->sites)
            if (str_equal(kiln_target_name(&a->sites.at[i].image->target).text,
                          kiln_target_name(&b->sites.at[j].image->target).text))
                return true;
    return false;
}

/* C++ has one definition of a template's instance, unless internal linkage gives each file its own.
 */
static bool is_shared_instance(const entity *kernel) {
    const char *symbol = kernel->sites.at[0].symbol->symbol,
               *base = path_base(str_replace(kernel->spelled.base, ":", "/"));
    return strchr(kernel->spelled.source, '<') && !strstr(symbol, "_GLOBAL__N") &&
           !strstr(symbol, "_INTERNAL") &&
           !strstr(symbol, str_format("L%zu%s", strlen(base), base));
}

static bool same_types(const signature *a, const signature *b) {
    for (size_t i = 0; i < a->params.count && i < b->params.count; i++)
        if (!str_equal(type_key(a->params.at[i].type), type_key(b->params.at[i].type)) &&
            a->params.at[i].type->kind != TYPE_POINTER)
            return false;
    return !signature_conflict(a, b);
}

/* A name in two modules is one kernel if they serve different targets or it is a template's
 * instance. Otherwise each module has its own. */
static bool merge(resolver *state, entity *next) {
    entity *earlier = map_get(&state->latest, next->spelled.signature);
    bool sibling = earlier && state->kernels && entity_is_sibling(earlier, next);
    if (sibling && !same_types(earlier->declared, next->declared))
        return FAIL("%s: the parameters of kernel '%s' differ between variants %s and %s, which "
                    "share one launcher; pass what varies as a void pointer",
                    next->module->source, next->spelled.source,
                    earlier->module->variants.at[0].keys, next->module->variants.at[0].keys);
    bool same = earlier && earlier->module != next->module &&
                (sibling || !share_a_target(earlier, next) ||
                 (state->kernels && is_shared_instance(next) &&
                  same_layout(earlier->sites.at[0].symbol, next->sites.at[0].symbol)));
    if (!same) {
        map_put(&state->latest, next->spelled.signature, next);
        PUSH(*state->out, next);
        return true;
    }
    EACH(i, next->sites)
        TRY(add_site(earlier, next->sites.at[i]));
    if (state->kernels && next->module->types.count && !earlier->module->types.count)
        earlier->declared = next->declared;
    return true;
}

static int by_name(const void *left, const void *right) {
    return strcmp((*(entity *const *)left)->name, (*(entity *const *)right)->name);
}

/* The shortest of: source name, signature, and either with "@module". */
static void name_entities(entities list) {
    map sources = {0}, signatures_seen = {0}, in_module = {0}, names = {0};
    EACH(i, list) {
        map_tally(&sources, list.at[i]->spelled.source);
        map_tally(&signatures_seen, list.at[i]->spelled.signature);
        map_tally(&in_module,
                  str_format("%s@%s", list.at[i]->spelled.source, list.at[i]->module->name));
    }
    EACH(i, list) {
        entity *item = list.at[i];
        const char *qualified = str_format("%s@%s", item->spelled.source, item->module->name);
        if (map_count(&sources, item->spelled.source) == 1)
            item->name = item->spelled.source;
        else if (map_count(&signatures_seen, item->spelled.signature) == 1)
            item->name = item->spelled.signature;
        else if (map_count(&in_module, qualified) == 1)
            item->name = qualified;
        else
            item->name = str_format("%s@%s", item->spelled.signature, item->module->name);
        size_t repeat = map_tally(&names, item->name);
        if (repeat > 1)
            item->name = str_format("%s#%zu", item->name, repeat);
    }
    SORT(list, by_name);
}

static bool resolve(const library *lib, bool kernels, entities *out) {
    resolver state = {.out = out, .kernels = kernels};
    if (kernels)
        library_spell_twins(lib, &state.spellings);
    map declared = {0};
    signatures indexed = {0};
    EACH(m, lib->modules) {
        entities found = {0};
        TRY(gather_module(&state, lib->modules.at[m], &found));
        /* The parts of a split module share one list. */
        if (kernels && lib->modules.at[m]->types.at != indexed.at) {
            indexed = lib->modules.at[m]->types;
            declared = (map){0};
            TRY(index_signatures(lib->modules.at[m], &declared));
        }
        EACH(i, found) {
            TRY(!kernels || declare(found.at[i], &declared));
            TRY(merge(&state, found.at[i]));
        }
    }
    name_entities(*out);
    return true;
}

void library_number_images(library *lib) {
    uint32_t index = 0;
    EACH(m, lib->modules) {
        EACH(i, lib->modules.at[m]->images) {
            lib->modules.at[m]->images.at[i]->index = index++;
            lib->modules.at[m]->images.at[i]->module = (uint32_t)m;
        }
    }
}

bool library_resolve(library *lib) {
    TRY(library_check_images(lib));
    library_number_images(lib);
    TRY(resolve(lib, true, &lib->kernels));
    TRY(resolve(lib, false, &lib->globals));
    EACH(i, lib->kernels)
        entity_list_variants(lib->kernels.at[i], lib);
    TRY(library_check_totals(lib));
    library_fingerprint(lib);
    return true;
}
