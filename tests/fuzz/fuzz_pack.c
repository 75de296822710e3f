/* Packs, alone or in an object, archive or program. Their checksums are made right first, since
 * otherwise no change would get past them. No image is loaded: a pack is code. */
#include "fuzz.h"

#include "bindings.h"
#include "driver.h"

static void reseal_images(char *bytes, size_t size, const kiln_pack_header *header) {
    uint64_t at = header->tables[KILN_TABLE_IMAGES].offset;
    kiln_image_record image;
    for (uint32_t left = header->tables[KILN_TABLE_IMAGES].count; left && at + sizeof image <= size;
         left--, at += sizeof image) {
        memcpy(&image, bytes + at, sizeof image);
        if (image.offset > size || image.stored_size > size - image.offset)
            continue;
        image.stored_hash = kiln_hash_bytes(bytes + image.offset, image.stored_size);
        if (image.codec == KILN_CODEC_NONE)
            image.content_hash = image.stored_hash;
        memcpy(bytes + at, &image, sizeof image);
    }
}

/* A pack may name files beside it, and a fuzzer must not choose any outside its own folder. */
static void confine_paths(char *bytes, size_t size, kiln_extent text) {
    for (uint64_t at = text.offset; at < size && at < (uint64_t)text.offset + text.count; at++)
        if (bytes[at] == '/')
            bytes[at] = '_';
}

static void reseal(span input) {
    kiln_pack_header header;
    char *bytes = memmem(input.data, input.size, KILN_PACK_MAGIC, sizeof header.magic);
    size_t size = bytes ? input.size - (size_t)(bytes - input.data) : 0;
    if (size < sizeof header)
        return;
    memcpy(&header, bytes, sizeof header);
    confine_paths(bytes, size, header.tables[KILN_TABLE_STRINGS]);
    reseal_images(bytes, size, &header);
    if (header.index_end >= sizeof header && header.index_end <= size)
        header.index_hash =
            kiln_hash_bytes(bytes + sizeof header, header.index_end - sizeof header);
    header.header_hash = kiln_hash_bytes(&header, offsetof(kiln_pack_header, header_hash));
    memcpy(bytes, &header, sizeof header);
}

static void use_variants(kiln_kernel *kernel) {
    static kiln_device device = {.platform = {{.number = 90}, 0},
                                 .info = {.name = "GPU", .architecture = "sm_90"}};
    kiln_kernel *variant, *again;
    int64_t value;
    kiln_variant_tuned(&device, kernel, (uint64_t[]){300, 0}, 1, &variant);
    for (size_t i = 0; kiln_variant_at(kernel, i, &variant) == KILN_OK; i++) {
        kiln_variant_find(kernel, kiln_variant_keys(variant), &again);
        kiln_variant_value(variant, "N", &value);
    }
}

static void use_the_loader(const char *path) {
    kiln_pack *pack;
    kiln_kernel *kernel;
    if (kiln_pack_open(path, &pack) != KILN_OK)
        return;
    if (kiln_kernel_find(pack, "fill", &kernel) == KILN_OK)
        use_variants(kernel);
    kiln_pack_close(pack);
}

/* As `kiln embed` does with a module's pack. */
static void join(span input) {
    kiln_view *view = (const void *)input.data;
    library lib = {.name = "fuzz", .abi = ""};
    pieces pack;
    if (kiln_view_check_header(view, input.size) != KILN_OK ||
        kiln_view_check_index(view) != KILN_OK)
        return;
    library_add_pack(&lib, view, "k.cu");
    if (library_resolve(&lib) && library_write_pack(&lib, &pack))
        library_write_header(&lib);
}

void fuzz_one(span input) {
    reseal(input);
    const char *path = fuzz_file("k.kiln", input);
    use_the_loader(path);
    join(input);
    if (KILN("inspect", "--json", path) != 0)
        return;
    KILN("inspect", path);
    KILN("inspect", "--html", path);
    KILN("diff", path, path);
    KILN("select", path, "sm_86", "--driver", "12.4");
    KILN("select", path, "gfx90a:xnack-");
    KILN("inspect", "--html", path);
    KILN("diff", path, path);
    if (KILN("verify", path) != 0)
        return;
    KILN("export", path, "-o", "out.fatbin");
    KILN("split", path, "--library", "none", "--compress", "none", "-o", ".",
         "old=sm_8*,compute_8*", "rest=*");
    KILN("merge", "--compress", "none", "-o", "out.kiln", path, path);
}
