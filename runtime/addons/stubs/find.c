/* Finds a vendor's library. It takes no lock: a stub may be called from a constructor, under the
 * dynamic linker's own. Racing threads all search, and the first answer stands. */
#include "stub.h"

#include "library_search.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* The leader itself, one of its dependencies, or a file in its folder. */
static void *try_installation(kiln_search *search, const kiln_vendor_library *wanted,
                              void *leader) {
    char folder[PATH_MAX], path[PATH_MAX + NAME_MAX];
    if (dlsym(leader, wanted->witness))
        return leader;
    if (dlinfo(leader, RTLD_DI_ORIGIN, folder) != 0)
        return NULL;
    void *handle = NULL;
    KILN_EACH_FILE(file, wanted) {
        snprintf(path, sizeof path, "%s/%s", folder, file);
        if (!handle && *file != '/')
            handle = kiln_search_file(search, wanted, path);
    }
    return handle;
}

static void *find(kiln_search *search, const kiln_vendor_library *wanted) {
    const kiln_vendor_library *leader = wanted->leader;
    if (!leader || kiln_search_chosen_file(wanted))
        return kiln_search_everywhere(search, wanted);
    void *handle = kiln_search_loaded(search, wanted);
    if (handle)
        return handle;
    const char *chosen = kiln_search_chosen_file(leader);
    void *installation =
        chosen ? kiln_search_file(search, leader, chosen) : kiln_search_loaded(search, leader);
    if (installation)
        handle = try_installation(search, wanted, installation);
    return handle || chosen ? handle : kiln_search_everywhere(search, wanted);
}

static void remember_why(kiln_stub_api *api, const kiln_search *search) {
    const char *none = NULL;
    char *why;
    if (asprintf(&why, "%s is not available: tried%s; install it, or set %s to its path",
                 api->library->stem, search->tried, api->library->variable) >= 0 &&
        !atomic_compare_exchange_strong(&api->why_absent, &none, why))
        free(why);
}

void *kiln_stub_open(kiln_stub_api *api) {
    void *known = atomic_load(&api->handle);
    if (known)
        return known;
    kiln_search search = {0};
    void *found = find(&search, api->library);
    if (!found && !atomic_load(&api->why_absent))
        remember_why(api, &search);
    return atomic_compare_exchange_strong(&api->handle, &known, found) ? found : known;
}

const char *kiln_stub_why_absent(kiln_stub_api *api) {
    const char *why = atomic_load(&api->why_absent);
    return why ? why : "the library is not available";
}
