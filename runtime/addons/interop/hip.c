/* AMD. An import belongs to the device that was current. */
#include "vendor.h"

#include <stdlib.h>
#include <string.h>

static const char *error_name(const kiln_link *link, int result) {
    return link->hip.error_name ? link->hip.error_name(result) : NULL;
}

/* "0000:03:00.0" */
static bool parse_location(const char *text, uint32_t out[4]) {
    for (int i = 0; i < 4; i++) {
        char *end;
        out[i] = (uint32_t)strtoul(text, &end, 16);
        if (end == text || *end != "::."[i])
            return false;
        text = end + 1;
    }
    return true;
}

static kiln_status identify(kiln_link *link, const kiln_adapter_id *wanted, kiln_identity *out) {
    struct {
        int (*uuid)(void *, int);
        int (*location)(char *, int, int);
        int (*properties)(void *, int);
    } get;
    const char *names =
        wanted->has_luid && !wanted->has_uuid
            ? "?hipDeviceGetUuid\0?hipDeviceGetPCIBusId\0!hipGetDevicePropertiesR0600\0"
            : "?hipDeviceGetUuid\0!hipDeviceGetPCIBusId\0?hipGetDevicePropertiesR0600\0";
    KILN_TRY(kiln_link_bind(link, names, &get));
    int ordinal = link->device->ordinal;
    char text[32] = "";
    _Alignas(16) char properties[KILN_HIP_R0600_PROPERTIES_BYTES] = {0};
    out->id.has_uuid = get.uuid && get.uuid(out->id.uuid, ordinal) == 0;
    out->has_location = get.location && get.location(text, sizeof text - 1, ordinal) == 0 &&
                        parse_location(text, out->location);
    out->id.has_luid = get.properties && get.properties(properties, ordinal) == 0;
    memcpy(out->id.luid, properties + KILN_HIP_R0600_LUID_OFFSET, sizeof out->id.luid);
    return KILN_OK;
}

/* HIP has these entry points and kinds everywhere, but implements only some, and only on Windows.
 */
static kiln_status check_semaphore(kiln_link *link, kiln_semaphore_kind kind) {
    bool mutex = kind == KILN_SEMAPHORE_KEYED_MUTEX_NT || kind == KILN_SEMAPHORE_KEYED_MUTEX_KMT;
    if (!mutex && kind != KILN_SEMAPHORE_OPAQUE_FD && kind != KILN_SEMAPHORE_TIMELINE_FD)
        return KILN_OK;
    return KILN_FAIL(KILN_ERROR_UNSUPPORTED,
                     "%s: HIP imports no %s; wait on the CPU, and with kiln_sync",
                     link->device->info.id, mutex ? "keyed mutexes" : "semaphores on Linux");
}

static void describe_image(const kiln_memory_layout *layout, kiln_external_mipmap *out) {
    const kiln_image_shape *image = &layout->image;
    out->hip = (kiln_hip_mipmap){.offset = layout->offset,
                                 .kind = (int)image->channel_kind,
                                 .width = image->width,
                                 .height = image->height,
                                 .flags = KILN_ARRAY_SURFACE,
                                 .levels = image->levels};
    for (uint32_t i = 0; i < image->channels; i++)
        out->hip.bits[i] = (int)image->channel_bits;
}

static kiln_status enter(kiln_link *link, int *out_previous) {
    KILN_TRY(kiln_link_check(link, link->hip.current(out_previous), "hipGetDevice"));
    return kiln_link_check(link, link->hip.select(link->device->ordinal), "hipSetDevice");
}

static void leave(const kiln_link *link, int previous) {
    link->hip.select(previous);
}

const kiln_interop_vendor kiln_interop_hip = {
    .variable = "KILN_HIP_LIBRARY",
    KILN_HIP_FILES,
    .calls = KILN_HIP_FUNCTIONS(KILN_DYNLIB_NAME) "?hipGetErrorName\0",
    .memory_calls = KILN_MEMORY_CALLS(KILN_HIP_CALL),
    .image_calls = KILN_IMAGE_CALLS(KILN_HIP_CALL),
    .semaphore_calls = KILN_SEMAPHORE_CALLS(KILN_HIP_CALL),
    .error_name = error_name,
    .identify = identify,
    .check_semaphore = check_semaphore,
    .describe_image = describe_image,
    .enter = enter,
    .leave = leave,
};
