/* Where a Linux program or library lies. Only the programs that ask link this file. */
#include "os.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

/* The kernel's list has absolute paths, which a later chdir cannot spoil as it does dladdr's. */
static bool find_mapping(uintptr_t address, char *out) {
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return false;
    char line[KILN_PATH_BYTES], *rest, *path = NULL;
    while (!path && fgets(line, sizeof line, maps))
        if (address >= strtoumax(line, &rest, 16) && *rest == '-' &&
            address < strtoumax(rest + 1, &rest, 16))
            path = strchr(rest, '/');
    fclose(maps);
    size_t length = path ? strcspn(path, "\n") : 0;
    if (!path || !path[length])
        return false;
    static const char deleted[] = " (deleted)";
    if (length >= sizeof deleted && strstr(path + length - strlen(deleted), deleted))
        length -= strlen(deleted);
    snprintf(out, KILN_PATH_BYTES, "%.*s", (int)length, path);
    return true;
}

kiln_status kiln_os_module_path(const void *address, char out[KILN_PATH_BYTES]) {
    Dl_info info;
    if (find_mapping((uintptr_t)address, out) ||
        (dladdr(address, &info) && info.dli_fname && realpath(info.dli_fname, out)))
        return KILN_OK;
    return KILN_FAIL(KILN_ERROR_NOT_FOUND, KILN_NO_MODULE);
}
