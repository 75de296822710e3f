#include "machine.h"

#include "driver.h"
#include "table.h"

#include <stdlib.h>

static void note_variables(buffer *out) {
    static const char *const names[] = {"KILN_DEVICE",
                                        "KILN_CUDA_LIBRARY",
                                        "KILN_HIP_LIBRARY",
                                        "CUDA_VISIBLE_DEVICES",
                                        "HIP_VISIBLE_DEVICES",
                                        "ROCR_VISIBLE_DEVICES",
                                        "HSA_OVERRIDE_GFX_VERSION",
                                        "HSA_XNACK"};
    const char *heading = "\nenvironment:\n";
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *value = getenv(names[i]);
        if (value) {
            buf_format(out, "%s  %s=%s\n", heading, names[i], text_printable(value));
            heading = "";
        }
    }
}

/* The loader's log is what tells which file it opened. */
static void keep_path(void *context, const char *line) {
    static const char opened[] = "opened ";
    if (str_starts(line, opened))
        *(const char **)context = str_format("%s", line + strlen(opened));
}

static void try_driver(text_table *rows, const char *name, const char *platform) {
    const char *path = "";
    kiln_device *device;
    kiln_set_log(keep_path, &path);
    kiln_status status = kiln_device_open(name, &device);
    kiln_set_log(NULL, NULL);
    const char *state =
        status == KILN_OK
            ? str_format("for %s %s", platform, text_version(device->info.driver_version))
            : str_replace(kiln_last_error(), str_format("%s: ", name), "");
    table_row(rows, STRINGS(name, strstr(state, path) ? state : str_format("%s: %s", path, state)));
    kiln_device_close(device);
}

machine_devices machine_drivers(buffer *out) {
    text_table drivers = {.indent = "  ", .alignment = "ll"},
               rows = {.indent = "  ", .alignment = "llll"};
    machine_devices found = {mem_alloc(KILN_DEVICE_SLOTS * sizeof *found.at), 0};
    note_variables(out);
    try_driver(&drivers, "cuda", "CUDA");
    try_driver(&drivers, "hip", "ROCm");
    kiln_status status = kiln_device_list(found.at, KILN_DEVICE_SLOTS, &found.count);
    EACH(i, found) {
        const kiln_device_info *next = &found.at[i];
        table_row(&rows, STRINGS(next->id, next->architecture, next->name,
                                 str_format("%u multiprocessors, warps of %u",
                                            next->multiprocessors, next->warp_size)));
    }
    if (status != KILN_OK)
        table_row(&rows, STRINGS(str_format("the list is cut short: %s", kiln_last_error())));
    buf_text(out, "\ndrivers:\n");
    table_write(out, &drivers);
    buf_text(out, "\ndevices:\n");
    table_write(out, &rows);
    return found;
}

/* Why the device cannot run the pack, or NULL. Its images are checked as the loader would. */
static const char *obstacle(kiln_view *view, const kiln_platform *platform) {
    kiln_status status = kiln_select_all(view, platform);
    for (uint32_t m = 0; status == KILN_OK && m < kiln_view_count(view, KILN_TABLE_MODULES); m++) {
        uint32_t chosen = kiln_select_module(view, m, platform);
        void *bytes = NULL;
        if (chosen != KILN_NONE)
            status = kiln_view_decode(view, chosen, &bytes);
        free(bytes);
    }
    return status == KILN_OK ? NULL : str_format("%s", text_printable(kiln_last_error()));
}

static bool match_device(buffer *out, kiln_view *view, const kiln_device_info *info) {
    kiln_platform platform = {.driver = info->driver_version};
    kiln_target_parse(info->architecture, &platform.target);
    const char *problem = obstacle(view, &platform);
    bool jit = coverage_of(view, &platform).jit;
    buf_format(out, "\nlibrary %s on %s (%s): %s\n", text_printable(view->name), info->id,
               info->architecture,
               problem ? "cannot run"
               : jit   ? "runs by JIT"
                       : "runs natively");
    if (!problem || platform.target.vendor != KILN_VENDOR_HOST)
        coverage_explain(out, view, &platform, "  ");
    if (problem)
        buf_format(out, "  %s\n", problem);
    else if (jit)
        buf_format(out, "  To spare the first launch that wait, add %s to %s.targets.\n",
                   info->architecture, text_printable(view->name));
    return !problem;
}

bool machine_match(buffer *out, machine_devices devices, kiln_view *view) {
    kiln_device *opened;
    strings able = {0};
    EACH(i, devices)
        if (match_device(out, view, &devices.at[i]))
            PUSH(able, devices.at[i].id);
    if (kiln_device_open(NULL, &opened) != KILN_OK)
        return FAIL("library '%s' cannot run here: %s", view->name, kiln_last_error());
    const char *id = opened->info.id; /* a device outlives its close */
    kiln_device_close(opened);
    if (strings_have(able, id)) {
        buf_format(out, "\nA program that names no device runs %s on %s.\n",
                   text_printable(view->name), id);
        return true;
    }
    return FAIL(
        "library '%s' cannot run on %s, the device that a program gets unless it names one%s",
        view->name, id, able.count ? str_format("; it can with KILN_DEVICE=%s", able.at[0]) : "");
}
