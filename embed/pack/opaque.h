/* Writes a pack of a binary's modules as they are: every image byte for byte, and no list of
 * kernels.
 */
#ifndef EMBED_OPAQUE_H
#define EMBED_OPAQUE_H

#include "parts.h"

/* A note is any bytes, which the pack's index keeps for whoever reads it. */
typedef struct {
    /* "sm_90", "gfx90a:xnack-". A text that is no target, such as "lto_90", is kept with
     * KILN_IMAGE_FOREIGN. */
    const char *target;
    uint64_t size;
    span note;
    uint32_t min_driver; /* these two as in kiln_image_record, or 0 */
    uint16_t format;
    const void *source; /* for `read` */
} opaque_image;

typedef struct {
    const char *name;
    span note;
    VEC(opaque_image) images; /* may be empty, and may have several for one target */
} opaque_module;

typedef struct {
    const char *name;
    VEC(opaque_module) modules; /* the pack keeps their order, and that of their images */
    span note;
    /* Fills `out` with image->size bytes. Many threads call it at once, and twice for an image. */
    bool (*read)(const opaque_image *image, void *out);
    compression level;
    target_groups groups; /* of images that go to files beside the pack */
    const char *folder;   /* of those files, relative to the pack's; NULL for the same */
    /* Optional, and as in compress_options. */
    void (*progress)(void *context, uint64_t done, uint64_t total);
    void *progress_context;
} opaque_library;

/* `out_files` gets a pack for each group, and may be NULL if there are none. */
bool opaque_write_pack(const opaque_library *lib, pieces *out, part_files *out_files);

#endif
