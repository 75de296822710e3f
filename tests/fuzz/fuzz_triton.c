/* A Triton kernel's three files, as one input: its JSON, a NUL, its IR, a NUL, and its binary. */
#include "cursor.h"
#include "fuzz.h"
#include "triton.h"

static span take_text(cursor *in) {
    return str_span(cursor_string(in));
}

void fuzz_one(span input) {
    cursor in = cursor_at(input, 0);
    triton_kernel files = {.origin = "k.json"};
    module whole;
    const char *hash;
    files.json = take_text(&in);
    files.ir = take_text(&in);
    files.binary = cursor_bytes(&in, input.size - in.at);
    if (triton_read(&files, &whole, &hash))
        fuzz_embed(&whole);
}
