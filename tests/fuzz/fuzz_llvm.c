/* LLVM IR: the parser, the rewriter, and the types that it declares. */
#include "declared.h"
#include "fuzz.h"

void fuzz_one(span input) {
    ir_module parsed;
    signatures types = {0};
    if (!ir_parse("k.ll", input, &parsed) || parsed.language != LANGUAGE_LLVM)
        return;
    fuzz_rewrite(&parsed);
    signatures_of_ir(&parsed, NULL, NULL, &types);
    signatures_write(types);
}
