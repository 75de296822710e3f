/* Images that are in files beside their library. The core reaches beside.c through this table
 * alone, so only the programs that have such a library link it. */
#ifndef KILN_BESIDE_H
#define KILN_BESIDE_H

#include "select.h"

#include <stdatomic.h>

/* Where an image's bytes are stored. */
typedef struct {
    kiln_view *view;
    uint32_t image;
    const char *path; /* of the side file, or NULL for the pack itself */
} kiln_location;

typedef struct {
    /* `path` is the file that holds the pack, or NULL for a linked one. Call it before the view is
     * shared between threads; kiln_view_close closes the files. */
    kiln_status (*open)(kiln_view *view, const char *path);
    /* The path of the image's file if that is not there, else NULL. The first answer stands until
     * the pack is closed, so that a module's kernels all come from one image. */
    const char *(*missing)(kiln_view *view, uint32_t image);
    kiln_status (*locate)(kiln_view *view, uint32_t image, kiln_location *out);
    /* Whether a missing file would have served the symbol. If so, the error message names it. */
    bool (*explain)(kiln_view *view, const kiln_symbol_record *symbol,
                    const kiln_platform *platform);
    /* The pack that stores the image, if that is there and sound, else NULL. */
    kiln_view *(*file)(kiln_view *view, uint32_t image);
} kiln_beside_table;

/* NULL until kiln_enable_beside is called. */
extern _Atomic(const kiln_beside_table *) kiln_beside;

/* NULL for an image that is in the pack itself, or whose file is there. */
static inline const char *kiln_beside_missing(kiln_view *view, uint32_t index) {
    const kiln_beside_table *table = kiln_beside;
    return table ? table->missing(view, index) : NULL;
}

static inline kiln_status kiln_view_locate(kiln_view *view, uint32_t index, kiln_location *out) {
    const kiln_beside_table *table = kiln_beside;
    *out = (kiln_location){.view = view, .image = index};
    if (!(kiln_view_image(view, index)->flags & KILN_IMAGE_BESIDE))
        return KILN_OK;
    if (!table)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "call kiln_enable_beside first");
    return table->locate(view, index, out);
}

/* Puts the file, library, module and target in front of the error message. */
static inline kiln_status kiln_location_blame(const kiln_location *place, kiln_status status) {
    if (kiln_view_blame(place->view, place->image, status) != KILN_OK && place->path)
        kiln_error_prepend("%s", place->path);
    return status;
}

#endif
