/* Which of a module's images go to the runtime. The shim does not have the last word: it decodes
 * every image that the runtime might take, and the runtime chooses among them as it would have. */
#include "beside.h"
#include "log.h"
#include "shim.h"

#include <time.h>

void kiln_shim_add_device(kiln_shim_devices *devices, const char *name) {
    kiln_target target;
    if (!kiln_target_parse(name, &target)) {
        devices->unknown = true;
        return;
    }
    for (unsigned i = 0; i < devices->count; i++)
        if (strcmp(kiln_target_name(&devices->targets[i]).text, kiln_target_name(&target).text) ==
            0)
            return;
    if (devices->count < KILN_SHIM_MAX_DEVICES)
        devices->targets[devices->count++] = target;
    else
        devices->unknown = true;
}

const kiln_image_record *kiln_shim_image(const kiln_shim_choice *choice, uint32_t place) {
    return kiln_view_image(choice->view, choice->module->images.first + place);
}

static const char *target_of(const kiln_shim_choice *choice, uint32_t place) {
    return kiln_view_string(choice->view, kiln_shim_image(choice, place)->target);
}

static const char *missing_file(const kiln_shim_choice *choice, uint32_t place) {
    return kiln_beside_missing(choice->view, choice->module->images.first + place);
}

unsigned kiln_shim_rank(const kiln_shim_choice *choice, uint32_t place, const kiln_target *device,
                        kiln_target *out_target) {
    const char *why;
    if (kiln_shim_image(choice, place)->flags & KILN_IMAGE_FOREIGN)
        return 0;
    if (!kiln_target_parse(target_of(choice, place), out_target))
        return 0;
    unsigned rank = kiln_target_rank(out_target, device, &why);
    const char *missing = rank ? missing_file(choice, place) : NULL;
    if (missing)
        kiln_log("shim: the %s image is in %s, which is missing", target_of(choice, place),
                 missing);
    return missing ? 0 : rank;
}

static double milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

kiln_status kiln_shim_decode(kiln_shim_choice *choice, uint32_t place, char *out) {
    const kiln_image_record *image = kiln_shim_image(choice, place);
    double start = milliseconds();
    kiln_status status =
        kiln_view_decode_into(choice->view, choice->module->images.first + place, out);
    if (status != KILN_OK) {
        choice->damaged = place;
        return status;
    }
    memset(out + image->size, 0, KILN_BLOCK_SLACK);
    if (image->size)
        kiln_log("shim: library '%s', module '%s': decoded %s, %.0f kB in %.1f ms",
                 choice->view->name, kiln_view_string(choice->view, choice->module->name),
                 target_of(choice, place), image->size / 1e3, milliseconds() - start);
    return KILN_OK;
}

static kiln_status open_pack(const kiln_shrunk_record *record, kiln_view **out) {
    kiln_enable_model();
    kiln_enable_extreme();
    kiln_enable_beside();
    kiln_view *view;
    KILN_TRY(kiln_view_open((const char *)record + record->pack, record->pack_size, &view));
    kiln_status status = kiln_view_check_index(view);
    if (status == KILN_OK && (view->flags & KILN_PACK_HAS_BESIDE))
        status = kiln_beside->open(view, NULL);
    if (status == KILN_OK)
        *out = view;
    else
        kiln_view_close(view);
    return status;
}

static kiln_status find_module(kiln_shim_module *module, kiln_shim_choice *out) {
    const kiln_shrunk_record *record = module->record;
    kiln_shim_binary *binary = module->binary;
    if (record->version != KILN_SHRUNK_VERSION)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED,
                         "the binary was shrunk by another version of kiln, or is damaged");
    kiln_lock_acquire(&binary->opening);
    kiln_status status = binary->view ? KILN_OK : open_pack(record, &binary->view);
    kiln_lock_release(&binary->opening);
    KILN_TRY(status);
    if (record->module >= kiln_view_count(binary->view, KILN_TABLE_MODULES))
        return KILN_FAIL(KILN_ERROR_DAMAGED, "the binary is damaged: its pack lacks the module");
    *out = (kiln_shim_choice){.view = binary->view,
                              .module = kiln_view_module(binary->view, record->module)};
    return KILN_OK;
}

/* Where no image fits a device, the runtime gets them all, and gives its own verdict. */
static void choose(kiln_shim_choice *choice, const kiln_shim_vendor *vendor,
                   const kiln_shim_devices *devices) {
    bool all = !devices || devices->unknown;
    for (unsigned i = 0; !all && i < devices->count; i++)
        all = !vendor->choose(choice, &devices->targets[i]);
    for (uint32_t place = 0; place < choice->module->images.count; place++) {
        bool foreign = kiln_shim_image(choice, place)->flags & KILN_IMAGE_FOREIGN;
        if ((all || foreign) && !missing_file(choice, place))
            choice->wanted[place] = true;
    }
}

kiln_status kiln_shim_rebuild(kiln_shim_module *module, const kiln_shim_devices *devices,
                              void **out) {
    const kiln_shim_vendor *vendor = module->binary->runtime->vendor;
    kiln_shim_choice choice;
    KILN_TRY(find_module(module, &choice));
    choose(&choice, vendor, devices);
    for (;;) {
        choice.damaged = KILN_NONE;
        kiln_status status = vendor->build(&choice, out);
        /* A module that is registered at start gets no second try, and its damaged image may well
         * be for some other GPU. */
        if (devices || choice.damaged == KILN_NONE)
            return status;
        kiln_log("shim: an image is left out: %s", kiln_last_error());
        choice.wanted[choice.damaged] = false;
    }
}
