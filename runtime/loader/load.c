/* The slow path: select an image, check it, hand it to the driver, and remember the handles. */
#include "log.h"
#include "pack.h"

#include <stdlib.h>

kiln_status kiln_pack_ready(kiln_pack *pack) {
    if (atomic_load(&pack->kernels))
        return KILN_OK;
    KILN_TRY(kiln_view_check_index(pack->view));
    kiln_kernel *kernels =
        calloc((size_t)kiln_view_count(pack->view, KILN_TABLE_KERNELS) + 1, sizeof *kernels);
    kiln_kernel *none = NULL;
    if (!kernels)
        return KILN_NO_MEMORY();
    if (!atomic_compare_exchange_strong(&pack->kernels, &none, kernels))
        free(kernels);
    return KILN_OK;
}

kiln_status kiln_pack_blame(kiln_pack *pack, kiln_device *device, uint32_t index,
                            kiln_status status) {
    if (status != KILN_OK && kiln_pack_ready(pack) == KILN_OK) {
        const kiln_symbol_record *kernel = kiln_view_record(pack->view, KILN_TABLE_KERNELS, index);
        kiln_error_prepend("library '%s', kernel '%.300s' on %s", pack->view->name,
                           kiln_view_string(pack->view, kernel->name), device->info.id);
    }
    return status;
}

static kiln_status bind_device(kiln_pack *pack, kiln_device *device, kiln_binding **out) {
    *out = atomic_load(&pack->bindings[device->slot]);
    if (*out)
        return KILN_OK;
    size_t kernels = kiln_view_count(pack->view, KILN_TABLE_KERNELS);
    size_t images = kiln_view_count(pack->view, KILN_TABLE_IMAGES);
    kiln_binding *binding =
        calloc(1, sizeof *binding + kernels * sizeof(kiln_function) + images * sizeof(kiln_module));
    if (!binding)
        return KILN_NO_MEMORY();
    binding->device = device;
    binding->modules = (kiln_module *)(binding->functions + kernels);
    atomic_store(&pack->bindings[device->slot], binding);
    *out = binding;
    return KILN_OK;
}

/* kiln_module_global finds the rest behind the member that a hook is given. */
typedef struct {
    kiln_module_info info;
    kiln_view *view;
    uint32_t image;
    kiln_module *module;
} hooked;

static hooked describe(kiln_pack *pack, kiln_device *device, uint32_t image, kiln_module *module) {
    const kiln_image_record *record = kiln_view_image(pack->view, image);
    const kiln_module_record *owner = kiln_view_module(pack->view, record->module);
    return (hooked){.info = {.device = device,
                             .name = kiln_view_string(pack->view, owner->name),
                             .target = kiln_view_string(pack->view, record->target),
                             .native = module->handle},
                    .view = pack->view,
                    .image = image,
                    .module = module};
}

kiln_status kiln_module_global(const kiln_module_info *module_info, const char *symbol,
                               void **out_address, size_t *out_bytes) {
    KILN_REQUIRE(module_info && symbol && out_address);
    const hooked *whole = (const hooked *)module_info;
    size_t bytes;
    for (uint32_t i = 0; i < kiln_view_count(whole->view, KILN_TABLE_SITES); i++) {
        const kiln_site_record *site = kiln_view_record(whole->view, KILN_TABLE_SITES, i);
        if (whole->image - site->images.first < site->images.count &&
            strcmp(kiln_view_string(whole->view, site->symbol), symbol) == 0)
            return module_info->device->driver->global(module_info->device, whole->module, symbol,
                                                       out_address, out_bytes ? out_bytes : &bytes);
    }
    return KILN_FAIL(KILN_ERROR_NOT_FOUND, "the image lacks %s", symbol);
}

kiln_status kiln_pack_set_hooks(kiln_pack *pack, const kiln_module_hooks *hooks) {
    KILN_REQUIRE(pack && hooks);
    bool used = false;
    kiln_lock_acquire(&pack->lock);
    for (unsigned slot = 0; slot < KILN_DEVICE_SLOTS; slot++)
        used = used || pack->bindings[slot];
    if (!used)
        pack->hooks = *hooks;
    kiln_lock_release(&pack->lock);
    return used ? KILN_FAIL(KILN_ERROR_ARGUMENT, "library '%s' is in use; set its hooks first",
                            pack->view->name)
                : KILN_OK;
}

void kiln_pack_unload(kiln_pack *pack, kiln_binding *binding, uint32_t image) {
    hooked about = describe(pack, binding->device, image, &binding->modules[image]);
    if (pack->hooks.unloading)
        pack->hooks.unloading(pack->hooks.context, &about.info);
    binding->device->driver->unload(about.module);
}

