/* dynlib.h on Linux. */
#include "dynlib.h"

#include "library_search.h"
#include "log.h"

#include <link.h>

kiln_status kiln_dynlib_open(const kiln_vendor_library *library, kiln_dynlib *out) {
    kiln_search search = {0};
    out->handle = kiln_search_everywhere(&search, library);
    out->installed = out->handle || search.found_broken;
    if (out->handle) {
        kiln_log("opened %s", kiln_dynlib_path(out->handle));
        return KILN_OK;
    }
    if (kiln_search_chosen_file(library))
        return KILN_FAIL(KILN_ERROR_NO_DRIVER, "no driver: tried%s, as %s says", search.tried,
                         library->variable);
    return KILN_FAIL(KILN_ERROR_NO_DRIVER,
                     "no driver: tried%s; install the driver, or set %s to its path", search.tried,
                     library->variable);
}

const char *kiln_dynlib_path(void *handle) {
    struct link_map *map = NULL;
    return dlinfo(handle, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "the driver library";
}
