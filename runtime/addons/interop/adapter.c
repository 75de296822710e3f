/* Tells whether a compute device and a graphics adapter are the same GPU. */
#include "vendor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static kiln_status identify(kiln_device *device, const kiln_adapter_id *wanted,
                            kiln_identity *out) {
    static const kiln_adapter_id zeros;
    kiln_link link;
    *out = (kiln_identity){0};
    KILN_TRY(kiln_link_open(device, &link));
    KILN_TRY(link.vendor->identify(&link, wanted, out));
    /* Drivers report an id that they do not have as zeros. */
    out->id.has_uuid &= memcmp(out->id.uuid, zeros.uuid, sizeof zeros.uuid) != 0;
    out->id.has_luid &= memcmp(out->id.luid, zeros.luid, sizeof zeros.luid) != 0;
    return KILN_OK;
}

/* AMD's Vulkan drivers make their UUID of the PCI location, and HIP its own of a serial number. */
static bool matches(const kiln_identity *own, const kiln_adapter_id *id) {
    return (id->has_luid && own->id.has_luid && !memcmp(id->luid, own->id.luid, sizeof id->luid)) ||
           (id->has_uuid && own->id.has_uuid && !memcmp(id->uuid, own->id.uuid, sizeof id->uuid)) ||
           (id->has_uuid && own->has_location && !memcmp(id->uuid, own->location, sizeof id->uuid));
}

static void append_bytes(const char *label, const uint8_t *bytes, size_t count) {
    kiln_error_append(" %s ", label);
    for (size_t i = 0; i < count; i++)
        kiln_error_append("%02x", bytes[i]);
}

static void append_id(const kiln_adapter_id *id) {
    if (id->has_uuid)
        append_bytes("UUID", id->uuid, sizeof id->uuid);
    if (id->has_luid)
        append_bytes("LUID", id->luid, sizeof id->luid);
    if (!id->has_uuid && !id->has_luid)
        kiln_error_append(" no UUID or LUID");
}

static kiln_status require_id(const kiln_adapter_id *id) {
    return id->has_uuid || id->has_luid
               ? KILN_OK
               : KILN_FAIL(KILN_ERROR_ARGUMENT, "the adapter id has neither a UUID nor a LUID");
}

kiln_status kiln_device_adapter(kiln_device *device, kiln_adapter_id *out) {
    KILN_REQUIRE(device && out);
    kiln_identity own;
    KILN_TRY(identify(device, &(kiln_adapter_id){0}, &own));
    *out = own.id;
    return KILN_OK;
}

kiln_status kiln_device_check_adapter(kiln_device *device, const kiln_adapter_id *id) {
    KILN_REQUIRE(device && id);
    KILN_TRY(require_id(id));
    kiln_identity own;
    KILN_TRY(identify(device, id, &own));
    if (matches(&own, id))
        return KILN_OK;
    kiln_error_set("%s (%s) has", device->info.id, device->info.name);
    append_id(&own.id);
    kiln_error_append(", and the graphics adapter");
    append_id(id);
    kiln_error_append("; use the same GPU for both");
    return KILN_ERROR_WRONG_ADAPTER;
}

static kiln_status open_if_matching(const char *which, const kiln_adapter_id *id,
                                    kiln_device **out) {
    kiln_device *device;
    KILN_TRY(kiln_device_open(which, &device));
    kiln_status status = kiln_device_check_adapter(device, id);
    if (status == KILN_OK)
        *out = device;
    else
        kiln_device_close(device);
    return status;
}

kiln_status kiln_device_open_adapter(const kiln_adapter_id *id, kiln_device **out) {
    KILN_REQUIRE(id && out);
    *out = NULL;
    KILN_TRY(require_id(id));
    const kiln_driver *const drivers[] = {&kiln_cuda_driver, &kiln_hip_driver};
    char tried[KILN_ERROR_BYTES] = "", which[sizeof(*out)->info.id];
    kiln_status verdict = KILN_ERROR_NO_DEVICE;
    for (size_t driver = 0; driver < sizeof drivers / sizeof(void *); driver++) {
        for (int ordinal = 0; ordinal < KILN_DEVICES_PER_DRIVER; ordinal++) {
            snprintf(which, sizeof which, "%s:%d", drivers[driver]->name, ordinal);
            kiln_status status = open_if_matching(which, id, out);
            if (status == KILN_OK)
                return KILN_OK;
            bool is_there =
                status == KILN_ERROR_WRONG_ADAPTER || status == KILN_ERROR_NO_ENTRY_POINT;
            size_t used = strlen(tried);
            if (is_there || ordinal == 0)
                snprintf(tried + used, sizeof tried - used, " %s.", kiln_last_error());
            if (!is_there)
                break;
            /* A device that cannot say which it is may yet be the right one. */
            if (verdict != KILN_ERROR_NO_ENTRY_POINT)
                verdict = status;
        }
    }
    return KILN_FAIL(verdict, "no compute device matches the graphics adapter.%s", tried);
}
