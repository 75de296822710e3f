/* Finds, opens and describes devices. */
#include "device.h"

#include "log.h"
#include "os.h"

#include <stdio.h>
#include <stdlib.h>

#define TABLE(name) &kiln_##name##_driver,
const kiln_driver *const kiln_drivers[KILN_DRIVER_COUNT] = {KILN_DRIVERS(TABLE)};

#ifdef KILN_HAVE_METAL
#define DEVICE_NAMES "cuda:N, hip:N, metal:N or host"
#else
#define DEVICE_NAMES "cuda:N, hip:N or host"
#endif

#ifdef __ELF__
/* Defined by every archive that holds host images. */
extern const char kiln_host_images_linked __attribute__((weak, visibility("hidden")));
#define HAS_HOST_IMAGES() (&kiln_host_images_linked || atomic_load(&host_images_opened))
#define NO_HOST "no library was built with that target"
#else
#define HAS_HOST_IMAGES() false
#define NO_HOST "it runs on Linux only"
#endif
static atomic_bool host_images_opened;

static kiln_lock lock = KILN_LOCK_INITIALIZER;
static struct {
    bool started;
    int count;
    kiln_device *devices[KILN_DEVICES_PER_DRIVER];
} known[KILN_DRIVER_COUNT];

void kiln_device_note_host_images(void) {
    atomic_store(&host_images_opened, true);
}

kiln_status kiln_device_count(unsigned driver, int *out) {
    if (!known[driver].started) {
        int count = 0;
        KILN_TRY(kiln_drivers[driver]->start(&count));
        known[driver].count = count < KILN_DEVICES_PER_DRIVER ? count : KILN_DEVICES_PER_DRIVER;
        known[driver].started = true;
    }
    *out = known[driver].count;
    return KILN_OK;
}

static kiln_status create(unsigned driver, int ordinal) {
    kiln_device *device = calloc(1, sizeof *device);
    if (!device)
        return KILN_NO_MEMORY();
    device->driver = kiln_drivers[driver];
    device->ordinal = ordinal;
    device->slot = driver * KILN_DEVICES_PER_DRIVER + (unsigned)ordinal;
    kiln_device_info *info = &device->info;
    snprintf(info->id, sizeof info->id, driver == KILN_DRIVER_host ? "%s" : "%s:%d",
             device->driver->name, ordinal);
    kiln_status status = device->driver->describe(device);
    if (status == KILN_OK && !kiln_target_parse(info->architecture, &device->platform.target))
        status = KILN_FAIL(KILN_ERROR_UNSUPPORTED, "unknown architecture '%s'; upgrade kiln",
                           info->architecture);
    if (status != KILN_OK) {
        free(device);
        return status;
    }
    device->platform.driver = info->driver_version;
    known[driver].devices[ordinal] = device;
    return KILN_OK;
}

kiln_status kiln_device_get(unsigned driver, long ordinal, kiln_device **out) {
    int count;
    KILN_TRY(kiln_device_count(driver, &count));
    if (ordinal >= count)
        return KILN_FAIL(KILN_ERROR_NO_DEVICE, "no device %ld: the driver reports %d", ordinal,
                         count);
    if (!known[driver].devices[ordinal])
        KILN_TRY(create(driver, (int)ordinal));
    *out = known[driver].devices[ordinal];
    return KILN_OK;
}

static kiln_status get_named(void *name, kiln_device **out) {
    const char *which = name;
    size_t length = strcspn(which, ":");
    const char *number = which[length] ? which + length + 1 : "0";
    bool numeric = *number && !number[strspn(number, "0123456789")];
    for (unsigned driver = 0; numeric && driver < KILN_DRIVER_COUNT; driver++) {
        if (strncmp(which, kiln_drivers[driver]->name, length) != 0 ||
            kiln_drivers[driver]->name[length])
            continue;
        kiln_status status = kiln_device_get(driver, strtol(number, NULL, 10), out);
        if (status != KILN_OK)
            kiln_error_prepend("%s", which);
        return status;
    }
    return KILN_FAIL(KILN_ERROR_ARGUMENT, "'%s' names no device; use " DEVICE_NAMES, which);
}

