/* Fails each of the loader's allocations in turn, and then each call of the driver double, over a
 * whole life on $KILN_DEVICE. It is linked with --wrap for each function below, which covers the
 * codecs too, and with LeakSanitizer, which reports as each child exits. */
#include "../doubles/double.h"
#include "round_trip.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOTHING_FAILED = 42 };

static atomic_int allocations_to_failure;

static bool allocation_fails(void) {
    bool fails = allocations_to_failure > 0 && --allocations_to_failure == 0;
    if (fails)
        errno = ENOMEM;
    return fails;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)
#define WRAP(result, name, failure, parameters, arguments)             \
    result __real_##name parameters;                                   \
    result __wrap_##name parameters {                                  \
        return allocation_fails() ? failure : __real_##name arguments; \
    }
WRAP(void *, malloc, NULL, (size_t size), (size))
WRAP(void *, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(void *, realloc, NULL, (void *old, size_t size), (old, size))
WRAP(int, posix_memalign, ENOMEM, (void **out, size_t align, size_t size), (out, align, size))
WRAP(int, memfd_create, -1, (const char *name, unsigned flags), (name, flags))
WRAP(void *, mmap, MAP_FAILED,
     (void *at, size_t size, int access, int flags, int file, off_t offset),
     (at, size, access, flags, file, offset))
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)

static atomic_int *countdown;
static bool failed;

/* Only the one failure may stop a call, and then the same call must work. */
static bool must_retry(kiln_status status, const char *call) {
    if (status == KILN_OK)
        return false;
    printf("%s: %s\n", call, kiln_last_error());
    EXPECT(!failed && *countdown == 0);
    EXPECT(strstr(kiln_last_error(), countdown == &allocations_to_failure ? "memory" : "failed"));
    failed = true;
    return true;
}

#define STEP(call) while (must_retry(call, #call))

static void launch_from(kiln_device *device, kiln_pack *pack) {
    kiln_launch_config config = shape(2, 2);
    kiln_kernel *kernel, *variant;
    void *memory;
    int value = 7;
    uint32_t blocks;
    config.shared_bytes = 60000;
    STEP(kiln_alloc(device, sizeof value, &memory));
    STEP(kiln_kernel_find(pack, "put", &kernel));
    STEP(kiln_launch(device, kernel, &config, (void *[]){&value, &memory}));
    STEP(kiln_variant_find(kernel, "SLOTS=4", &variant));
    kiln_launch_option chosen = {KILN_LAUNCH_VARIANT, {.pointer = variant}};
    config.options = &chosen;
    config.option_count = 1;
    config.grid.x = 5000; /* the pool must grow */
    STEP(kiln_launch(device, kernel, &config, (void *[]){&value, &memory}));
    STEP(kiln_kernel_occupancy(device, kernel, 32, 0, &blocks));
    STEP(kiln_pack_preload(device, pack));
    STEP(kiln_sync(device, NULL));
    STEP(kiln_copy_to_host(device, &value, memory, sizeof value));
    EXPECT(getenv("DOUBLE") || value == 7);
    STEP(kiln_free(device, memory));
}

/* Returns whether the failure is still to come. Closing reports nothing, so nothing fails there. */
static bool whole_life(void) {
    kiln_device *device;
    kiln_pack *linked, *opened;
    STEP(demo_check());
    STEP(demo_kiln_pack(&linked));
    STEP(kiln_pack_open("smallest/embed/demo.kiln", &opened));
    STEP(kiln_pack_verify(opened));
    STEP(kiln_device_open(NULL, &device));
    launch_from(device, linked);
    launch_from(device, opened);
    bool still_to_come = atomic_exchange(countdown, 0);
    kiln_pack_close(opened);
    demo_kiln_unload();
    kiln_device_close(device);
    return still_to_come;
}

/* Every descriptor is back, as are the driver's modules and its context. Its memory is on the heap.
 */
static void live_and_count(int number, bool of_driver) {
    const char *path = getenv("DOUBLE");
    double_counters *driver = path ? dlsym(dlopen(path, RTLD_NOW), "double_state") : NULL;
    int lowest_free = dup(0);
    close(lowest_free);
    EXPECT(driver || !of_driver);
    countdown = of_driver ? &driver->fail_in : &allocations_to_failure;
    *countdown = number;
    bool left = whole_life();
    EXPECT(!driver || (driver->loads == driver->unloads && driver->retained == 0));
    for (int i = 0; i < 4; i++)
        EXPECT(dup(0) == lowest_free + i);
    exit(left ? NOTHING_FAILED : 0);
}

static void fail_each(bool of_driver) {
    int status = 0, number = 0;
    while (status == 0) {
        number++;
        fflush(stdout);
        if (fork() == 0)
            live_and_count(number, of_driver);
        EXPECT(wait(&status) > 0);
    }
    EXPECT(WIFEXITED(status) && WEXITSTATUS(status) == NOTHING_FAILED);
    printf("%d failures\n", number - 1);
}

static void each_allocation(void) {
    fail_each(false);
}

static void each_driver_call(void) {
    fail_each(true);
}

int main(int argc, char **argv) {
    static const scenario all[] = {SCENARIO(each_allocation), SCENARIO(each_driver_call)};
    OK(kiln_enable_smallest());
    return RUN_SCENARIOS(all);
}
