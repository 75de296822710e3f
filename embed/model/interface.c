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

static void collect(library *lib, type *of, const char *hint, bool incomplete) {
    while (of && !type_is_named(of))
        of = of->target;
    size_t pass = incomplete ? SIZE_MAX : SIZE_MAX - 1;
    if (!of || of->number == pass)
        return;
    of->number = pass;
    catalog_entry *entry = library_catalog_find(lib, of);
    if (!entry && incomplete == (of->kind == TYPE_INCOMPLETE)) {
        entry = NEW(catalog_entry);
        *entry = (catalog_entry){.type = of, .hint = *of->name ? of->name : hint};
        map_put(&lib->catalog_index, type_key(of), entry);
        const char *by_name = str_format("=%s", of->name);
        if (!map_get(&lib->catalog_index, by_name))
            map_put(&lib->catalog_index, by_name, entry);
        PUSH(lib->catalog, entry);
    } else if (entry && of->exact && !entry->type->exact) {
        entry->type->align = of->align;
        entry->type->exact = true;
    }
    EACH(i, of->fields) {
        const char *name = of->fields.at[i].name;
        collect(lib, of->fields.at[i].type,
                str_format("%s %s", entry ? entry->hint : "",
                           *name ? name : str_format("member%zu", i)),
                incomplete);
    }
}

void library_fingerprint(library *lib) {
    buffer text = {0};
    buf_format(&text, "abi %zu %s\n", strlen(lib->abi), lib->abi);
    EACH(i, lib->config)
        buf_format(&text, "config %s\n", lib->config.at[i]);
    for (int incomplete = 0; incomplete < 2; incomplete++) {
        EACH(k, lib->kernels) {
            const signature *declared = lib->kernels.at[k]->declared;
            EACH(i, declared->params)
                collect(lib, declared->params.at[i].type, declared->params.at[i].name, incomplete);
        }
    }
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
    lib->interface = kiln_hash_bytes(text.data, text.size);
}