kiln_status kiln_device_from_environment(kiln_device **out) {
    const char *name = kiln_os_environment("KILN_DEVICE");
    *out = NULL;
    kiln_status status = name && *name ? get_named((void *)name, out) : KILN_OK;
    if (status != KILN_OK)
        kiln_error_prepend("KILN_DEVICE");
    return status;
}

static kiln_status get_best(void *unused, kiln_device **out) {
    (void)unused;
    char tried[KILN_ERROR_BYTES] = "";
    kiln_status verdict = KILN_ERROR_NO_DRIVER;
    for (unsigned driver = 0; driver < KILN_DRIVER_COUNT; driver++) {
        if (driver == KILN_DRIVER_host)
            continue;
        kiln_status status = kiln_device_get(driver, 0, out);
        if (status == KILN_OK || status == KILN_ERROR_MEMORY)
            return status;
        if (verdict == KILN_ERROR_NO_DRIVER)
            verdict = status;
        kiln_log("passed over %s: %s", kiln_drivers[driver]->name, kiln_last_error());
        size_t used = strlen(tried);
        snprintf(tried + used, sizeof tried - used, " [%s] %s.", kiln_drivers[driver]->name,
                 kiln_last_error());
    }
    if (HAS_HOST_IMAGES())
        return kiln_device_get(KILN_DRIVER_host, 0, out);
    return KILN_FAIL(verdict, "no usable device.%s [host] " NO_HOST ".", tried);
}

static kiln_status get_default(void *unused, kiln_device **out) {
    KILN_TRY(kiln_device_from_environment(out));
    return *out ? KILN_OK : get_best(unused, out);
}

kiln_status kiln_device_open_chosen(kiln_device_chooser *choose, void *context, kiln_device **out) {
    kiln_saved_error earlier;
    kiln_error_save(&earlier);
    kiln_lock_acquire(&lock);
    kiln_status status = choose(context, out);
    if (status != KILN_OK)
        *out = NULL;
    else if ((*out)->opens++ == 0)
        kiln_log("%s: using %s (%s)", (*out)->info.id, (*out)->info.name,
                 (*out)->info.architecture);
    kiln_lock_release(&lock);
    return kiln_error_restore_if_ok(&earlier, status);
}

kiln_status kiln_device_open(const char *which, kiln_device **out) {
    KILN_REQUIRE(out);
    if (!which)
        return kiln_device_open_chosen(get_default, NULL, out);
    return kiln_device_open_chosen(*which ? get_named : get_best, (void *)which, out);
}

/* Trimming the pool and releasing the context both wait for kernels, so neither runs under the
 * lock. A thread that opens the device meanwhile takes a hold of its own on the context. */
void kiln_device_close(kiln_device *device) {
    if (!device)
        return;
    kiln_lock_acquire(&lock);
    bool last = device->opens == 1;
    if (device->opens > 1)
        device->opens--;
    kiln_lock_release(&lock);
    if (!last)
        return;
    kiln_scratch_trim(device);
    kiln_lock_acquire(&lock);
    void *held = NULL;
    if (device->opens && --device->opens == 0)
        held = atomic_exchange(&device->context, NULL);
    kiln_lock_release(&lock);
    if (held)
        device->driver->release(device);
}

static kiln_status list(kiln_device_info *out, size_t capacity, size_t *count) {
    for (unsigned driver = 0; driver < KILN_DRIVER_COUNT; driver++) {
        int devices;
        if (kiln_device_count(driver, &devices) != KILN_OK)
            continue;
        for (int ordinal = 0; ordinal < devices; ordinal++, ++*count) {
            kiln_device *device;
            KILN_TRY(kiln_device_get(driver, ordinal, &device));
            if (*count < capacity)
                out[*count] = device->info;
        }
    }
    return KILN_OK;
}

kiln_status kiln_device_list(kiln_device_info *out, size_t capacity, size_t *out_count) {
    KILN_REQUIRE(out_count && (out || !capacity));
    *out_count = 0;
    kiln_saved_error earlier;
    kiln_error_save(&earlier);
    kiln_lock_acquire(&lock);
    kiln_status status = list(out, capacity, out_count);
    kiln_lock_release(&lock);
    return kiln_error_restore_if_ok(&earlier, status);
}

kiln_status kiln_device_describe(kiln_device *device, kiln_device_info *out) {
    KILN_REQUIRE(device && out);
    *out = device->info;
    return KILN_OK;
}
