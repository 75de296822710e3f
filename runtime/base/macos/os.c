/* What macOS does otherwise than Linux: the list of loaded libraries, and where each lies. */
#include "os.h"
#include "dynlib.h"

#include <mach-o/dyld.h>
#include <string.h>

kiln_status kiln_os_module_path(const void *address, char out[KILN_PATH_BYTES]) {
    Dl_info info;
    return dladdr(address, &info) && info.dli_fname && realpath(info.dli_fname, out)
               ? KILN_OK
               : KILN_FAIL(KILN_ERROR_NOT_FOUND, KILN_NO_MODULE);
}

/* dyld itself hands out a library that is already loaded. */
kiln_status kiln_dynlib_open(const kiln_vendor_library *library, kiln_dynlib *out) {
    const char *chosen = kiln_os_environment(library->variable);
    const char *path = chosen && *chosen ? chosen : library->files;
    *out = (kiln_dynlib){0};
    if (!*path)
        return KILN_FAIL(KILN_ERROR_NO_DRIVER, "no driver: macOS has no %s", library->stem);
    /* dyld would look for a bare name in the current folder. */
    if (*path != '/')
        return KILN_FAIL(KILN_ERROR_NO_DRIVER, "no driver: %s is '%s', which is no absolute path",
                         library->variable, path);
    out->handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    out->installed = out->handle || access(path, F_OK) == 0;
    return out->handle ? KILN_OK : KILN_FAIL(KILN_ERROR_NO_DRIVER, "no driver: %s", dlerror());
}

const char *kiln_dynlib_path(void *handle) {
    for (uint32_t i = 0; i < _dyld_image_count(); i++) {
        const char *path = _dyld_get_image_name(i);
        void *other = path ? dlopen(path, RTLD_LAZY | RTLD_LOCAL | RTLD_NOLOAD) : NULL;
        if (other)
            dlclose(other);
        if (other == handle)
            return path;
    }
    return "the driver library";
}
