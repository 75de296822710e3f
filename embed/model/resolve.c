/* From each image's symbols to the library's kernels and globals. One kernel may have a different
 * symbol in each image, so kernels are matched by their demangled, portable signature. */
#include "declarations.h"
#include "type_conflict.h"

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
            TRY(add_site(found, (site){.image = holder, .symbol = &symbols.at[s]}));
        }
    }
    return true;
}

static bool check_agreement(const module *from, const signature *first, const signature *next) {
    const char *conflict = first && next && first != next ? signature_conflict(first, next) : NULL;
    if (conflict)
        return FAIL("%s: the targets' compilers disagree on %s, which kernel '%s' takes; give it "
                    "one type and layout on every target",
                    from->source, conflict, next->key);
    return true;
}

/* Twins are declared under their own spellings. */
static bool find_declaration(const entity *kernel, const map *declared, const signature **out) {
    *out = map_get(declared, kernel->spelled.signature);
    const char *previous = *out ? kernel->sites.at[0].symbol->symbol : "";
    EACH(i, kernel->sites) {
        const char *symbol = kernel->sites.at[i].symbol->symbol;
        if (str_equal(symbol, previous))
            continue;
        previous = symbol;
        const signature *own = map_get(declared, name_of_symbol(symbol).signature);
        TRY(check_agreement(kernel->module, *out, own));
        *out = *out ? *out : own;
    }
    return true;
}

static bool declare(entity *kernel, const map *declared) {
    const image_symbol *symbol = kernel->sites.at[0].symbol;
    const signature *known;
    TRY(find_declaration(kernel, declared, &known));
    if (known && known->params.count != symbol->params.count)
        known = NULL;
    signature *made = NEW(signature);
    made->from_source = known && known->from_source;
    made->internal = known && known->internal;
    EACH(i, symbol->params) {
        uint32_t size = symbol->params.at[i].size;
        field param = known ? known->params.at[i] : (field){.name = ""};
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
        TRY(check_agreement(from, first, next));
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

/* A finished image has no signatures, but a mangled name mostly shows internal linkage too. */
static bool is_internal(const entity *kernel) {
    const char *symbol = kernel->sites.at[0].symbol->symbol,
               *base = path_base(str_replace(kernel->spelled.base, ":", "/"));
    const char *marks[] = {"_GLOBAL__N", "_INTERNAL", "L_ZL",
                           str_format("L%zu%s", strlen(base), base)};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(symbol, marks[i]))
            return true;
    return kernel->declared->internal;
}

/* C++ has one definition of a template's instance, unless internal linkage gives each file its own.
 * Two files may also each have their own struct of one name, though C++ forbids it. */
static bool is_one_instance(const entity *earlier, const entity *next) {
    if (!strchr(next->spelled.source, '<') || is_internal(earlier) || is_internal(next))
        return false;
    return same_layout(earlier->sites.at[0].symbol, next->sites.at[0].symbol) &&
           !signature_conflict(earlier->declared, next->declared);
}

/* Triton compiles variants from signatures, where only the pointers may differ. */
static const char *variant_conflict(const signature *a, const signature *b) {
    for (size_t i = 0; !a->from_source && i < a->params.count && i < b->params.count; i++) {
        type *ours = a->params.at[i].type, *theirs = b->params.at[i].type;
        if (ours->kind != TYPE_POINTER && !str_equal(type_key(ours), type_key(theirs)))
            return str_format("the type of parameter %zu", i + 1);
    }
    return signature_conflict(a, b);
}

/* A name in two modules is one kernel if they are variants of one source, if they serve different
 * targets, or if it is a template's instance. Otherwise each module has its own. */
static bool decide_if_same(const resolver *state, const entity *earlier, const entity *next,
                           bool *out) {
    *out = earlier && earlier->module != next->module;
    if (!*out)
        return true;
    if (!state->kernels) {
        *out = !share_a_target(earlier, next);
        return true;
    }
    if (entity_is_sibling(earlier, next)) {
        const char *conflict = variant_conflict(earlier->declared, next->declared);
        if (conflict)
            return FAIL("%s: the parameters of kernel '%s' differ between variants %s and %s, in "
                        "%s; variants share one launcher, so pass what varies as a void pointer",
                        next->module->source, next->spelled.source,
                        earlier->module->variants.at[0].keys, next->module->variants.at[0].keys,
                        conflict);
        return true;
    }
    if (share_a_target(earlier, next)) {
        *out = is_one_instance(earlier, next);
        return true;
    }
    /* add_site has the words for parameters of different sizes. */
    const char *conflict = same_layout(earlier->sites.at[0].symbol, next->sites.at[0].symbol)
                               ? signature_conflict(earlier->declared, next->declared)
                               : NULL;
    if (conflict)
        return FAIL("%s and %s define kernel '%s' for different targets, and disagree on %s; give "
                    "it the same types in both, or two names",
                    earlier->module->source, next->module->source, next->spelled.signature,
                    conflict);
    return true;
}

static bool have_other_pointees(const signature *a, const signature *b) {
    for (size_t i = 0; i < a->params.count && i < b->params.count; i++) {
        type *ours = a->params.at[i].type, *theirs = b->params.at[i].type;
        if (ours->kind == TYPE_POINTER && theirs->kind == TYPE_POINTER &&
            !str_equal(type_innermost(ours)->name, type_innermost(theirs)->name))
            return true;
    }
    return false;
}

static bool merge(resolver *state, entity *next) {
    entity *earlier = map_get(&state->latest, next->spelled.signature);
    bool same;
    TRY(decide_if_same(state, earlier, next, &same));
    if (!same) {
        map_put(&state->latest, next->spelled.signature, next);
        PUSH(*state->out, next);
        return true;
    }
    EACH(i, next->sites)
        TRY(add_site(earlier, next->sites.at[i]));
    if (state->kernels && next->module->types.count && !earlier->module->types.count)
        earlier->declared = next->declared;
    if (state->kernels && !earlier->declared->from_source &&
        have_other_pointees(earlier->declared, next->declared)) {
        signature *loosened = NEW(signature);
        *loosened = *earlier->declared;
        loosened->pointees_vary = true;
        earlier->declared = loosened;
    }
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
    lib->declarations = library_describe_declarations(lib);
    return true;
}
