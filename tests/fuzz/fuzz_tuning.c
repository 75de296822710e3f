/* Tuning files: read, written again, and applied to a library with two variants of `fill`. */
#include "fuzz.h"
#include "image.h"
#include "tuning.h"

static void add_variant(library *lib, const char *keys) {
    module *next = NEW(module);
    image *only = NEW(image);
    HOLDS(image_parse("k.cu", str_span(".version 8.0 .target sm_80 .entry fill() {}"), only));
    only->record.fingerprint = (kiln_hash){{(uint8_t)lib->modules.count}};
    *next = (module){.source = "k.cu", .name = keys};
    PUSH(next->images, only);
    PUSH(next->variants, (module_variant){.keys = keys, .order = lib->modules.count});
    PUSH(lib->modules, next);
}

void fuzz_one(span input) {
    tuning first, second;
    if (!tuning_parse("k.tuning", input, &first))
        return;
    span written = tuning_write(&first);
    HOLDS(tuning_parse("written", written, &second) &&
          second.sections.count == first.sections.count);

    library lib = {.name = "fuzz", .abi = ""};
    strings stale = {0};
    add_variant(&lib, "N=1");
    add_variant(&lib, "N=2");
    HOLDS(library_resolve(&lib));
    if (!library_apply_tuning(&lib, fuzz_file("k.tuning", input), &stale))
        return;
    library_prune(&lib);
    fuzz_pack(&lib);
}
