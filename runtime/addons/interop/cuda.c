/* NVIDIA. An import belongs to a context. */
#include "vendor.h"

static const char *error_name(const kiln_link *link, int result) {
    const char *name = NULL;
    if (link->cu.error_name)
        link->cu.error_name(result, &name);
    return name;
}

static kiln_status identify(kiln_link *link, const kiln_adapter_id *wanted, kiln_identity *out) {
    struct {
        int (*uuid)(void *, int);
        int (*luid)(void *, unsigned *, int);
    } get;
    const char *names = wanted->has_uuid   ? "!cuDeviceGetUuid_v2\0?cuDeviceGetLuid\0"
                        : wanted->has_luid ? "?cuDeviceGetUuid_v2\0!cuDeviceGetLuid\0"
                                           : "?cuDeviceGetUuid_v2\0?cuDeviceGetLuid\0";
    KILN_TRY(kiln_link_bind(link, names, &get));
    unsigned node_mask;
    out->id.has_uuid = get.uuid && get.uuid(out->id.uuid, link->device->handle) == 0;
    /* This fails on Linux, and for a GPU in TCC mode. */
    out->id.has_luid = get.luid && get.luid(out->id.luid, &node_mask, link->device->handle) == 0;
    return KILN_OK;
}

static kiln_status check_semaphore(kiln_link *link, kiln_semaphore_kind kind) {
    int able = 1;
    if (kind == KILN_SEMAPHORE_TIMELINE_FD || kind == KILN_SEMAPHORE_TIMELINE_NT)
        KILN_TRY(kiln_link_check(
            link,
            link->cu.device_attribute(&able, KILN_CU_TIMELINE_SEMAPHORES, link->device->handle),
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
    if (link->cu.current(&current) != 0 || !current || link->cu.current_device(&handle) != 0 ||
        handle != link->device->handle) {
        KILN_TRY(kiln_link_check(link, link->cu.retain(&current, link->device->handle),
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
    return kiln_link_check(link, link->cu.push(link->context), "cuCtxPushCurrent");
}

static void leave(const kiln_link *link, int previous) {
    (void)previous;
    void *popped;
    link->cu.pop(&popped);
}

const kiln_interop_vendor kiln_interop_cuda = {
    .variable = "KILN_CUDA_LIBRARY",
    KILN_CUDA_FILES,
    .calls = KILN_CUDA_FUNCTIONS(KILN_DYNLIB_NAME),
    .memory_calls = KILN_MEMORY_CALLS(KILN_CUDA_CALL),
    .image_calls = KILN_IMAGE_CALLS(KILN_CUDA_CALL),
    .semaphore_calls = KILN_SEMAPHORE_CALLS(KILN_CUDA_CALL),
    .takes_fd = true,
    .error_name = error_name,
    .identify = identify,
    .check_semaphore = check_semaphore,
    .describe_image = describe_image,
    .enter = enter,
    .leave = leave,
};
