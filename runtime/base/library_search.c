#include "library_search.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

static void note(kiln_search *search, const char *file, const char *outcome) {
    size_t used = strlen(search->tried);
    snprintf(search->tried + used, sizeof search->tried - used, " %.300s (%.300s)", file, outcome);
}

/* dlopen sets no errno. Its text is all that tells a missing file from one that cannot be loaded.
 */
static bool says_missing(const char *why, const char *file) {
    return strncmp(why, file, strlen(file)) == 0 && strstr(why, strerror(ENOENT));
}

/* The witness also turns away a library that merely holds stubs, as theirs are hidden symbols. */
static void *try_file(kiln_search *search, const kiln_vendor_library *library, const char *file,
                      int flags) {
    void *handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL | flags);
    if (handle && dlsym(handle, library->witness))
        return handle;
    const char *why = dlerror();
    bool only_if_loaded = flags & RTLD_NOLOAD;
    if (handle) {
        note(search, file, "another library");
        search->found_broken |= !only_if_loaded;
        dlclose(handle);
    } else if (why && !only_if_loaded) {
        bool missing = says_missing(why, file);
        note(search, file, missing ? "not found" : why);
        search->found_broken |= !missing;
    }
    return NULL;
}

void *kiln_search_file(kiln_search *search, const kiln_vendor_library *library, const char *file) {
    return try_file(search, library, file, 0);
}

typedef struct {
    const char *stem;
    unsigned skip;
    char path[PATH_MAX];
} loaded_file;

static int match_loaded(struct dl_phdr_info *info, size_t size, void *context) {
    (void)size;
    loaded_file *wanted = context;
    const char *file = basename(info->dlpi_name);
    size_t length = strlen(wanted->stem);
    if (strncmp(file, wanted->stem, length) != 0 || !strspn(file + length, ".-"))
        return 0;
    if (wanted->skip-- > 0)
        return 0;
    snprintf(wanted->path, sizeof wanted->path, "%s", info->dlpi_name);
    return 1;
}

/* Wheels rename what they bundle, as in libnvrtc-672ee683.so.11.2, which by its name alone cannot
 * be told from libnvrtc-builtins.so. So every match is tried, and then the sonames. */
void *kiln_search_loaded(kiln_search *search, const kiln_vendor_library *library) {
    void *handle = NULL;
    for (unsigned skip = 0; !handle; skip++) {
        loaded_file match = {.stem = library->stem, .skip = skip};
        if (!dl_iterate_phdr(match_loaded, &match))
            break;
        handle = try_file(search, library, match.path, RTLD_NOLOAD);
    }
    KILN_EACH_FILE(file, library) {
        if (!handle)
            handle = try_file(search, library, file, RTLD_NOLOAD);
    }
    return handle;
}

const char *kiln_search_chosen_file(const kiln_vendor_library *library) {
    const char *file = secure_getenv(library->variable);
    return file && *file ? file : NULL;
}

void *kiln_search_everywhere(kiln_search *search, const kiln_vendor_library *library) {
    const char *chosen = kiln_search_chosen_file(library);
    if (chosen)
        return kiln_search_file(search, library, chosen);
    void *handle = kiln_search_loaded(search, library);
    KILN_EACH_FILE(file, library) {
        if (!handle)
            handle = kiln_search_file(search, library, file);
    }
    return handle;
}
