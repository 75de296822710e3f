/* Finds a binary's fatbins and offload bundles, and tells which of them only the runtime reads. */
#ifndef SHRINK_WRAPPERS_H
#define SHRINK_WRAPPERS_H

#include "binary.h"
#include "offload.h"

/* How a vendor's compiler has its runtime told about device code. */
typedef struct {
    const char *wrapper_section;
    uint32_t wrapper_magic;
    const char *register_function; /* takes a wrapper */
    size_t marker_field; /* in kiln_shim_marker: where the static shim has that function */
} gpu_runtime;

/* One translation unit's container. */
typedef struct {
    offload_container container;
    uint64_t start, end; /* its addresses, with the padding after it */
    size_t wrappers;     /* that point at it */
    const char *pinned;  /* why it must stay where it is, or NULL */
    uint32_t number_in_pack;
} device_module;

typedef struct {
    uint64_t address;
    const gpu_runtime *runtime;
    device_module *module;
    bool starts_section;
    bool registered, used_otherwise; /* by some instruction */
} module_wrapper;

typedef struct {
    VEC(device_module) modules;   /* by address */
    VEC(module_wrapper) wrappers; /* likewise */
    VEC(uint64_t) shrunk;         /* the addresses of the wrappers that are kiln's already */
} device_code;

bool wrappers_find(const binary *file, device_code *out);

/* Whether the file calls a runtime that is in another file. */
bool wrappers_import_runtime(const binary *file);

/* Sets `pinned` for every module that something other than the shim would read. */
void wrappers_pin(const binary *file, device_code *code);

#endif
