/* Packs, alone or in an object, archive or program. Their checksums are made right first, since
 * otherwise no change would get past them. No image is loaded: a pack is code. */
#include "fuzz.h"

#include "bindings.h"
#include "driver.h"
#include "pack_file.h"

/* Where formats 1 and 2 have what is needed here. */
typedef struct {
    uint32_t offset, count;
} old_extent;

typedef struct {
    uint64_t offset;
    uint32_t stored_size, size;
    kiln_hash fingerprint, stored_hash, content_hash;
    uint8_t between[18], codec, after[5];
} old_image;

static old_extent extent_of(const kiln_pack_header *header, size_t table) {
    return (old_extent){.offset = header->counts[2 * table],
                        .count = header->counts[2 * table + 1]};
}

static void reseal_images(char *bytes, size_t size, old_extent images) {
    old_image record;
    for (uint64_t at = images.offset, left = images.count; left && at + sizeof record <= size;
         left--, at += sizeof record) {
        memcpy(&record, bytes + at, sizeof record);
        if (record.offset > size || record.stored_size > size - record.offset)
            continue;
        record.stored_hash = kiln_hash_bytes(bytes + record.offset, record.stored_size);
        if (record.codec == KILN_CODEC_NONE)
            record.content_hash = record.stored_hash;
        memcpy(bytes + at, &record, sizeof record);
    }
}

static void reseal(span input) {
    kiln_pack_header header;
    char *bytes = memmem(input.data, input.size, KILN_PACK_MAGIC, sizeof header.magic);
    size_t size = bytes ? input.size - (size_t)(bytes - input.data) : 0;
    if (size < sizeof header)
        return;
    memcpy(&header, bytes, sizeof header);
    /* A pack may name files beside it, and a fuzzer must not choose any outside its own folder. */
    header.flags &= ~(uint32_t)KILN_PACK_HAS_BESIDE;
    if (header.version < 3)
        reseal_images(bytes, size, extent_of(&header, KILN_TABLE_IMAGES));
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
    kiln_view *view;
    library lib = {.name = "fuzz", .abi = ""};
    if (pack_open_view(input.data, input.size, &view) != KILN_OK)
        return;
    library_add_pack(&lib, view, "k.cu");
    if (!(view->flags & KILN_PACK_OPAQUE) && library_resolve(&lib))
        fuzz_pack(&lib);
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
