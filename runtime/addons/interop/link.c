/* A link to the driver behind a device, and the handles that it holds. */
#include "vendor.h"

#include "cuda/cuda_api.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#ifndef _WIN32
#include <fcntl.h>
#include <unistd.h>
#endif

void kiln_link_close(kiln_link *link) {
    if (link->holds_primary)
        link->device->driver->release(link->device);
    if (link->owner)
        link->release_owner(link->owner);
#ifndef _WIN32
    if (link->fd >= 0)
        close(link->fd);
#endif
}

kiln_status kiln_link_bind(const kiln_link *link, const kiln_import *imports, void *functions) {
    void *library = link->device->driver->library->handle;
    const char *missing = kiln_dynlib_bind(library, imports, functions);
    return missing ? KILN_FAIL(KILN_ERROR_NO_ENTRY_POINT, "%s lacks %s; update the driver",
                               kiln_dynlib_path(library), missing)
                   : KILN_OK;
}

kiln_status kiln_link_check(const kiln_link *link, int result, const char *doing) {
    if (result == 0)
        return KILN_OK;
    const char *name = link->vendor->error_name(result);
    /* HIP's number is the same. */
    return KILN_FAIL(
        result == KILN_CUDA_ERROR_OUT_OF_MEMORY ? KILN_ERROR_MEMORY : KILN_ERROR_DRIVER,
        "%s: %s failed: %s (%d)", link->device->info.id, doing, name ? name : "error", result);
}

#ifdef _WIN32

kiln_status kiln_link_check_system(bool is_fd) {
    return is_fd ? KILN_FAIL(KILN_ERROR_UNSUPPORTED, "Windows shares by handle, not by descriptor")
                 : KILN_OK;
}

kiln_status kiln_link_lend(kiln_link *link, kiln_os_handle handle, kiln_external_handle *out) {
    (void)link;
    out->win32.handle = (void *)handle;
    return handle ? KILN_OK : KILN_FAIL(KILN_ERROR_ARGUMENT, "the handle to import is NULL");
}

#else

kiln_status kiln_link_check_system(bool is_fd) {
    return is_fd ? KILN_OK
                 : KILN_FAIL(KILN_ERROR_UNSUPPORTED, "only Windows has that kind of handle");
}

kiln_status kiln_link_lend(kiln_link *link, kiln_os_handle handle, kiln_external_handle *out) {
    /* Not 0 to 2, which a driver may take for no descriptor at all. */
    out->fd = link->fd =
        fcntl(handle < 0 || handle > INT_MAX ? -1 : (int)handle, F_DUPFD_CLOEXEC, 3);
    if (link->fd < 0)
        return KILN_FAIL(errno == EBADF ? KILN_ERROR_ARGUMENT : KILN_ERROR_IO,
                         "cannot import descriptor %jd: %s", (intmax_t)handle, strerror(errno));
    return KILN_OK;
}

#endif

void kiln_link_imported(kiln_link *link) {
    if (link->vendor->takes_fd)
        link->fd = -1;
}
