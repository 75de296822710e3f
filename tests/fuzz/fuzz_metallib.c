/* Apple's metallib: its list of functions, and the types in their bitcode's metadata. */
#include "fuzz.h"
#include "image.h"
#include "metallib.h"

void fuzz_one(span input) {
    module whole = {.source = "k.metallib", .prebuilt = true};
    library lib = {0};
    signatures declared = {0};
    PUSH(whole.images, NEW(image));
    PUSH(lib.modules, &whole);
    if (!metallib_starts(input) || !image_parse(whole.source, input, whole.images.at[0]) ||
        !metallib_declare(&lib, &declared))
        return;
    /* They reach the header through a file, as in a build. */
    if (signatures_read(fuzz_file("k.types", signatures_write(declared)), &whole.types))
        fuzz_embed(&whole);
}
