/* NVIDIA. An import belongs to a context. */
#include "vendor.h"

#include "cuda/cuda_context.h"

static const char *error_name(int result) {
    const char *name = NULL;
    if (kiln_cuda.cuGetErrorName)
        kiln_cuda.cuGetErrorName(result, &name);
    return name;
}

typedef struct {
    int (*cuDeviceGetUuid_v2)(void *, int);
    int (*cuDeviceGetLuid)(void *, unsigned *, int);
} identity_functions;

static kiln_status identify(kiln_link *link, const kiln_adapter_id *wanted, kiln_identity *out) {
    bool needs_luid = wanted->has_luid && !wanted->has_uuid;
    // clang-format off
    const kiln_import imports[] = {
        {.name = "cuDeviceGetUuid_v2", .offset = offsetof(identity_functions, cuDeviceGetUuid_v2), .required = wanted->has_uuid},
        {.name = "cuDeviceGetLuid", .offset = offsetof(identity_functions, cuDeviceGetLuid), .required = needs_luid},
        {0}};
    // clang-format on
    identity_functions get;
    KILN_TRY(kiln_link_bind(link, imports, &get));
    unsigned node_mask;
    out->id.has_uuid =
        get.cuDeviceGetUuid_v2 && get.cuDeviceGetUuid_v2(out->id.uuid, link->device->handle) == 0;
    /* This fails on Linux, and for a GPU in TCC mode. */
    out->id.has_luid = get.cuDeviceGetLuid &&
                       get.cuDeviceGetLuid(out->id.luid, &node_mask, link->device->handle) == 0;
    return KILN_OK;
}

static kiln_status check_semaphore(kiln_link *link, kiln_semaphore_kind kind) {
    int able = 1;
    if (kind == KILN_SEMAPHORE_TIMELINE_FD || kind == KILN_SEMAPHORE_TIMELINE_NT)
        KILN_TRY(kiln_link_check(link,
                                 kiln_cuda.cuDeviceGetAttribute(&able, KILN_CU_TIMELINE_SEMAPHORES,
                                                                link->device->handle),
                                 "cuDeviceGetAttribute"));
    return able ? KILN_OK
                : KILN_FAIL(KILN_ERROR_UNSUPPORTED,
                            "%s imports no timeline semaphores; use binary ones",
                            link->device->info.id);
}

static void describe_image(const kiln_memory_layout *layout, kiln_external_mipmap *out) {
    /* CUarray_format, for 8, 16 and 32 bits. */
    static const int formats[][3] = {[KILN_CHANNEL_SIGNED] = {0x08, 0x09, 0x0a},
                                     [KILN_CHANNEL_UNSIGNED] = {0x01, 0x02, 0x03},
                                     [KILN_CHANNEL_FLOAT] = {0, 0x10, 0x20}};
    const kiln_image_shape *image = &layout->image;
    out->cuda = (kiln_cuda_mipmap){
        .offset = layout->offset,
        .array = {.width = image->width,
                  .height = image->height,
                  .format = formats[image->channel_kind][image->channel_bits / 16],
                  .channels = image->channels,
                  .flags = KILN_ARRAY_SURFACE |
                           (image->render_target ? KILN_ARRAY_COLOR_ATTACHMENT : 0U)},
        .levels = image->levels};
}

/* The same choice as a launch makes. */
static kiln_status choose_context(kiln_link *link) {
    void *current = NULL;
    int handle;
    if (kiln_cuda.cuCtxGetCurrent(&current) != 0 || !current ||
        kiln_cuda.cuCtxGetDevice(&handle) != 0 || handle != link->device->handle) {
        KILN_TRY(kiln_link_check(link,
                                 kiln_cuda.cuDevicePrimaryCtxRetain(&current, link->device->handle),
                                 "cuDevicePrimaryCtxRetain"));
        link->holds_primary = true;
    }
    link->context = current;
    return KILN_OK;
}

static kiln_status enter(kiln_link *link, int *out_previous) {
    *out_previous = 0;
    if (!link->context)
        KILN_TRY(choose_context(link));
    return kiln_link_check(link, kiln_cuda.cuCtxPushCurrent_v2(link->context), "cuCtxPushCurrent");
}

static void leave(const kiln_link *link, int previous) {
    (void)link;
    (void)previous;
    void *popped;
    kiln_cuda.cuCtxPopCurrent_v2(&popped);
}

#define IMPORT(field, cuda, hip, parameters) KILN_CALL_IMPORT(field, cuda)
static const kiln_import memory_calls[] = {KILN_MEMORY_CALLS(IMPORT){0}};
static const kiln_import image_calls[] = {KILN_IMAGE_CALLS(IMPORT){0}};
static const kiln_import semaphore_calls[] = {KILN_SEMAPHORE_CALLS(IMPORT){0}};

const kiln_interop_vendor kiln_interop_cuda = {
    .driver = &kiln_cuda_driver,
    .memory_calls = memory_calls,
    .image_calls = image_calls,
    .semaphore_calls = semaphore_calls,
    .takes_fd = true,
    .error_name = error_name,
    .identify = identify,
    .check_semaphore = check_semaphore,
    .describe_image = describe_image,
    .enter = enter,
    .leave = leave,
};
