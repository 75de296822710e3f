/* Hands the calls on a device's memory to its driver. */
#include "driver.h"

kiln_status kiln_alloc(kiln_device *device, size_t bytes, void **out) {
    KILN_REQUIRE(device && out);
    *out = NULL;
    return bytes ? device->driver->alloc(device, bytes, out) : KILN_OK;
}

kiln_status kiln_free(kiln_device *device, void *memory) {
    KILN_REQUIRE(device);
    return memory ? device->driver->free(device, memory) : KILN_OK;
}

kiln_status kiln_copy_to_device(kiln_device *device, void *dst, const void *src, size_t bytes) {
    KILN_REQUIRE(device && ((dst && src) || !bytes));
    return bytes ? device->driver->copy(device, dst, src, bytes, true) : KILN_OK;
}

kiln_status kiln_copy_to_host(kiln_device *device, void *dst, const void *src, size_t bytes) {
    KILN_REQUIRE(device && ((dst && src) || !bytes));
    return bytes ? device->driver->copy(device, dst, src, bytes, false) : KILN_OK;
}

kiln_status kiln_sync(kiln_device *device, void *stream) {
    KILN_REQUIRE(device);
    return device->driver->sync(device, stream);
}
