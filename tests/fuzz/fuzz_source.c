/* The three readers of C++ text: lowering for `host`, nvcc's lowered C, and a type's own header. */
#include "declared.h"
#include "fuzz.h"
#include "lower.h"

void fuzz_one(span input) {
    span lowered;
    kiln_hash hash;
    lower_cuda("k.cu", input, "__constinit", &lowered);
    lower_hash_tokens("k.cu", input, &hash);

    ir_module ptx;
    signatures types = {0};
    HOLDS(ir_parse("k.ptx", str_span(".entry k(.param .u32 n, .param .u64 x) {}"), &ptx));
    signatures_of_lowered_c(input, &ptx, &types);

    type_reader reader = {0};
    PUSH(reader.debug.files, fuzz_file("k.h", input));
    type_find_home(&reader, &(die){.line = 2}, type_new(TYPE_STRUCT, "Span", 8, NULL));
}
