/* ELF images: cubins with their attributes, AMD code objects with their notes, and host images. */
#include "fuzz.h"
#include "usage.h"

void fuzz_one(span input) {
    elf_file file;
    const char *spiller;
    if (!elf_parse(input, &file))
        return;
    hsaco_find_spills(&file, &spiller);
    module whole = {.source = "k.cubin", .prebuilt = true};
    PUSH(whole.images, NEW(image));
    if (!image_parse(whole.source, input, whole.images.at[0]))
        return;
    usage_read(whole.images.at[0], &(map){0});
    fuzz_embed(&whole);
}
