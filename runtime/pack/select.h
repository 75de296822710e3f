/* Chooses a pack's images for a device. The loader and `kiln select` both use it. */
#ifndef KILN_SELECT_H
#define KILN_SELECT_H

#include "target.h"
#include "view.h"

typedef struct {
    kiln_target target;
    uint32_t driver; /* 1000 * major + 10 * minor; 0 accepts every image */
} kiln_platform;

/* The module's best image, or KILN_NONE. A device only ever gets that one, so that the module's
 * kernels share its globals. */
uint32_t kiln_select_module(kiln_view *view, uint32_t module, const kiln_platform *platform);

/* "chosen", or what speaks against the image. NULL if it is another vendor's. */
const char *kiln_select_verdict(kiln_view *view, uint32_t image, const kiln_platform *platform);

/* Logs the verdict on each of the module's images. */
void kiln_select_log(kiln_view *view, uint32_t module, const kiln_platform *platform,
                     const char *device);

/* The image that serves a kernel or global, and the site that holds it. The error explains each
 * refusal. */
kiln_status kiln_select_symbol(kiln_view *view, const kiln_symbol_record *symbol,
                               const kiln_platform *platform, uint32_t *out_image,
                               uint32_t *out_site);

/* Whether a kernel is meant for the device. It is not if it was built for other vendors only, or
 * if its source left it out of the image that the device gets. */
bool kiln_select_is_meant(kiln_view *view, const kiln_symbol_record *symbol,
                          const kiln_platform *platform);

/* Fails unless some kernel is meant for the device and all that are have an image. */
kiln_status kiln_select_all(kiln_view *view, const kiln_platform *platform);

#endif
