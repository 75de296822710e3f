/* PTX: the parser, the rewriter, the splitter, and PTX as an image. */
#include "declared.h"
#include "fuzz.h"
#include "image.h"

void fuzz_one(span input) {
    ir_module parsed;
    span stable;
    if (!ir_parse("k.cu", input, &parsed) || parsed.language != LANGUAGE_PTX)
        return;
    fuzz_rewrite(&parsed);
    HOLDS(ptx_split(&parsed, 1).count > 0);
    HOLDS(ptx_stabilize("k.cu", input, true, &stable));
    module whole = {.source = "k.ptx"};
    PUSH(whole.images, NEW(image));
    signatures_of_ir(&parsed, NULL, NULL, &whole.types);
    if (image_parse(whole.source, input, whole.images.at[0]))
        fuzz_embed(&whole);
}
