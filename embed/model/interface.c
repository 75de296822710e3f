/* The interface fingerprint, and the catalog of the named types that it covers. The text that is
 * hashed here must not change between releases: stored packs are checked against new headers. */
#include "library.h"

#include <inttypes.h>

catalog_entry *library_catalog_find(const library *lib, type *of) {
    /* A type that one source only declares is the type that another defines. */
    catalog_entry *complete = of->kind == TYPE_INCOMPLETE
                                  ? map_get(&lib->catalog_index, str_format("=%s", of->name))
                                  : NULL;
    return complete ? complete : map_get(&lib->catalog_index, type_key(of));
}

/* A pointer's key has only its pointee's name, and two sources may give one name to two types. The
 * catalog's order tells those apart where they are first used, and `later_uses` elsewhere. */
typedef struct {
    const char *place;
    const catalog_entry *pointee;
} pointer_use;

typedef struct {
    library *lib;
    bool incomplete; /* types that are only declared go last, in a second pass */
    const char *kernel;
    map namesakes; /* a tally of the defined types' names */
    VEC(pointer_use) later_uses;
} collector;

static catalog_entry *add_entry(collector *state, type *of, const char *hint) {
    library *lib = state->lib;
    catalog_entry *entry = NEW(catalog_entry);
    *entry = (catalog_entry){.type = of, .hint = *of->name ? of->name : hint};
    map_put(&lib->catalog_index, type_key(of), entry);
    const char *by_name = str_format("=%s", of->name);
    if (!map_get(&lib->catalog_index, by_name))
        map_put(&lib->catalog_index, by_name, entry);
    map_tally(&state->namesakes, of->name);
    PUSH(lib->catalog, entry);
    return entry;
}

static void collect(collector *state, type *of, const char *hint) {
    bool behind_pointer = false;
    for (; of && !type_is_named(of); of = of->target)
        behind_pointer = behind_pointer || of->kind == TYPE_POINTER;
    if (!of)
        return;
    catalog_entry *entry = library_catalog_find(state->lib, of);
    if (entry && behind_pointer && *of->name && of->kind != TYPE_INCOMPLETE && !state->incomplete)
        PUSH(state->later_uses,
             (pointer_use){.place = str_format("%s %s", state->kernel, hint), .pointee = entry});
    size_t pass = state->incomplete ? SIZE_MAX : SIZE_MAX - 1;
    if (of->number == pass)
        return;
    of->number = pass;
    if (!entry && state->incomplete == (of->kind == TYPE_INCOMPLETE)) {
        entry = add_entry(state, of, hint);
    } else if (entry && of->exact && !entry->type->exact) {
        entry->type->align = of->align;
        entry->type->exact = true;
    }
    EACH(i, of->fields) {
        const char *name = of->fields.at[i].name;
        collect(state, of->fields.at[i].type,
                str_format("%s %s", entry ? entry->hint : "",
                           *name ? name : str_format("member%zu", i)));
    }
}

static void collect_parameters(collector *state) {
    EACH(k, state->lib->kernels) {
        const signature *declared = state->lib->kernels.at[k]->declared;
        state->kernel = state->lib->kernels.at[k]->name;
        EACH(i, declared->params)
            collect(state, declared->params.at[i].type, declared->params.at[i].name);
    }
}

void library_fingerprint(library *lib) {
    buffer text = {0};
    buf_format(&text, "abi %zu %s\n", strlen(lib->abi), lib->abi);
    EACH(i, lib->config)
        buf_format(&text, "config %s\n", lib->config.at[i]);
    collector state = {.lib = lib};
    collect_parameters(&state);
    state.incomplete = true;
    collect_parameters(&state);
    EACH(k, lib->kernels) {
        const signature *declared = lib->kernels.at[k]->declared;
        buf_format(&text, "kernel %s\n", lib->kernels.at[k]->name);
        EACH(i, declared->params)
            buf_format(&text, "param %s %s\n", declared->params.at[i].name,
                       type_key(declared->params.at[i].type));
    }
    EACH(i, lib->catalog)
        buf_format(&text, "type %s %" PRIu64 "\n", type_key(lib->catalog.at[i]->type),
                   lib->catalog.at[i]->type->align);
    EACH(i, state.later_uses) {
        type *pointee = state.later_uses.at[i].pointee->type;
        if (map_count(&state.namesakes, pointee->name) > 1)
            buf_format(&text, "pointee %s %s\n", state.later_uses.at[i].place, type_key(pointee));
    }
    lib->interface = kiln_hash_bytes(text.data, text.size);
}
