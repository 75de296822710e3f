/* Finds a vendor's library. It takes no lock: a stub may be called from a constructor, under the
 * dynamic linker's own. Racing threads all search, and the first answer stands. */
#include "stub.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EACH(file, files) for (const char *(file) = (files); *(file); (file) += strlen(file) + 1)

typedef struct {
    const kiln_stub_library *wanted;
    char tried[1024];
} search;

static void note(search *state, const char *file, const char *outcome) {
    size_t used = strlen(state->tried);
    snprintf(state->tried + used, sizeof state->tried - used, " %.300s (%.300s)", file, outcome);
}

/* The witness also turns away a library that merely holds stubs, as theirs are hidden symbols. */
static void *try_file(search *state, const char *file, int flags) {
    void *handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL | flags);
    if (handle && dlsym(handle, state->wanted->witness))
        return handle;
    const char *why = dlerror();
    if (handle) {
        note(state, file, "another library");
        dlclose(handle);
    } else if (why && !(flags & RTLD_NOLOAD)) {
        bool absent = strncmp(why, file, strlen(file)) == 0 && strstr(why, "No such file");
        note(state, file, absent ? "not found" : why);
    }
    return NULL;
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
    if (strncmp(file, wanted->stem, length) != 0 || !strspn(file + length, ".-") || wanted->skip--)
        return 0;
    snprintf(wanted->path, sizeof wanted->path, "%s", info->dlpi_name);
    return 1;
}

/* Wheels rename what they bundle, as in libnvrtc-672ee683.so.11.2, which by its name alone cannot
 * be told from libnvrtc-builtins.so. So every match is tried, and then the sonames. */
static void *try_loaded(search *state) {
    void *handle = NULL;
    for (unsigned skip = 0; !handle; skip++) {
        loaded_file match = {.stem = state->wanted->stem, .skip = skip};
        if (!dl_iterate_phdr(match_loaded, &match))
            break;
        handle = try_file(state, match.path, RTLD_NOLOAD);
    }
    EACH(file, state->wanted->files)
        if (!handle)
            handle = try_file(state, file, RTLD_NOLOAD);
    return handle;
}

static const char *chosen_file(const kiln_stub_library *library) {
    const char *file = secure_getenv(library->variable);
    return file && *file ? file : NULL;
}

/* The leader itself, one of its dependencies, or a file in its folder. */
static void *try_installation(search *state, void *leader) {
    char folder[PATH_MAX], path[PATH_MAX + NAME_MAX];
    if (dlsym(leader, state->wanted->witness))
        return leader;
    if (dlinfo(leader, RTLD_DI_ORIGIN, folder) != 0)
        return NULL;
    void *handle = NULL;
    EACH(file, state->wanted->files) {
        snprintf(path, sizeof path, "%s/%s", folder, file);
        if (!handle && *file != '/')
            handle = try_file(state, path, 0);
    }
    return handle;
}

static void *find(search *state) {
    const kiln_stub_library *wanted = state->wanted, *leader = wanted->leader;
    if (chosen_file(wanted))
        return try_file(state, chosen_file(wanted), 0);
    void *handle = try_loaded(state);
    if (!handle && leader) {
        const char *chosen = chosen_file(leader);
        state->wanted = leader;
        void *installation = chosen ? try_file(state, chosen, 0) : try_loaded(state);
        state->wanted = wanted;
        handle = installation ? try_installation(state, installation) : NULL;
        if (chosen)
            return handle;
    }
    EACH(file, wanted->files)
        if (!handle)
            handle = try_file(state, file, 0);
    return handle;
}

static void remember_why(kiln_stub_api *api, const search *state) {
    const char *none = NULL;
    char *why;
    if (asprintf(&why, "%s is not available: tried%s; install it, or set %s to its path",
                 api->library->stem, state->tried, api->library->variable) >= 0 &&
        !atomic_compare_exchange_strong(&api->why_absent, &none, why))
        free(why);
}

void *kiln_stub_open(kiln_stub_api *api) {
    void *known = atomic_load(&api->handle);
    if (known)
        return known;
    search state = {.wanted = api->library};
    void *found = find(&state);
    if (!found && !atomic_load(&api->why_absent))
        remember_why(api, &state);
    return atomic_compare_exchange_strong(&api->handle, &known, found) ? found : known;
}

const char *kiln_stub_why_absent(kiln_stub_api *api) {
    const char *why = atomic_load(&api->why_absent);
    return why ? why : "the library is not available";
}
