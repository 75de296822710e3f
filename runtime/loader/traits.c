/* Launches in which the pack has a say: Triton's geometry and specializations, and scratch. */
#include "pack.h"
#include "pool.h"

#include <inttypes.h>
#include <stdlib.h>

enum { ARGUMENTS_ON_STACK = 128 };

static kiln_status check_rules(kiln_view *view, kiln_range params, kiln_range rules, void **args) {
    const kiln_rule_record *rule = kiln_view_record(view, KILN_TABLE_RULES, rules.first);
    for (const kiln_rule_record *end = rule + rules.count; rule < end; rule++) {
        if (rule->param >= params.count)
            continue;
        const kiln_param_record *param =
            kiln_view_record(view, KILN_TABLE_PARAMS, params.first + rule->param);
        uint64_t value = 0;
        memcpy(&value, args[rule->param], param->size < sizeof value ? param->size : sizeof value);
        if (value & (rule->divisor - 1))
            return KILN_FAIL(KILN_ERROR_ARGUMENT,
                             "argument %u is 0x%" PRIx64
                             ", but the kernel was compiled for a multiple of %u; align it, or "
                             "compile the kernel without that promise",
                             rule->param, value, rule->divisor);
    }
    return KILN_OK;
}

static kiln_status size_scratch(const kiln_traits_record *traits, kiln_dim3 grid, size_t *out) {
    const uint32_t factors[] = {grid.x, grid.y, grid.z, traits->cluster > 1 ? traits->cluster : 1};
    *out = traits->scratch_bytes;
    for (size_t i = 0; i < sizeof factors / sizeof *factors; i++)
        if (__builtin_mul_overflow(*out, factors[i], out) || *out > PTRDIFF_MAX)
            return KILN_FAIL(KILN_ERROR_MEMORY,
                             "%u bytes of scratch for each block overflow; launch a smaller grid",
                             traits->scratch_bytes);
    return KILN_OK;
}

kiln_status kiln_kernel_scratch(kiln_device *device, kiln_kernel *kernel, kiln_dim3 grid,
                                size_t *out_bytes, size_t *out_alignment) {
    KILN_REQUIRE(device && kernel && out_bytes);
    kiln_function *function;
    KILN_TRY(kiln_pack_function(kernel->pack, device, kiln_kernel_index(kernel), 0, &function));
    *out_bytes = 0;
    if (out_alignment)
        *out_alignment = function->traits ? function->traits->scratch_align : 1;
    return function->traits ? size_scratch(function->traits, grid, out_bytes) : KILN_OK;
}

static kiln_status apply_geometry(const kiln_traits_record *traits, kiln_launch_config *config,
                                  kiln_launch_extras *extras) {
    if (traits->block_threads) {
        config->block = (kiln_dim3){traits->block_threads, 1, 1};
        config->shared_bytes = traits->shared_bytes;
    }
    if (traits->cluster > 1) {
        extras->cluster = (kiln_dim3){traits->cluster, 1, 1};
        extras->spread_cluster = true;
        if (__builtin_mul_overflow(config->grid.x, traits->cluster, &config->grid.x))
            return KILN_FAIL(KILN_ERROR_ARGUMENT, "the grid overflows with %u blocks for each",
                             traits->cluster);
    }
    extras->cooperative = extras->cooperative || (traits->flags & KILN_TRAIT_COOPERATIVE);
    extras->programmatic = extras->programmatic || (traits->flags & KILN_TRAIT_PROGRAMMATIC);
    return KILN_OK;
}

typedef struct {
    kiln_device *device;
    kiln_loaded_kernel *kernel;
    kiln_launch_config config;
    kiln_launch_extras *extras;
    void **args, *scratch; /* one of `args` points at `scratch` */
} prepared;

static kiln_status queue(prepared *job) {
    return job->device->driver->launch(job->device, job->kernel, &job->config, job->args,
                                       kiln_extras_if_any(job->extras));
}

static kiln_status queue_with_scratch(prepared *job, size_t bytes, size_t alignment) {
    const kiln_scratch *own = job->extras->scratch;
    if (!own) {
        kiln_lease lease;
        /* It could overlap the kernel before it, which may have had the same buffer. */
        job->extras->programmatic = false;
        KILN_TRY(kiln_pool_take(job->device, job->config.stream, bytes, &lease, &job->scratch));
        return kiln_pool_return(&lease, queue(job));
    }
    bool allocates = !own->memory && own->allocate;
    job->scratch =
        allocates ? own->allocate(own->context, bytes, alignment, job->config.stream) : own->memory;
    bool fits = job->scratch && (allocates || own->bytes >= bytes) &&
                (uintptr_t)job->scratch % alignment == 0;
    kiln_status refusal = allocates ? KILN_ERROR_MEMORY : KILN_ERROR_ARGUMENT;
    kiln_status status =
        fits ? queue(job)
             : KILN_FAIL(refusal,
                         "it needs %zu bytes of scratch, aligned to %zu, and KILN_LAUNCH_SCRATCH "
                         "gave %zu at %p",
                         bytes, alignment, allocates && job->scratch ? bytes : own->bytes,
                         job->scratch);
    if (allocates && job->scratch && own->release)
        own->release(own->context, job->scratch, job->config.stream);
    return status;
}

kiln_status kiln_launch_with_traits(kiln_device *device, kiln_pack *pack, uint32_t index,
                                    const kiln_launch_config *config, void **args,
                                    kiln_launch_extras *extras) {
    kiln_function *function = kiln_pack_loaded(pack, device, index);
    const kiln_traits_record *traits = function->traits;
    kiln_range params =
        ((const kiln_symbol_record *)kiln_view_record(pack->view, KILN_TABLE_KERNELS, index))
            ->params;
    void *nearby[ARGUMENTS_ON_STACK + KILN_MAX_HIDDEN];
    prepared job = {.device = device,
                    .kernel = &function->loaded,
                    .config = *config,
                    .extras = extras,
                    .args = nearby};
    size_t bytes;
    KILN_TRY(check_rules(pack->view, params, traits->rules, args));
    KILN_TRY(size_scratch(traits, config->grid, &bytes));
    KILN_TRY(apply_geometry(traits, &job.config, extras));
    extras->programmatic &= function->can_overlap;
    if (params.count > ARGUMENTS_ON_STACK)
        job.args = malloc(((size_t)params.count + KILN_MAX_HIDDEN) * sizeof *job.args);
    if (!job.args)
        return KILN_NO_MEMORY();

    uint64_t null = 0, grid = job.config.grid.x | (uint64_t)job.config.grid.y << 32;
    void **next = job.args;
    for (uint32_t i = 0; i < params.count; i++)
        *next++ = args[i];
    for (const char *kind = kiln_view_string(pack->view, traits->hidden); *kind; kind++)
        *next++ = *kind == KILN_HIDDEN_SCRATCH ? (void *)&job.scratch
                  : *kind == KILN_HIDDEN_GRID  ? &grid
                                               : &null;

    kiln_status status =
        bytes ? queue_with_scratch(&job, bytes, traits->scratch_align) : queue(&job);
    if (job.args != nearby)
        free(job.args);
    return status;
}