static kiln_status load_image(kiln_pack *pack, kiln_device *device, uint32_t image,
                              kiln_module **out) {
    kiln_binding *binding;
    KILN_TRY(bind_device(pack, device, &binding));
    *out = &binding->modules[image];
    if ((*out)->handle)
        return KILN_OK;
    kiln_module module = {0};
    kiln_select_log(pack->view, kiln_view_image(pack->view, image)->module, &device->platform,
                    device->info.id);
    KILN_TRY(kiln_view_decode(pack->view, image, &module.image));
    const kiln_image_record *record = kiln_view_image(pack->view, image);
    kiln_target target;
    module.can_overlap = kiln_target_parse(kiln_view_string(pack->view, record->target), &target) &&
                         kiln_target_can_overlap(&target, module.image, record->size);
    kiln_status status = device->driver->load(device, &module, record->size);
    if (status == KILN_OK && pack->hooks.loaded) {
        hooked about = describe(pack, device, image, &module);
        kiln_saved_error earlier;
        kiln_error_save(&earlier);
        kiln_error_set("%s", "");
        status = kiln_error_restore_if_ok(&earlier,
                                          pack->hooks.loaded(pack->hooks.context, &about.info));
        if (status != KILN_OK) {
            kiln_error_prepend("the `loaded` hook failed");
            device->driver->unload(&module);
        }
    }
    if (status == KILN_OK)
        **out = module;
    else
        free(module.image);
    return kiln_view_blame(pack->view, image, status);
}

static kiln_status on_device(const kiln_device *device, kiln_status status) {
    if (status == KILN_ERROR_NO_IMAGE) {
        kiln_error_prepend("%s (%s)", device->info.id, device->info.name);
        kiln_log("%s", kiln_last_error());
    }
    return status;
}

/* Loads the image that serves a kernel or global, then finds the symbol in it. `out_bytes` is NULL
 * for a kernel. The caller holds the lock. */
static kiln_status resolve(kiln_pack *pack, kiln_device *device, const kiln_symbol_record *symbol,
                           uint32_t *out_image, uint32_t *out_site, void **out, size_t *out_bytes) {
    kiln_module *module;
    KILN_TRY(on_device(
        device, kiln_select_symbol(pack->view, symbol, &device->platform, out_image, out_site)));
    uint32_t image = *out_image;
    const kiln_site_record *site = kiln_view_record(pack->view, KILN_TABLE_SITES, *out_site);
    const char *name = kiln_view_string(pack->view, site->symbol);
    KILN_TRY(load_image(pack, device, image, &module));
    kiln_log("%s: first use of '%s'", device->info.id, kiln_view_string(pack->view, symbol->name));
    return kiln_view_blame(pack->view, image,
                           out_bytes ? device->driver->global(device, module, name, out, out_bytes)
                                     : device->driver->function(device, module, name, out));
}

static kiln_status load_function(kiln_pack *pack, kiln_device *device, uint32_t index,
                                 kiln_function **out) {
    kiln_binding *binding;
    KILN_TRY(bind_device(pack, device, &binding));
    *out = &binding->functions[index];
    if (atomic_load(&(*out)->loaded.handle))
        return KILN_OK;
    void *handle;
    uint32_t site;
    KILN_TRY(resolve(pack, device, kiln_view_record(pack->view, KILN_TABLE_KERNELS, index),
                     &(*out)->image, &site, &handle, NULL));
    (*out)->can_overlap = binding->modules[(*out)->image].can_overlap;
    (*out)->traits = kiln_view_traits(pack->view, site);
    atomic_store(&(*out)->shared_limit, device->driver->allow_shared ? 0 : UINT32_MAX);
    atomic_store(&(*out)->loaded.handle, handle);
    return KILN_OK;
}

kiln_status kiln_pack_function(kiln_pack *pack, kiln_device *device, uint32_t index,
                               uint32_t shared_bytes, kiln_function **out) {
    KILN_TRY(kiln_pack_ready(pack));
    kiln_lock_acquire(&pack->lock);
    kiln_status loaded = load_function(pack, device, index, out), allowed = KILN_OK;
    if (loaded == KILN_OK) {
        kiln_function *function = *out;
        uint32_t limit = atomic_load(&function->shared_limit);
        if (function->traits && function->traits->block_threads)
            shared_bytes = function->traits->shared_bytes;
        if (shared_bytes > limit)
            allowed =
                device->driver->allow_shared(device, function->loaded.handle, shared_bytes, &limit);
        if (allowed == KILN_OK)
            atomic_store(&function->shared_limit, limit);
    }
    kiln_lock_release(&pack->lock);
    return loaded != KILN_OK ? loaded : kiln_pack_blame(pack, device, index, allowed);
}

