/* An open pack: a view, and what has been loaded from it on each device. */
#ifndef KILN_PACK_H
#define KILN_PACK_H

#include "driver.h"
#include "os.h"

/* Launches read these without the lock. */
typedef struct {
    kiln_loaded_kernel loaded;
    _Atomic uint32_t shared_limit;    /* only grows */
    _Atomic uint32_t fallback;        /* the kernel's default variant, or 0 until it is known */
    const kiln_traits_record *traits; /* these three are set before `loaded.handle` */
    uint32_t image;
    bool can_overlap;
} kiln_function;

typedef struct {
    kiln_device *device;
    kiln_module *modules;      /* by image */
    kiln_function functions[]; /* by kernel */
} kiln_binding;

struct kiln_kernel {
    _Atomic(kiln_pack *) pack; /* the kernel's index is its place in pack->kernels */
};

struct kiln_pack {
    kiln_view *view;
    void *mapping; /* NULL for an archive's pack */
    size_t mapping_size;
    kiln_lock lock; /* guards all loading */
    kiln_module_hooks hooks;
    _Atomic(kiln_kernel *) kernels; /* NULL until the index has been checked */
    _Atomic(kiln_binding *) bindings[KILN_DEVICE_SLOTS];
};

/* `path` is the file that holds the pack's bytes, or NULL if they are linked in. */
kiln_status kiln_pack_create(const void *bytes, uint64_t size, const char *path, kiln_pack **out);
void kiln_pack_destroy(kiln_pack *pack);

/* Checks the index on first use, which keeps opening a pack constant in time. */
kiln_status kiln_pack_ready(kiln_pack *pack);

/* Loads a kernel if need be, and lets it have `shared_bytes` of dynamic shared memory. */
kiln_status kiln_pack_function(kiln_pack *pack, kiln_device *device, uint32_t index,
                               uint32_t shared_bytes, kiln_function **out);

kiln_status kiln_pack_launch(kiln_device *device, kiln_pack *pack, const kiln_launch_config *config,
                             void **args, uint32_t index);

/* NULL if the driver has nothing to do but a plain launch. */
static inline const kiln_launch_extras *kiln_extras_if_any(const kiln_launch_extras *extras) {
    return extras->cluster.x || extras->cooperative || extras->programmatic ? extras : NULL;
}

/* traits.c: the launch of a kernel that has some. */
kiln_status kiln_launch_with_traits(kiln_device *device, kiln_pack *pack, uint32_t index,
                                    const kiln_launch_config *config, void **args,
                                    kiln_launch_extras *extras);

/* Runs the `unloading` hook, then unloads the image. */
void kiln_pack_unload(kiln_pack *pack, kiln_binding *binding, uint32_t image);

static inline uint32_t kiln_kernel_index(const kiln_kernel *kernel) {
    return (uint32_t)(kernel - kernel->pack->kernels);
}

/* The kernel's entry, if it is loaded on the device. */
static inline kiln_function *kiln_pack_loaded(kiln_pack *pack, const kiln_device *device,
                                              uint32_t index) {
    kiln_binding *binding =
        atomic_load_explicit(&pack->bindings[device->slot], memory_order_acquire);
    return binding && atomic_load_explicit(&binding->functions[index].loaded.handle,
                                           memory_order_acquire)
               ? &binding->functions[index]
               : NULL;
}

/* Puts the library, kernel and device in front of the error message. */
kiln_status kiln_pack_blame(kiln_pack *pack, kiln_device *device, uint32_t index,
                            kiln_status status);

#endif
