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

static void try_driver(text_table *rows, const kiln_driver *driver) {
    static const char *const platforms[KILN_VENDOR_COUNT] = {
        [KILN_VENDOR_CUDA] = "CUDA", [KILN_VENDOR_HIP] = "ROCm"};
    if (!platforms[driver->vendor])
        return;
    kiln_device *device = NULL;
    const char *state;
    if (kiln_device_open(driver->name, &device) == KILN_OK)
        state = str_format("for %s %s", platforms[driver->vendor],
                           text_version(device->info.driver_version));
    else /* the row has the driver's name already */
        state = str_replace(kiln_last_error(), str_format("%s: ", driver->name), "");
    const char *path = driver->library->handle ? kiln_dynlib_path(driver->library->handle) : "";
    table_row(rows, STRINGS(driver->name,
                            strstr(state, path) ? state : str_format("%s: %s", path, state)));
    kiln_device_close(device);
}

machine_devices machine_drivers(buffer *out) {
    text_table drivers = {.indent = "  ", .alignment = "ll"},
               rows = {.indent = "  ", .alignment = "llll"};
    machine_devices found = {mem_alloc(KILN_DEVICE_SLOTS * sizeof *found.at), 0};
    note_variables(out);
#define TRY_DRIVER(name) try_driver(&drivers, &kiln_##name##_driver);
    KILN_DRIVERS(TRY_DRIVER)
#undef TRY_DRIVER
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

/* Why the device cannot run it, or NULL. A library's images are checked as the loader would; a
 * binary's were all decoded for its report. */
static const char *obstacle(const report *of, const kiln_platform *platform) {
    if (!coverage_check(of, platform))
        return str_format("%s", text_printable(fail_message()));
    uint32_t modules = of->binary ? 0 : kiln_view_count(of->view, KILN_TABLE_MODULES);
    for (uint32_t m = 0; m < modules; m++) {
        uint32_t chosen = kiln_select_module(of->view, m, platform);
        void *bytes = NULL;
        if (chosen != KILN_NONE && kiln_view_decode(of->view, chosen, &bytes) != KILN_OK)
            return str_format("%s", text_printable(kiln_last_error()));
        free(bytes);
    }
    return NULL;
}

static kiln_platform platform_of(const kiln_device_info *info) {
    kiln_platform platform = {.driver = info->driver_version};
    kiln_target_parse(info->architecture, &platform.target);
    return platform;
}

static bool match_device(buffer *out, const report *of, const kiln_device_info *info) {
    kiln_platform platform = platform_of(info);
    const char *problem = obstacle(of, &platform), *name = text_printable(of->name);
    bool jit = coverage_of(of->view, &platform).jit;
    const char *verdict = jit ? "runs by JIT" : "runs natively";
    buf_format(out, "\n%s %s on %s (%s): %s\n", of->binary ? "binary" : "library", name, info->id,
               info->architecture, problem ? "cannot run" : verdict);
    if (coverage_has_vendor(of, &platform))
        coverage_explain(out, of->view, &platform, "  ");
    if (problem)
        buf_format(out, "  %s\n", problem);
    else if (jit && of->binary)
        buf_format(out, "  To spare the first launch that wait, build it for %s too.\n",
                   info->architecture);
    else if (jit)
        buf_format(out, "  To spare the first launch that wait, add %s to %s.targets.\n",
                   info->architecture, name);
    return !problem;
}

/* A vendor's runtime sees only its own GPUs, and starts on the first. */
static bool match_binary(buffer *out, machine_devices devices, const report *of) {
    const char *first = NULL;
    bool first_runs = false;
    EACH(i, devices) {
        kiln_platform platform = platform_of(&devices.at[i]);
        if (!coverage_has_vendor(of, &platform))
            continue;
        bool runs = match_device(out, of, &devices.at[i]);
        if (!first) {
            first = devices.at[i].id;
            first_runs = runs;
        }
    }
    if (!first)
        return FAIL(
            "'%s' cannot run its kernels here, since there is no GPU of the vendor that they were "
            "built for; `kiln inspect` shows which GPUs it covers",
            of->name);
    if (!first_runs)
        return FAIL("'%s' cannot run all its kernels on %s, the GPU that a program gets by default",
                    of->name, first);
    return true;
}

static bool match_library(buffer *out, machine_devices devices, const report *of) {
    kiln_device *opened;
    strings able = {0};
    EACH(i, devices)
        if (match_device(out, of, &devices.at[i]))
            PUSH(able, devices.at[i].id);
    if (kiln_device_open(NULL, &opened) != KILN_OK)
        return FAIL("library '%s' cannot run here: %s", of->name, kiln_last_error());
    const char *id = opened->info.id; /* a device outlives its close */
    kiln_device_close(opened);
    if (strings_have(able, id)) {
        buf_format(out, "\nA program that names no device runs %s on %s.\n",
                   text_printable(of->name), id);
        return true;
    }
    return FAIL(
        "library '%s' cannot run on %s, the device that a program gets unless it names one%s",
        of->name, id, able.count ? str_format("; it can with KILN_DEVICE=%s", able.at[0]) : "");
}

bool machine_match(buffer *out, machine_devices devices, const report *of) {
    return of->binary ? match_binary(out, devices, of) : match_library(out, devices, of);
}
