/* What `kiln shrink` does about a symbol that a binary imports. */
#ifndef KILN_SHIM_IMPORTS_H
#define KILN_SHIM_IMPORTS_H

#include <stdbool.h>
#include <string.h>

typedef enum {
    KILN_IMPORT_OTHER,   /* not the runtime's, or known to take no kernel */
    KILN_IMPORT_RENAMED, /* goes through the shim */
    KILN_IMPORT_EAGER,   /* may take a kernel's address past the shim: register all at start */
    KILN_IMPORT_REFUSED  /* may take a module's handle, which is the shim's and not the runtime's */
} kiln_import_kind;

static inline bool kiln_shim_listed(const char *name, const char *const *list) {
    for (; *list; list++)
        if (strcmp(name, *list) == 0)
            return true;
    return false;
}

/* What follows `prefix` in `name`, or NULL. */
static inline const char *kiln_shim_after(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

/* cudaMalloc and __hipRegisterVar are named so; hipblasCreate and cuda_helper are not. */
static inline bool kiln_shim_named_like_runtime(const char *name) {
    static const char *const prefixes[] = {"cuda", "__cuda", "hip", "__hip", NULL};
    for (const char *const *prefix = prefixes; *prefix; prefix++) {
        const char *rest = kiln_shim_after(name, *prefix);
        if (rest && *rest >= 'A' && *rest <= 'Z')
            return true;
    }
    return false;
}

static inline kiln_import_kind kiln_shim_classify(const char *name) {
    static const char *const renamed[] = {
#define KILN_LAUNCH(vendor, name, ...) #name,
#define KILN_RECORD KILN_LAUNCH
#define KILN_HANDLE KILN_LAUNCH
#include "entries.def"
        NULL};
    static const char *const passed[] = {
#include "passed.def"
        NULL};
    /* Other libraries' functions that take a kernel's address. */
    static const char *const launchers[] = {"nvshmemx_collective_launch", "_ZN8hip_impl", NULL};

    for (const char *const *prefix = launchers; *prefix; prefix++)
        if (kiln_shim_after(name, *prefix))
            return KILN_IMPORT_EAGER;
    if (!kiln_shim_named_like_runtime(name) || kiln_shim_listed(name, passed))
        return KILN_IMPORT_OTHER;
    if (kiln_shim_listed(name, renamed))
        return KILN_IMPORT_RENAMED;
    if (kiln_shim_after(name, "__cudaRegister") || kiln_shim_after(name, "__hipRegister"))
        return KILN_IMPORT_REFUSED;
    return KILN_IMPORT_EAGER;
}

#endif
