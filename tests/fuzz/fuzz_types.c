/* Declared types: DWARF in PTX or in an object, or the build's file of types, and on to the header.
 */
#include "declared.h"
#include "fuzz.h"
#include "image.h"

static bool read_dwarf(span input, signatures *out) {
    type_reader reader = {0};
    elf_file file;
    ir_module ptx;
    TRY(span_starts(input, ELFMAG)
            ? elf_parse(input, &file) && dwarf_from_elf(&file, &reader.debug)
            : ir_parse("k.ptx", input, &ptx) && dwarf_from_ptx(&ptx, &reader.debug));
    /* The reader opens the headers that the input names, and a fuzzer must not choose files. */
    reader.debug.files.count = 0;
    type_reader_index(&reader);
    EACH(i, reader.debug.entries) {
        const die *entry = reader.debug.entries.at[i];
        if (entry->tag == TAG_FUNCTION)
            PUSH(*out, signature_of_function(&reader, entry, str_format("k%zu", i)));
    }
    return true;
}

/* An image that has just these kernels. */
static image *image_for(signatures types) {
    image *made = NEW(image);
    HOLDS(image_parse("k.ptx", str_span(".version 8.0 .target sm_80"), made));
    EACH(i, types) {
        image_symbol kernel = {.symbol = types.at[i]->key};
        EACH(p, types.at[i]->params)
            image_add_param(&kernel, (uint32_t)types.at[i]->params.at[p].type->size, 1);
        PUSH(made->kernels, kernel);
    }
    return made;
}

void fuzz_one(span input) {
    signatures found = {0};
    module whole = {.source = "k.cu"};
    if (!span_starts(input, "kernel\t")) {
        if (!read_dwarf(input, &found))
            return;
        input = signatures_write(found);
    }
    if (!signatures_read(fuzz_file("k.types", input), &whole.types))
        return;
    PUSH(whole.images, image_for(whole.types));
    fuzz_embed(&whole);
}
