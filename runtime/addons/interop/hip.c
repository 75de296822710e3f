/* AMD. An import belongs to the device that was current. */
#include "vendor.h"

#include "hip/hip_device.h"

#include <stdlib.h>
#include <string.h>

static const char *error_name(int result) {
    return kiln_hip.hipGetErrorName ? kiln_hip.hipGetErrorName(result) : NULL;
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

typedef struct {
    int (*hipDeviceGetUuid)(void *, int);
    int (*hipDeviceGetPCIBusId)(char *, int, int);
    int (*hipGetDevicePropertiesR0600)(void *, int);
} identity_functions;

static kiln_status identify(kiln_link *link, const kiln_adapter_id *wanted, kiln_identity *out) {
    bool needs_luid = wanted->has_luid && !wanted->has_uuid;
    // clang-format off
    const kiln_import imports[] = {
        {.name = "hipDeviceGetUuid", .offset = offsetof(identity_functions, hipDeviceGetUuid)},
        {.name = "hipDeviceGetPCIBusId", .offset = offsetof(identity_functions, hipDeviceGetPCIBusId), .required = !needs_luid},
        {.name = "hipGetDevicePropertiesR0600", .offset = offsetof(identity_functions, hipGetDevicePropertiesR0600), .required = needs_luid},
        {0}};
    // clang-format on
    identity_functions get;
    KILN_TRY(kiln_link_bind(link, imports, &get));
    int ordinal = link->device->ordinal;
    char text[32] = "";
    _Alignas(16) char properties[KILN_HIP_R0600_PROPERTIES_BYTES] = {0};
    out->id.has_uuid = get.hipDeviceGetUuid && get.hipDeviceGetUuid(out->id.uuid, ordinal) == 0;
    out->has_location = get.hipDeviceGetPCIBusId &&
                        get.hipDeviceGetPCIBusId(text, sizeof text - 1, ordinal) == 0 &&
                        parse_location(text, out->location);
    out->id.has_luid = get.hipGetDevicePropertiesR0600 &&
                       get.hipGetDevicePropertiesR0600(properties, ordinal) == 0;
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
    KILN_TRY(kiln_link_check(link, kiln_hip.hipGetDevice(out_previous), "hipGetDevice"));
    return kiln_link_check(link, kiln_hip.hipSetDevice(link->device->ordinal), "hipSetDevice");
}

static void leave(const kiln_link *link, int previous) {
    (void)link;
    kiln_hip.hipSetDevice(previous);
}

#define IMPORT(field, cuda, hip, parameters) KILN_CALL_IMPORT(field, hip)
static const kiln_import memory_calls[] = {KILN_MEMORY_CALLS(IMPORT){0}};
static const kiln_import image_calls[] = {KILN_IMAGE_CALLS(IMPORT){0}};
static const kiln_import semaphore_calls[] = {KILN_SEMAPHORE_CALLS(IMPORT){0}};

const kiln_interop_vendor kiln_interop_hip = {
    .driver = &kiln_hip_driver,
    .memory_calls = memory_calls,
    .image_calls = image_calls,
    .semaphore_calls = semaphore_calls,
    .error_name = error_name,
    .identify = identify,
    .check_semaphore = check_semaphore,
    .describe_image = describe_image,
    .enter = enter,
    .leave = leave,
};
