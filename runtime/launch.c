/* The fast path: two atomic loads, then the driver. */
#include "pack.h"

#include <limits.h>

static bool has_zero(kiln_dim3 dims) {
    return !dims.x || !dims.y || !dims.z;
}

static kiln_status read_options(const kiln_launch_config *config, kiln_launch_extras *out) {
    if (!config->options)
        return KILN_FAIL(KILN_ERROR_ARGUMENT, "option_count is set, but options is NULL");
    for (const kiln_launch_option *option = config->options;
         option < config->options + config->option_count; option++) {
        switch (option->kind) {
        case KILN_LAUNCH_CLUSTER: {
            kiln_dim3 dims = option->value.dims, grid = config->grid;
            if (has_zero(dims) || grid.x % dims.x || grid.y % dims.y || grid.z % dims.z)
                return KILN_FAIL(KILN_ERROR_ARGUMENT,
                                 "a cluster of %u x %u x %u does not divide a grid of %u x %u x %u",
                                 dims.x, dims.y, dims.z, grid.x, grid.y, grid.z);
            out->cluster = dims;
            break;
        }
        case KILN_LAUNCH_COOPERATIVE:
            out->cooperative = option->value.number != 0;
            break;
        case KILN_LAUNCH_PROGRAMMATIC:
            out->programmatic = option->value.number != 0;
            break;
        default:
            return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "unknown launch option %d", (int)option->kind);
        }
    }
    return KILN_OK;
}

static kiln_status check_config(kiln_pack *pack, uint32_t index, const kiln_launch_config *config,
                                void **args, kiln_launch_extras *out) {
    if (has_zero(config->block))
        return KILN_FAIL(KILN_ERROR_ARGUMENT,
                         "the block is %u x %u x %u; an unused dimension is 1, not 0",
                         config->block.x, config->block.y, config->block.z);
    const kiln_symbol_record *kernel = kiln_view_record(pack->view, KILN_TABLE_KERNELS, index);
    if (!args && kernel->params.count)
        return KILN_FAIL(KILN_ERROR_ARGUMENT, "it takes %u arguments, but args is NULL",
                         kernel->params.count);
    return config->option_count ? read_options(config, out) : KILN_OK;
}

kiln_status kiln_pack_launch(kiln_device *device, kiln_pack *pack, const kiln_launch_config *config,
                             void **args, uint32_t index) {
    if (!device || !config)
        return KILN_FAIL(KILN_ERROR_ARGUMENT,
                         "a launch needs a device and a configuration, but one is NULL");
    kiln_launch_extras extras = {0};
    kiln_status status = check_config(pack, index, config, args, &extras);
    if (status != KILN_OK)
        return kiln_pack_blame(pack, device, index, status);
    if (has_zero(config->grid))
        return KILN_OK;

    kiln_binding *binding =
        atomic_load_explicit(&pack->bindings[device->slot], memory_order_acquire);
    void *handle =
        binding ? atomic_load_explicit(&binding->functions[index].handle, memory_order_acquire)
                : NULL;
    if (!handle ||
        config->shared_bytes >
            atomic_load_explicit(&binding->functions[index].shared_limit, memory_order_acquire))
        KILN_TRY(kiln_pack_function(pack, device, index, config->shared_bytes, &handle));
    status =
        device->driver->launch(device, handle, config, args, config->option_count ? &extras : NULL);
    if (status == KILN_OK)
        return KILN_OK;
    kiln_error_append(" [grid %u x %u x %u, block %u x %u x %u, %u shared bytes]", config->grid.x,
                      config->grid.y, config->grid.z, config->block.x, config->block.y,
                      config->block.z, config->shared_bytes);
    return kiln_pack_blame(pack, device, index, status);
}

kiln_status kiln_launch(kiln_device *device, kiln_kernel *kernel, const kiln_launch_config *config,
                        void **args) {
    KILN_REQUIRE(kernel);
    return kiln_pack_launch(device, kernel->pack, config, args,
                            (uint32_t)(kernel - kernel->pack->kernels));
}

kiln_status kiln_kernel_occupancy(kiln_device *device, kiln_kernel *kernel, uint32_t block_threads,
                                  uint32_t shared_bytes, uint32_t *out_blocks) {
    KILN_REQUIRE(device && kernel && out_blocks);
    if (block_threads == 0 || block_threads > INT_MAX)
        return KILN_FAIL(KILN_ERROR_ARGUMENT, "a block cannot have %u threads", block_threads);
    uint32_t index = (uint32_t)(kernel - kernel->pack->kernels);
    void *handle;
    int blocks = 0;
    KILN_TRY(kiln_pack_function(kernel->pack, device, index, shared_bytes, &handle));
    kiln_status status =
        device->driver->occupancy(device, handle, (int)block_threads, shared_bytes, &blocks);
    *out_blocks = (uint32_t)blocks;
    return kiln_pack_blame(kernel->pack, device, index, status);
}
