/* Images that are in files beside their library. The core reaches beside.c through this table
 * alone, so only the programs that have such a library link it. */
#ifndef KILN_BESIDE_H
#define KILN_BESIDE_H

#include "select.h"

#include <stdatomic.h>

typedef struct {
    /* Both are counted. `path` is the file that holds the pack, or NULL for a linked one. */
    kiln_status (*open)(kiln_view *view, const char *path);
    void (*close)(kiln_view *view);
    /* The path of the image's file if that is not there, else NULL. The first answer stands until
     * the pack is closed, so that a module's kernels all come from one image. */
    const char *(*missing)(kiln_view *view, uint32_t image);
    kiln_status (*decode)(kiln_view *view, uint32_t image, void **out);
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

#endif
