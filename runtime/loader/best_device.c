/* The best device that one library has images for. */
#include "device.h"
#include "log.h"
#include "pack.h"

#include <stdio.h>

typedef struct {
    kiln_view *view;
    kiln_status verdict; /* the status, if no device serves */
    bool gpu_is_broken;  /* a GPU's driver is installed, but does not work or is too old */
    char reasons[KILN_ERROR_BYTES];
} search;

static bool has_images_for(kiln_view *view, kiln_vendor vendor) {
    for (uint32_t i = 0; i < kiln_view_count(view, KILN_TABLE_IMAGES); i++) {
        kiln_target target;
        if (kiln_target_parse(kiln_view_string(view, kiln_view_image(view, i)->target), &target) &&
            target.vendor == vendor)
            return true;
    }
    return false;
}

/* Keeps the thread's error message as the reason against a driver or device. */
static void pass_over(search *state, const char *name, kiln_status status, bool broken) {
    size_t used = strlen(state->reasons);
    snprintf(state->reasons + used, sizeof state->reasons - used, " [%s] %s.", name,
             kiln_last_error());
    kiln_log("passed over %s: %s", name, kiln_last_error());
    if (!state->gpu_is_broken && (broken || state->verdict == KILN_ERROR_NO_DRIVER))
        state->verdict = status;
    state->gpu_is_broken |= broken;
}

static bool can_run(search *state, kiln_device *device) {
    kiln_status status = kiln_select_all(state->view, &device->platform);
    if (status == KILN_OK)
        return true;
    kiln_saved_error reason;
    kiln_error_save(&reason);
    const kiln_platform with_any_driver = {.target = device->platform.target};
    bool has_images = kiln_select_all(state->view, &with_any_driver) == KILN_OK;
    kiln_error_restore_if_ok(&reason, KILN_OK);
    pass_over(state, device->info.id, status, has_images);
    return false;
}

static kiln_device *best_of_driver(search *state, unsigned number) {
    const kiln_driver *driver = kiln_drivers[number];
    int count = 0;
    kiln_status status = kiln_device_count(number, &count);
    if (status == KILN_OK && count == 0)
        status = KILN_FAIL(KILN_ERROR_NO_DEVICE, "the driver reports no device");
    if (status != KILN_OK) {
        bool installed = driver->library && driver->library->installed;
        pass_over(state, driver->name, status, installed && status != KILN_ERROR_NO_DEVICE);
        return NULL;
    }
    for (int ordinal = 0; ordinal < count; ordinal++) {
        kiln_device *device;
        status = kiln_device_get(number, ordinal, &device);
        if (status != KILN_OK)
            pass_over(state, driver->name, status, status != KILN_ERROR_UNSUPPORTED);
        else if (can_run(state, device))
            return device;
    }
    return NULL;
}

static kiln_status choose(void *context, kiln_device **out) {
    const kiln_pack *pack = context;
    search state = {.view = pack->view, .verdict = KILN_ERROR_NO_DRIVER};
    KILN_TRY(kiln_device_from_environment(out));
    if (*out)
        return kiln_select_all(state.view, &(*out)->platform);
    bool has_no_images = kiln_view_count(state.view, KILN_TABLE_IMAGES) == 0;
    for (unsigned number = 0; number < KILN_DRIVER_COUNT; number++) {
        if (!has_no_images && !has_images_for(state.view, kiln_drivers[number]->vendor))
            continue;
        if (number == KILN_DRIVER_host && state.gpu_is_broken)
            return KILN_FAIL(state.verdict,
                             "library '%s': a GPU's driver is installed but cannot be used.%s To "
                             "run on the CPU instead, set KILN_DEVICE=host",
                             state.view->name, state.reasons);
        *out = best_of_driver(&state, number);
        if (*out)
            return KILN_OK;
    }
    return KILN_FAIL(state.verdict, "library '%s' has no usable device.%s", state.view->name,
                     state.reasons);
}

kiln_status kiln_library_device_open(kiln_library *library, kiln_device **out) {
    kiln_pack *pack;
    KILN_REQUIRE(library && out);
    *out = NULL;
    KILN_TRY(kiln_library_pack(library, &pack));
    KILN_TRY(kiln_pack_ready(pack));
    return kiln_device_open_chosen(choose, pack, out);
}
