/* Checks a launch and hands it to the driver. */
#include "pack.h"

#include <limits.h>

static bool has_zero(kiln_dim3 dims) {
    return !dims.x || !dims.y || !dims.z;
}

static kiln_status choose_variant(kiln_pack *pack, const kiln_kernel *variant, uint32_t *index) {
    if (variant && variant->pack == pack) {
        uint32_t chosen = kiln_kernel_index(variant), first = kiln_view_first_variant(pack->view);
        if (chosen >= first && ((const kiln_variant_record *)kiln_view_record(
                                    pack->view, KILN_TABLE_VARIANTS, chosen - first))
                                       ->kernel == *index) {
            *index = chosen;
            return KILN_OK;
        }
    }
    return KILN_FAIL(KILN_ERROR_ARGUMENT, "KILN_LAUNCH_VARIANT is none of its variants");
}

static kiln_status read_options(kiln_pack *pack, const kiln_launch_config *config, uint32_t *index,
                                kiln_launch_extras *out) {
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
        case KILN_LAUNCH_SCRATCH:
            out->scratch = option->value.pointer;
            break;
        case KILN_LAUNCH_VARIANT:
            KILN_TRY(choose_variant(pack, option->value.pointer, index));
            break;
        default:
            return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "unknown launch option %d", (int)option->kind);
        }
    }
    return KILN_OK;
}

static bool brings_its_block(kiln_pack *pack, const kiln_symbol_record *kernel) {
    const kiln_traits_record *traits = kiln_view_traits(pack->view, kernel->sites.first);
    return !kernel->sites.count || (traits && traits->block_threads);
}

static kiln_status check_config(kiln_pack *pack, uint32_t *index, const kiln_launch_config *config,
                                void **args, kiln_launch_extras *out) {
    const kiln_symbol_record *kernel = kiln_view_record(pack->view, KILN_TABLE_KERNELS, *index);
    if (has_zero(config->block) && !brings_its_block(pack, kernel))
        return KILN_FAIL(KILN_ERROR_ARGUMENT,
                         "the block is %u x %u x %u; an unused dimension is 1, not 0",
                         config->block.x, config->block.y, config->block.z);
    if (!args && kernel->params.count)
        return KILN_FAIL(KILN_ERROR_ARGUMENT, "it takes %u arguments, but args is NULL",
                         kernel->params.count);
    return config->option_count ? read_options(pack, config, index, out) : KILN_OK;
}

static __attribute__((noinline, cold)) kiln_status blame(kiln_pack *pack, kiln_device *device,
                                                         uint32_t index,
                                                         const kiln_launch_config *config,
                                                         kiln_status status) {
    kiln_error_append(" [grid %u x %u x %u, block %u x %u x %u, %u shared bytes]", config->grid.x,
                      config->grid.y, config->grid.z, config->block.x, config->block.y,
                      config->block.z, config->shared_bytes);
    return kiln_pack_blame(pack, device, index, status);
}

static __attribute__((noinline)) kiln_status launch_in_general(kiln_device *device, kiln_pack *pack,
                                                               const kiln_launch_config *config,
                                                               void **args, uint32_t index) {
    if (!device || !config)
        return KILN_FAIL(KILN_ERROR_ARGUMENT,
                         "a launch needs a device and a configuration, but one is NULL");
    KILN_TRY(kiln_pack_ready(pack));
    kiln_launch_extras extras = {0};
    kiln_status status = check_config(pack, &index, config, args, &extras);
    if (status != KILN_OK)
        return kiln_pack_blame(pack, device, index, status);
    if (has_zero(config->grid))
        return KILN_OK;

    kiln_function *function = kiln_pack_loaded(pack, device, index);
    if (!function ||
        config->shared_bytes >
            atomic_load_explicit(&function->shared_limit, memory_order_acquire) ||
        (function->traits && function->traits->shared_bytes > function->shared_limit))
        KILN_TRY(kiln_pack_function(pack, device, index, config->shared_bytes, &function));

    /* In code for an older GPU the wait was compiled out, so an overlap would be a data race. */
    extras.programmatic &= function->can_overlap;
    if (function->traits)
        status = kiln_launch_with_traits(device, pack, index, config, args, &extras);
    else
        status = device->driver->launch(device, &function->loaded, config, args,
                                        kiln_extras_if_any(&extras));
    return status == KILN_OK ? KILN_OK : blame(pack, device, index, config, status);
}

/* Most launches are of a loaded kernel, with no options. They pass through as little code as can
 * be, since the driver's own launch pushes this out of the processor's caches every time. */
kiln_status kiln_pack_launch(kiln_device *device, kiln_pack *pack, const kiln_launch_config *config,
                             void **args, uint32_t index) {
    kiln_function *function = device && config ? kiln_pack_loaded(pack, device, index) : NULL;
    if (!function || function->traits || !args || config->option_count || has_zero(config->grid) ||
        has_zero(config->block) ||
        config->shared_bytes > atomic_load_explicit(&function->shared_limit, memory_order_acquire))
        return launch_in_general(device, pack, config, args, index);
    kiln_status status = device->driver->launch(device, &function->loaded, config, args, NULL);
    return status == KILN_OK ? KILN_OK : blame(pack, device, index, config, status);
}

kiln_status kiln_launch(kiln_device *device, kiln_kernel *kernel, const kiln_launch_config *config,
                        void **args) {
    KILN_REQUIRE(kernel);
    return kiln_pack_launch(device, kernel->pack, config, args, kiln_kernel_index(kernel));
}

kiln_status kiln_kernel_occupancy(kiln_device *device, kiln_kernel *kernel, uint32_t block_threads,
                                  uint32_t shared_bytes, uint32_t *out_blocks) {
    KILN_REQUIRE(device && kernel && out_blocks);
    uint32_t index = kiln_kernel_index(kernel);
    kiln_function *function;
    int blocks = 0;
    KILN_TRY(kiln_pack_function(kernel->pack, device, index, shared_bytes, &function));
    if (function->traits && function->traits->block_threads) {
        block_threads = function->traits->block_threads;
        shared_bytes = function->traits->shared_bytes;
    }
    if (block_threads == 0 || block_threads > INT_MAX)
        return KILN_FAIL(KILN_ERROR_ARGUMENT, "a block cannot have %u threads", block_threads);
    kiln_status status = device->driver->occupancy(device, function->loaded.handle,
                                                   (int)block_threads, shared_bytes, &blocks);
    *out_blocks = (uint32_t)blocks;
    return kiln_pack_blame(kernel->pack, device, index, status);
}
