/* Finds the vendor behind a device. */
#include "vendor.h"

kiln_status kiln_link_open(kiln_device *device, kiln_link *out) {
    static const kiln_interop_vendor *const vendors[] = {&kiln_interop_cuda, &kiln_interop_hip};
    const kiln_interop_vendor *vendor = NULL;
    for (size_t i = 0; i < sizeof vendors / sizeof(void *); i++) {
        if (vendors[i]->driver == device->driver)
            vendor = vendors[i];
    }
    *out = (kiln_link){.vendor = vendor, .device = device, .fd = -1};
    if (!vendor)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED,
                         "%s cannot share with a graphics API; that takes a CUDA or HIP device",
                         device->info.id);
    return KILN_OK;
}
