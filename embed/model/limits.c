/* What a library may hold. Within these limits, every later step takes linear time and memory. */
#include "library.h"

/* Symbols of one image that differ in an anonymous namespace alone, or not at all. */
enum { MOST_NAMESAKES = 64 };

static bool check_symbols(const image *holder, image_symbols symbols, const char *kind) {
    if (symbols.count > KILN_MAX_SYMBOLS)
        return FAIL("%s: it has %zu %s, and a library holds up to 1,048,576; split it",
                    holder->origin, symbols.count, kind);
    EACH(i, symbols) {
        const image_symbol *next = &symbols.at[i];
        if (strnlen(next->symbol, NAME_MOST_BYTES + 1) > NAME_MOST_BYTES)
            return FAIL(
                "%s: the symbol '%.60s...' is longer than 65,535 bytes; shorten it, or give "
                "it an extern \"C\" wrapper",
                holder->origin, next->symbol);
        if (next->params.count > KILN_MAX_PARAMS)
            return FAIL("%s: kernel '%.200s' has %zu parameters, and no driver takes more than "
                        "32,764; pass them in memory",
                        holder->origin, next->symbol, next->params.count);
    }
    return true;
}

bool library_check_images(const library *lib) {
    EACH(m, lib->modules) {
        const module *next = lib->modules.at[m];
        if (next->images.count > KILN_MAX_MODULE_IMAGES)
            return FAIL("%s: it has %zu targets, and a module holds up to 256; leave some out",
                        next->source, next->images.count);
        EACH(i, next->images)
            TRY(check_symbols(next->images.at[i], next->images.at[i]->kernels, "kernels") &&
                check_symbols(next->images.at[i], next->images.at[i]->globals, "variables"));
    }
    return true;
}

bool library_check_namesakes(const image *holder, const char *name, size_t count) {
    return count < MOST_NAMESAKES ||
           FAIL("%s: more than %d of its symbols are named '%.200s'; give them names of their own",
                holder->origin, MOST_NAMESAKES, name);
}

bool library_check_totals(const library *lib) {
    size_t kernels = lib->kernels.count;
    EACH(i, lib->kernels)
        kernels += lib->kernels.at[i]->variants.count;
    return (kernels <= KILN_MAX_SYMBOLS && lib->globals.count <= KILN_MAX_SYMBOLS) ||
           FAIL("it has %zu kernels, variants included, and %zu variables, and a library holds up "
                "to 1,048,576 of each; split it",
                kernels, lib->globals.count);
}
