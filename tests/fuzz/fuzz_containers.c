/* Fatbins, offload bundles and their codecs, alone or in a host object or an archive. */
#include "fuzz.h"
#include "import.h"

void fuzz_one(span input) {
    imported modules = {0};
    if (import_bytes("k.fatbin", input, NULL, &modules))
        EACH(i, modules)
            fuzz_embed(modules.at[i]);
}
