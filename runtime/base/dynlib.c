/* dynlib.h on Linux. */
#include "dynlib.h"

#include "log.h"
#include "os.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *stem;
    char path[4096];
} search;

static int match_loaded(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    search *wanted = context;
    const char *slash = strrchr(info->dlpi_name, '/');
    const char *file = slash ? slash + 1 : info->dlpi_name;
    size_t length = strlen(wanted->stem);
    /* Wheels rename the libraries that they bundle: libamdhip64-1a2b3c4d.so. */
    if (strncmp(file, wanted->stem, length) != 0 || (file[length] != '.' && file[length] != '-'))
        return 0;
    snprintf(wanted->path, sizeof wanted->path, "%s", info->dlpi_name);
    return 1;
}

static void *try_open(const char *name) {
    void *library = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
    if (!library) {
        const char *why = dlerror();
        bool absent = strncmp(why, name, strlen(name)) == 0 && strstr(why, "No such file");
        kiln_error_append(" %s (%s)", name, absent ? "not found" : why);
    }
    return library;
}

kiln_status kiln_dynlib_open(const char *variable, const char *stem, const char *names,
                             void **out) {
    const char *chosen = kiln_os_environment(variable);
    search wanted = {.stem = stem};
    kiln_error_set("no driver: tried");
    if (chosen && *chosen) {
        *out = try_open(chosen);
        kiln_error_append(", as %s says", variable);
    } else {
        *out = dl_iterate_phdr(match_loaded, &wanted) ? try_open(wanted.path) : NULL;
        for (const char *name = names; *name && !*out; name += strlen(name) + 1)
            *out = try_open(name);
        kiln_error_append("; install the driver, or set %s to its path", variable);
    }
    if (*out)
        kiln_log("opened %s", kiln_dynlib_path(*out));
    return *out ? KILN_OK : KILN_ERROR_NO_DRIVER;
}

const char *kiln_dynlib_path(void *library) {
    struct link_map *map = NULL;
    return dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_name : "the driver library";
}
