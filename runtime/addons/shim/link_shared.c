/* The shared form: finds the functions that a binary's renamed imports would have been bound to.
 *
 * A process may hold several copies of the runtime, and the one that a binary names need not be the
 * one it gets: a copy of the same major version in the global scope comes first. The shim must
 * agree with the binary's other imports, so it follows one of them, the vendor's witness. */
#include "loaded.h"
#include "shim.h"

#include <dlfcn.h>

/* A handle for dlsym. Opening a library again runs its constructors if they have not run yet, so
 * this is only for the caller's binary and for a runtime. */
static void *scope_of(uintptr_t address) {
    kiln_loaded loaded;
    if (!address || !kiln_loaded_find(address, &loaded))
        return NULL;
    return dlopen(*loaded.path ? loaded.path : NULL, RTLD_LAZY | RTLD_NOLOAD);
}

static void *find_in(void *scope, const char *name) {
    return scope ? dlsym(scope, name) : NULL;
}

static void close_scope(void *scope) {
    if (scope)
        dlclose(scope);
}

/* Unlike dlvsym, the dynamic linker takes a function that has no version for any version. A
 * replacement for the runtime in LD_PRELOAD relies on that. */
static uintptr_t find_versioned(void *scope, const char *name, const char *version) {
    uintptr_t first = (uintptr_t)dlsym(scope, name);
    kiln_loaded library;
    if (version && kiln_loaded_find(first, &library) && library.defines_versions)
        return (uintptr_t)dlvsym(scope, name, version);
    return first;
}

/* 0 if the binary does not import the witness, or will get it from its own dependencies. */
static uintptr_t find_witness(const kiln_loaded *binary, const char *witness, void *global) {
    kiln_loaded_import import;
    for (size_t position = 0; kiln_loaded_next_import(binary, &position, &import);) {
        if (strcmp(import.name, witness) != 0)
            continue;
        /* Under lazy binding, the slot points into the binary's own PLT until the first call. */
        if (!kiln_loaded_holds(binary, *import.slot))
            return *import.slot;
        return find_versioned(global, witness, kiln_loaded_version(binary, &import));
    }
    return 0;
}

/* A function in the global scope that is not its first runtime's belongs to a tracer or the like,
 * from LD_PRELOAD. */
static void *find_interposer(void *global, void *global_runtime, const char *name) {
    void *first = find_in(global, name), *runtimes = find_in(global_runtime, name);
    return global_runtime && (!runtimes || runtimes == first) ? NULL : first;
}

/* What the binary gets from `runtime`, the library that has its witness, or else from `own`. */
static void *find_function(void *runtime, void *own, const char *name) {
    void *function = find_in(runtime, name);
    return function ? function : find_in(own, name);
}

void kiln_shim_find_link(const void *address, const kiln_shim_vendor *vendor, kiln_shim_link *out) {
    kiln_loaded binary;
    *out = (kiln_shim_link){0};
    if (!kiln_loaded_find((uintptr_t)address, &binary))
        return;
    out->begin = binary.begin;
    out->end = binary.end;
    void *global = dlopen(NULL, RTLD_LAZY);
    void *global_runtime = scope_of((uintptr_t)find_in(global, vendor->witness));
    void *runtime = scope_of(find_witness(&binary, vendor->witness, global));
    void *own = scope_of((uintptr_t)address);
    for (size_t entry = 0; entry < KILN_ENTRY_COUNT; entry++) {
        const char *name = kiln_shim_entries[entry].name;
        if (kiln_shim_entries[entry].vendor != vendor)
            continue;
        void *function = find_function(runtime, own, name);
        void *interposer = function ? find_interposer(global, global_runtime, name) : NULL;
        memcpy(&out->real[entry], interposer ? &interposer : &function, sizeof function);
    }
    close_scope(own);
    close_scope(runtime);
    close_scope(global_runtime);
    close_scope(global);
    dlerror();
}
