/* The CPU. A host image is a shared object that brings its own executor, so a program without
 * such images carries only this file. */
#include "driver.h"
#include "kiln_host_abi.h"

#include <dlfcn.h>
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALLOCATION_ALIGN = 256 }; /* what cuMemAlloc gives, and kernels rely on */

static kiln_status start(int *out_count) {
    *out_count = 1;
    return KILN_OK;
}

static kiln_status describe(kiln_device *device) {
    cpu_set_t cpus;
    snprintf(device->info.name, sizeof device->info.name, "CPU");
    snprintf(device->info.architecture, sizeof device->info.architecture, "host");
    device->info.warp_size = KILN_HOST_WARP_SIZE;
    device->info.multiprocessors =
        sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (uint32_t)CPU_COUNT(&cpus) : 1;
    return KILN_OK;
}

static kiln_status allocate(kiln_device *device, size_t bytes, void **out) {
    (void)device;
    return posix_memalign(out, ALLOCATION_ALIGN, bytes) == 0 ? KILN_OK : KILN_NO_MEMORY();
}

static kiln_status deallocate(kiln_device *device, void *memory) {
    (void)device;
    free(memory);
    return KILN_OK;
}

static kiln_status copy(kiln_device *device, void *dst, const void *src, size_t bytes,
                        bool to_device) {
    (void)device;
    (void)to_device;
    memmove(dst, src, bytes);
    return KILN_OK;
}

static kiln_status sync_stream(kiln_device *device, void *stream) {
    (void)device;
    (void)stream;
    return KILN_OK;
}

typedef struct {
    char text[48];
} file_path;

/* With the pid rather than "self", a debugger can open the image too. */
static file_path path_of(int file) {
    file_path path;
    char pid[16] = {0};
    if (readlink("/proc/self", pid, sizeof pid - 1) < 0)
        memcpy(pid, "self", 4);
    snprintf(path.text, sizeof path.text, "/proc/%s/fd/%d", pid, file);
    return path;
}

static bool write_all(int file, const char *bytes, size_t size) {
    while (size) {
        ssize_t written = write(file, bytes, size);
        if (written < 0 && errno != EINTR)
            return false;
        bytes += written < 0 ? 0 : written;
        size -= written < 0 ? 0 : (size_t)written;
    }
    return true;
}

static kiln_status load(kiln_device *device, kiln_module *module, size_t size) {
    (void)device;
    module->file = memfd_create("kiln-host-image", MFD_CLOEXEC);
    bool written = module->file >= 0 && write_all(module->file, module->image, size);
    module->handle = written ? dlopen(path_of(module->file).text, RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!module->handle) {
        kiln_error_set("cannot load the image: %s", written ? dlerror() : strerror(errno));
        if (module->file >= 0)
            close(module->file);
        return KILN_ERROR_DRIVER;
    }
    free(module->image);
    module->image = NULL;
    return KILN_OK;
}

static void unload(kiln_module *module) {
    dlclose(module->handle);
    /* dlopen knows an object by its path. While this one stays mapped, its descriptor must stay
     * taken, or the next image would be mistaken for it. */
    void *lingering = dlopen(path_of(module->file).text, RTLD_NOW | RTLD_NOLOAD);
    if (lingering)
        dlclose(lingering);
    else
        close(module->file);
}

static kiln_status find(kiln_module *module, const char *prefix, const char *symbol, void **out) {
    char *name;
    if (asprintf(&name, "%s%s", prefix, symbol) < 0)
        return KILN_NO_MEMORY();
    *out = dlsym(module->handle, name);
    free(name);
    return *out ? KILN_OK : KILN_FAIL(KILN_ERROR_NOT_FOUND, "the image lacks %s", symbol);
}

static kiln_status find_function(kiln_device *device, kiln_module *module, const char *symbol,
                                 void **out) {
    (void)device;
    return find(module, KILN_HOST_ENTRY_PREFIX, symbol, out);
}

static kiln_status find_global(kiln_device *device, kiln_module *module, const char *symbol,
                               void **out, size_t *out_bytes) {
    (void)device;
    void *found;
    KILN_TRY(find(module, KILN_HOST_GLOBAL_PREFIX, symbol, &found));
    const kiln_host_global *global = found;
    *out = (void *)global->address;
    *out_bytes = global->size;
    return KILN_OK;
}

static kiln_status occupancy(kiln_device *device, void *function, int threads,
                             uint32_t shared_bytes, int *out) {
    (void)device;
    (void)function;
    *out = threads <= KILN_HOST_MAX_THREADS && shared_bytes <= KILN_HOST_SHARED_BYTES;
    return KILN_OK;
}

static kiln_status launch(kiln_device *device, kiln_loaded_kernel *kernel,
                          const kiln_launch_config *config, void **args,
                          const kiln_launch_extras *extras) {
    kiln_dim3 grid = config->grid, block = config->block;
    if (extras && (extras->cluster.x || extras->cooperative))
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "host has no clusters and no cooperative launch");
    if ((double)block.x * block.y * block.z > (double)KILN_HOST_MAX_THREADS ||
        config->shared_bytes > KILN_HOST_SHARED_BYTES || grid.x > INT32_MAX ||
        grid.y > UINT16_MAX || grid.z > UINT16_MAX)
        return KILN_FAIL(KILN_ERROR_ARGUMENT,
                         "host takes at most %d threads and %d bytes of dynamic shared memory a "
                         "block, and a grid of 2^31-1 x 65535 x 65535",
                         KILN_HOST_MAX_THREADS, KILN_HOST_SHARED_BYTES);
    kiln_host_launch job = {.grid = {grid.x, grid.y, grid.z},
                            .block = {block.x, block.y, block.z},
                            .workers = device->info.multiprocessors,
                            .args = args};
    void *function = kernel->handle;
    kiln_host_entry entry;
    memcpy(&entry, &function, sizeof entry);
    return entry(&job) ? KILN_FAIL(KILN_ERROR_DRIVER, "%s", job.error) : KILN_OK;
}

const kiln_driver kiln_host_driver = {
    .name = "host",
    .vendor = KILN_VENDOR_HOST,
    .start = start,
    .describe = describe,
    .alloc = allocate,
    .free = deallocate,
    .copy = copy,
    .sync = sync_stream,
    .load = load,
    .unload = unload,
    .function = find_function,
    .global = find_global,
    .occupancy = occupancy,
    .launch = launch,
};