static kiln_status realize(kiln_pack *pack, kiln_device *device, uint32_t index, void **out) {
    kiln_function *function;
    KILN_TRY(kiln_pack_function(pack, device, index, 0, &function));
    *out = function->loaded.handle;
    if (!device->driver->realize)
        return KILN_OK;
    return kiln_pack_blame(pack, device, index, device->driver->realize(device, *out, out));
}

kiln_status kiln_kernel_native(kiln_device *device, kiln_kernel *kernel, void **out) {
    KILN_REQUIRE(device && kernel && out);
    return realize(kernel->pack, device, kiln_kernel_index(kernel), out);
}

kiln_status kiln_kernel_image(kiln_device *device, kiln_kernel *kernel, kiln_image_info *out) {
    KILN_REQUIRE(device && kernel && out);
    kiln_view *view = kernel->pack->view;
    kiln_function *function;
    KILN_TRY(kiln_pack_function(kernel->pack, device, kiln_kernel_index(kernel), 0, &function));
    const kiln_image_record *image = kiln_view_image(view, function->image);
    *out = (kiln_image_info){
        .module_name = kiln_view_string(view, kiln_view_module(view, image->module)->name),
        .target = kiln_view_string(view, image->target),
        .can_overlap = function->can_overlap};
    return KILN_OK;
}

kiln_status kiln_kernel_preload(kiln_device *device, kiln_kernel *kernel) {
    void *native;
    KILN_REQUIRE(device && kernel);
    return kiln_kernel_native(device, kernel, &native);
}

kiln_status kiln_pack_preload(kiln_device *device, kiln_pack *pack) {
    KILN_REQUIRE(device && pack);
    KILN_TRY(kiln_pack_ready(pack));
    KILN_TRY(on_device(device, kiln_select_all(pack->view, &device->platform)));
    for (uint32_t i = 0; i < kiln_view_count(pack->view, KILN_TABLE_KERNELS); i++) {
        void *native;
        if (kiln_select_is_meant(pack->view, kiln_view_record(pack->view, KILN_TABLE_KERNELS, i),
                                 &device->platform))
            KILN_TRY(realize(pack, device, i, &native));
    }
    return KILN_OK;
}

static kiln_status check_stamp(kiln_pack *pack, kiln_device *device, uint32_t image) {
    kiln_module *module;
    kiln_lock_acquire(&pack->lock);
    kiln_status status = load_image(pack, device, image, &module);
    kiln_lock_release(&pack->lock);
    KILN_TRY(status);
    void *address;
    size_t bytes = 0;
    kiln_hash found = {{0}};
    status = device->driver->global(device, module, KILN_STAMP_SYMBOL, &address, &bytes);
    if (status == KILN_OK && bytes == sizeof found)
        status = device->driver->copy(device, &found, address, sizeof found, false);
    if (status == KILN_OK)
        status =
            kiln_view_mismatch(KILN_ERROR_MISMATCH, kiln_view_image(pack->view, image)->fingerprint,
                               found, "the fingerprint on the device is wrong");
    return kiln_view_blame(pack->view, image, status);
}

kiln_status kiln_pack_check_device(kiln_device *device, kiln_pack *pack) {
    KILN_TRY(kiln_pack_preload(device, pack));
    for (uint32_t module = 0; module < kiln_view_count(pack->view, KILN_TABLE_MODULES); module++) {
        uint32_t image = kiln_select_module(pack->view, module, &device->platform);
        if (image != KILN_NONE && (kiln_view_image(pack->view, image)->flags & KILN_IMAGE_STAMPED))
            KILN_TRY(check_stamp(pack, device, image));
    }
    return KILN_OK;
}

kiln_status kiln_global_find(kiln_device *device, kiln_pack *pack, const char *name,
                             void **out_address, size_t *out_bytes) {
    KILN_REQUIRE(device && pack && name && out_address);
    uint32_t index, image, site;
    size_t bytes;
    KILN_TRY(kiln_pack_ready(pack));
    KILN_TRY(kiln_view_find(pack->view, KILN_TABLE_GLOBAL_NAMES, name, &index));
    kiln_lock_acquire(&pack->lock);
    kiln_status status =
        resolve(pack, device, kiln_view_record(pack->view, KILN_TABLE_GLOBALS, index), &image,
                &site, out_address, out_bytes ? out_bytes : &bytes);
    kiln_lock_release(&pack->lock);
    if (status == KILN_ERROR_NO_IMAGE && device->driver->hidden_globals)
        kiln_error_append(". %s only if %s.exports names it", device->driver->hidden_globals,
                          pack->view->name);
    return status;
}
