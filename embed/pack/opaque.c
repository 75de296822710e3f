#include "opaque.h"

#include "compress.h"
#include "workers.h"

typedef struct {
    const opaque_library *owner;
    const opaque_image *given;
} image_source;

static bool read_image(const image *of, void *out) {
    const image_source *source = of->source;
    return source->owner->read(source->given, out);
}

static bool hash_image(void *context, size_t index) {
    image *next = ((image **)context)[index];
    void *bytes = mem_resize(NULL, (size_t)next->record.size + KILN_BLOCK_SLACK);
    bool ok = read_image(next, bytes);
    if (ok)
        next->record.fingerprint = next->record.content_hash =
            kiln_hash_bytes(bytes, next->record.size);
    mem_free(bytes);
    return ok;
}

static bool add_image(const opaque_library *owner, const opaque_image *given, module *to) {
    const char *origin = str_format("module '%s' (%s)", to->name, given->target);
    if (given->size > KILN_MAX_IMAGE_BYTES)
        return FAIL(
            "%s: it has %llu bytes, and a pack holds images of up to 2 GiB; split its source",
            origin, (unsigned long long)given->size);
    image_source *source = NEW(image_source);
    *source = (image_source){.owner = owner, .given = given};
    image *added = NEW(image);
    *added = (image){.origin = origin,
                     .read = read_image,
                     .source = source,
                     .note = given->note,
                     .record = {.size = (uint32_t)given->size,
                                .min_driver = given->min_driver,
                                .format = given->format}};
    if (!kiln_target_parse(given->target, &added->target)) {
        added->target = (kiln_target){0};
        added->foreign_target = given->target;
    }
    PUSH(to->images, added);
    return true;
}

static bool add_module(const opaque_library *owner, const opaque_module *given, library *to) {
    if (given->images.count > KILN_MAX_MODULE_IMAGES)
        return FAIL("module '%s': it has %zu images, and a module holds up to 256; leave some out",
                    given->name, given->images.count);
    module *added = NEW(module);
    *added = (module){.source = given->name, .name = given->name, .note = given->note};
    EACH(i, given->images)
        TRY(add_image(owner, &given->images.at[i], added));
    PUSH(to->modules, added);
    return true;
}

bool opaque_write_pack(const opaque_library *given, pieces *out, part_files *out_files) {
    library lib = {.name = given->name, .abi = "", .opaque = true, .note = given->note};
    VEC(image *) images = {0};
    EACH(m, given->modules) {
        TRY(add_module(given, &given->modules.at[m], &lib));
        EACH(i, lib.modules.at[m]->images)
            PUSH(images, lib.modules.at[m]->images.at[i]);
    }
    TRY(parallel_each(images.count, hash_image, images.at));
    TRY(library_compress(&lib, &(compress_options){.level = given->level,
                                                   .groups = given->groups,
                                                   .progress = given->progress,
                                                   .progress_context = given->progress_context}));
    if (given->groups.count) {
        TRY(library_write_parts(&lib, given->groups, out_files));
        library_move_beside(&lib, given->groups, given->folder ? given->folder : "");
    }
    return library_write_pack(&lib, out);
}
