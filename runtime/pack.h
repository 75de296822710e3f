/* An open pack: a view, and what has been loaded from it on each device. */
#ifndef KILN_PACK_H
#define KILN_PACK_H

#include "driver.h"
#include "os.h"

/* Launches read these without the lock. */
typedef struct {
    _Atomic(void *) handle;
    _Atomic uint32_t shared_limit; /* only grows */
} kiln_function;

typedef struct {
    kiln_device *device;
    kiln_module *modules;      /* by image */
    kiln_function functions[]; /* by kernel */
} kiln_binding;

struct kiln_kernel {
    kiln_pack *pack; /* the kernel's index is its place in pack->kernels */
};

struct kiln_pack {
    kiln_view *view;
    void *mapping; /* NULL for an archive's pack */
    size_t mapping_size;
    kiln_lock lock;                 /* guards all loading */
    _Atomic(kiln_kernel *) kernels; /* NULL until the index has been checked */
    _Atomic(kiln_binding *) bindings[KILN_DEVICE_SLOTS];
};

/* `view` has passed kiln_view_check_header. */
kiln_status kiln_pack_create(kiln_view *view, kiln_pack **out);
void kiln_pack_destroy(kiln_pack *pack);

/* Checks the index on first use, which keeps opening a pack constant in time. */
kiln_status kiln_pack_ready(kiln_pack *pack);

/* Loads a kernel if need be, and lets it have `shared_bytes` of dynamic shared memory. */
kiln_status kiln_pack_function(kiln_pack *pack, kiln_device *device, uint32_t index,
                               uint32_t shared_bytes, void **out);

kiln_status kiln_pack_launch(kiln_device *device, kiln_pack *pack, const kiln_launch_config *config,
                             void **args, uint32_t index);

/* Puts the library, kernel and device in front of the error message. */
kiln_status kiln_pack_blame(kiln_pack *pack, kiln_device *device, uint32_t index,
                            kiln_status status);

#endif
