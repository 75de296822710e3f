/* Metal's kernels have plain names, and CUDA's mostly have mangled ones. Where only one kernel of
 * the other vendors is called what a Metal kernel is, the two are one kernel, with one launcher. */
#include "library.h"

static strings kernel_symbols(const library *lib, bool metal) {
    strings symbols = {0};
    EACH(m, lib->modules) {
        EACH(i, lib->modules.at[m]->images) {
            const image *holder = lib->modules.at[m]->images.at[i];
            if ((holder->target.vendor == KILN_VENDOR_METAL) == metal)
                EACH(k, holder->kernels)
                    PUSH(symbols, holder->kernels.at[k].symbol);
        }
    }
    return symbols;
}

void library_spell_twins(const library *lib, map *spellings) {
    strings plain = kernel_symbols(lib, true);
    strings others = plain.count ? kernel_symbols(lib, false) : (strings){0};
    map by_source = {0}, overloaded = {0};
    EACH(i, others) {
        symbol_name *name = NEW(symbol_name);
        *name = name_of_symbol(others.at[i]);
        const symbol_name *earlier = map_get(&by_source, name->source);
        if (earlier && !str_equal(earlier->signature, name->signature))
            map_tally(&overloaded, name->source);
        map_put(&by_source, name->source, name);
    }
    EACH(i, plain)
        if (map_get(&by_source, plain.at[i]) && !map_count(&overloaded, plain.at[i]))
            map_put(spellings, plain.at[i], map_get(&by_source, plain.at[i]));
}
