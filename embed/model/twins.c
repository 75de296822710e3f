/* One kernel may be spelled differently in different vendors' images. Such twins are given one
 * spelling, so that they get one launcher. */
#include "library.h"

/* Metal's kernels have plain names, and the other vendors' mostly have mangled ones. */
static bool has_plain_names(const image *holder) {
    return holder->target.vendor == KILN_VENDOR_METAL;
}

typedef VEC(const image *) image_list;

/* The first spelling with some key. It is `contested` if the key stands for several kernels. */
typedef struct {
    const symbol_name *name;
    const image *latest; /* the last image that had the key */
    bool contested;
} claim;

static const symbol_name *spell(map *spellings, const char *symbol) {
    symbol_name *name = map_get(spellings, symbol);
    if (!name) {
        name = NEW(symbol_name);
        *name = name_of_symbol(symbol);
        map_put(spellings, symbol, name);
    }
    return name;
}

static claim *claim_for(map *claims, const char *key, const symbol_name *name) {
    claim *found = map_get(claims, key);
    if (!found) {
        found = NEW(claim);
        found->name = name;
        map_put(claims, key, found);
    }
    return found;
}

static void spell_mangled(image_list images, map *spellings) {
    map claims = {0}, by_symbol = {0};
    EACH(i, images) {
        EACH(k, images.at[i]->kernels) {
            const char *symbol = images.at[i]->kernels.at[k].symbol;
            const symbol_name *name = spell(spellings, symbol);
            claim *found = map_get(&by_symbol, symbol);
            if (!found) {
                found = claim_for(&claims, name_across_vendors(name->signature), name);
                map_put(&by_symbol, symbol, found);
            }
            found->contested = found->contested || found->latest == images.at[i];
            found->latest = images.at[i];
        }
    }
    EACH(i, images) {
        EACH(k, images.at[i]->kernels) {
            const char *symbol = images.at[i]->kernels.at[k].symbol;
            const claim *found = map_get(&by_symbol, symbol);
            if (!found->contested)
                map_put(spellings, symbol, found->name);
        }
    }
}

/* A plain name is the twin of the one mangled kernel that is called the same. */
static void spell_plain(image_list plain, image_list mangled, map *spellings) {
    map claims = {0};
    for (size_t i = 0; plain.count && i < mangled.count; i++) {
        EACH(k, mangled.at[i]->kernels) {
            const symbol_name *name = spell(spellings, mangled.at[i]->kernels.at[k].symbol);
            claim *found = claim_for(&claims, name->source, name);
            if (!str_equal(found->name->signature, name->signature))
                found->contested = true;
        }
    }
    EACH(i, plain) {
        EACH(k, plain.at[i]->kernels) {
            const claim *found = map_get(&claims, plain.at[i]->kernels.at[k].symbol);
            if (found && !found->contested)
                map_put(spellings, plain.at[i]->kernels.at[k].symbol, found->name);
        }
    }
}

void library_spell_twins(const library *lib, map *spellings) {
    image_list plain = {0}, mangled = {0};
    EACH(m, lib->modules) {
        EACH(i, lib->modules.at[m]->images) {
            const image *holder = lib->modules.at[m]->images.at[i];
            image_list *list = has_plain_names(holder) ? &plain : &mangled;
            PUSH(*list, holder);
        }
    }
    spell_mangled(mangled, spellings);
    spell_plain(plain, mangled, spellings);
}
