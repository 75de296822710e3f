/* kiln: load and launch GPU kernels that were built ahead of time.
 *
 * Unless a function says otherwise, any thread may call it at any time, it leaves the caller's
 * current context and device as they were, and it writes `out` parameters only as documented.
 * Nothing here exits or aborts, or prints unless $KILN_LOG asks: a failure is a status, and
 * kiln_last_error() has the words.
 */
#ifndef KILN_H
#define KILN_H

#include <stddef.h>
#include <stdint.h>

#define KILN_VERSION "0.1.0"

#ifndef KILN_API
#define KILN_API
#endif

typedef struct kiln_dim3 {
    uint32_t x, y, z;
#if defined(__cplusplus) && __cplusplus >= 201103L
    /* Takes CUDA's and HIP's dim3. */
    template <class Dim3, class = decltype(Dim3::z)> kiln_dim3 &operator=(const Dim3 &from) {
        x = from.x;
        y = from.y;
        z = from.z;
        return *this;
    }
#endif
} kiln_dim3;

#ifdef __cplusplus
extern "C" {
#endif

/* The numbers never change. */
typedef enum kiln_status {
    KILN_OK = 0,
    KILN_ERROR_ARGUMENT = 1,    /* the call itself is wrong */
    KILN_ERROR_MEMORY = 2,      /* out of host or device memory */
    KILN_ERROR_NO_DRIVER = 3,   /* no usable driver library */
    KILN_ERROR_NO_DEVICE = 4,   /* a driver, but not that device */
    KILN_ERROR_NO_IMAGE = 5,    /* nothing in the pack runs on this device and driver */
    KILN_ERROR_NOT_FOUND = 6,   /* no kernel, global or pack has that name, or several do */
    KILN_ERROR_MISMATCH = 7,    /* a fingerprint is not the expected one */
    KILN_ERROR_DAMAGED = 8,     /* stored bytes fail their checksum */
    KILN_ERROR_UNSUPPORTED = 9, /* this device, driver or kiln release lacks the feature */
    KILN_ERROR_DRIVER = 10,     /* the driver refused a call, or a kernel faulted */
    KILN_ERROR_IO = 11,         /* a file could not be read */
    /* From kiln_interop.h only. */
    KILN_ERROR_WRONG_ADAPTER = 32, /* the graphics and compute devices are different GPUs */
    KILN_ERROR_NOT_SHAREABLE = 33, /* the graphics API will not export that resource */
    KILN_ERROR_NO_ENTRY_POINT = 34 /* a driver or runtime lacks a function */
} kiln_status;

/* The message of this thread's latest failure, or "". Valid until its next failing call. */
KILN_API const char *kiln_last_error(void);

/* Receives the loader's choices, one line a call and with no newline: the driver that it opened,
 * the device, and why each image was or was not taken. A launch of a loaded kernel logs nothing. It
 * runs on the calling thread, perhaps under kiln's locks, so it must not call kiln. Set it while no
 * other thread is in kiln. With NULL, the default, the lines go to stderr if $KILN_LOG is 1. */
typedef void kiln_log_function(void *context, const char *line);
KILN_API void kiln_set_log(kiln_log_function *function, void *context);

/* ---- Devices ---- */

typedef struct kiln_device kiln_device;

typedef struct kiln_device_info {
    char id[16];           /* what kiln_device_open takes: "cuda:0", "hip:1", "host" */
    char name[256];        /* "NVIDIA H100 80GB HBM3" */
    char architecture[64]; /* "sm_90", "gfx90a:sramecc+:xnack-", "host" */
    uint32_t warp_size;
    uint32_t multiprocessors;
    uint32_t driver_version; /* CUDA or HIP version as 1000 * major + 10 * minor; 0 for host */
} kiln_device_info;

/* Opens "cuda:N", "hip:N", "metal:N" on macOS (no ":N" means device 0) or "host". NULL means
 * $KILN_DEVICE, or else the first of cuda:0, hip:0, metal:0 and, in a program that holds host
 * images, host. The driver library is opened here, on first need. Pair each success with
 * kiln_device_close. */
KILN_API kiln_status kiln_device_open(const char *which, kiln_device **out);

/* The last close gives up kiln's hold on the primary context. Accepts NULL, and is silent when the
 * driver has already shut down. */
KILN_API void kiln_device_close(kiln_device *device);

/* Fills up to `capacity` entries, best first and host last, and sets *out_count to the number of
 * devices there are. A missing driver has no devices and is no error. */
KILN_API kiln_status kiln_device_list(kiln_device_info *out, size_t capacity, size_t *out_count);

KILN_API kiln_status kiln_device_describe(kiln_device *device, kiln_device_info *out);

/* ---- Memory. Pointers and streams from cudart, HIP or PyTorch work just as well. ---- */

/* Zero bytes give NULL. The caller owns the memory until kiln_free, which accepts NULL. */
KILN_API kiln_status kiln_alloc(kiln_device *device, size_t bytes, void **out);
KILN_API kiln_status kiln_free(kiln_device *device, void *memory);

/* Copies are ordered with the default stream, and the host buffer is free again on return. */
KILN_API kiln_status kiln_copy_to_device(kiln_device *device, void *dst, const void *src,
                                         size_t bytes);
KILN_API kiln_status kiln_copy_to_host(kiln_device *device, void *dst, const void *src,
                                       size_t bytes);

/* Waits for a stream (NULL: the default stream) and reports a kernel's fault. */
KILN_API kiln_status kiln_sync(kiln_device *device, void *stream);

/* ---- Streams, events and asynchronous copies. A program that calls none of these links none. ----
 *
 * Streams and events are the vendor's own (CUstream and CUevent, or HIP's), so they mix with those
 * of cudart and PyTorch. A NULL stream is the default stream. On host and Metal each call waits for
 * its stream and then does its work at once. */

/* The stream does not synchronize with the default stream. The caller owns it until
 * kiln_stream_destroy, which accepts NULL and lets queued work finish. */
KILN_API kiln_status kiln_stream_create(kiln_device *device, void **out);
KILN_API kiln_status kiln_stream_destroy(kiln_device *device, void *stream);

/* Makes the stream's later work wait for the event's latest recording. */
KILN_API kiln_status kiln_stream_wait(kiln_device *device, void *stream, void *event);

/* Page-locked host memory, which lets a copy run beside the host's work. Zero bytes give NULL. The
 * caller owns the memory until kiln_free_pinned, which accepts NULL. */
KILN_API kiln_status kiln_alloc_pinned(kiln_device *device, size_t bytes, void **out);
KILN_API kiln_status kiln_free_pinned(kiln_device *device, void *memory);

/* These queue their work on the stream. A host buffer must stay as it is until that work is done,
 * and the two ranges of a copy must not overlap. kiln_memset uses the low byte of `value`. */
KILN_API kiln_status kiln_memset(kiln_device *device, void *dst, int value, size_t bytes,
                                 void *stream);
KILN_API kiln_status kiln_copy_on_device(kiln_device *device, void *dst, const void *src,
                                         size_t bytes, void *stream);
KILN_API kiln_status kiln_copy_to_device_async(kiln_device *device, void *dst, const void *src,
                                               size_t bytes, void *stream);
KILN_API kiln_status kiln_copy_to_host_async(kiln_device *device, void *dst, const void *src,
                                             size_t bytes, void *stream);

/* The caller owns the event until kiln_event_destroy, which accepts NULL. */
KILN_API kiln_status kiln_event_create(kiln_device *device, void **out);
KILN_API kiln_status kiln_event_destroy(kiln_device *device, void *event);

/* The event is done once all that is now queued on the stream is. */
KILN_API kiln_status kiln_event_record(kiln_device *device, void *event, void *stream);

/* kiln_event_query sets *out_done to 1 or 0 at once, and kiln_event_sync waits. */
KILN_API kiln_status kiln_event_query(kiln_device *device, void *event, int *out_done);
KILN_API kiln_status kiln_event_sync(kiln_device *device, void *event);

/* Waits for two recorded events, and gives the time from the first to the second. */
KILN_API kiln_status kiln_event_elapsed(kiln_device *device, void *start, void *end,
                                        float *out_milliseconds);

/* ---- Packs ---- */

typedef struct kiln_pack kiln_pack;
typedef struct kiln_kernel kiln_kernel;

/* Maps a .kiln file, or an executable or shared library that holds exactly one pack. Reads only
 * the header and starts no driver. Replace an open file by renaming, never by writing into it. */
KILN_API kiln_status kiln_pack_open(const char *path, kiln_pack **out);

/* The same, choosing among several packs by library name. */
KILN_API kiln_status kiln_pack_open_named(const char *path, const char *name, kiln_pack **out);

/* Unloads the pack's modules and ends its kernels' handles. None of its kernels may be running,
 * and no other thread using it. Accepts NULL, and ignores a pack that a linked archive owns. */
KILN_API void kiln_pack_close(kiln_pack *pack);

/* Links the decoders for `<name>.compress := smallest`. An archive brings its decoders along by
 * itself; a program that opens such a pack from a file calls this once, anywhere. */
KILN_API kiln_status kiln_enable_smallest(void);

/* The same, less the LZMA decoder that only packs of formats 1 and 2 need. */
KILN_API kiln_status kiln_enable_model(void);

/* The same for `extreme`, with its cache of decoded images. */
KILN_API kiln_status kiln_enable_extreme(void);

/* The same for `<name>.beside`, before such a pack is opened. The second also does what
 * kiln_enable_smallest does. */
KILN_API kiln_status kiln_enable_beside(void);
KILN_API kiln_status kiln_enable_beside_smallest(void);

/* Checks every stored byte and decodes every image. Starts no driver. */
KILN_API kiln_status kiln_pack_verify(kiln_pack *pack);

/* Loads every kernel that is meant for the device into the context that a launch would use. Call it
 * before a persistent kernel, behind which a lazy load can deadlock, and before a graph capture. */
KILN_API kiln_status kiln_pack_preload(kiln_device *device, kiln_pack *pack);

/* The deep check: preloads, then reads each image's fingerprint back from the device. Prebuilt
 * images carry no stamp and are passed over. It copies, so it waits for the default stream. */
KILN_API kiln_status kiln_pack_check_device(kiln_device *device, kiln_pack *pack);

/* Finds a __device__ or __constant__ variable by source name ("ns::table") or symbol, or as
 * "name@module" where several modules have one. Each context has its own copy. `out_bytes` may be
 * NULL. */
KILN_API kiln_status kiln_global_find(kiln_device *device, kiln_pack *pack, const char *name,
                                      void **out_address, size_t *out_bytes);

/* What a hook is told of a module on one device. It is valid during the call only. */
typedef struct kiln_module_info {
    kiln_device *device;
    const char *name, *target; /* as `kiln inspect` shows them */
    void *native;              /* the CUlibrary, the hipModule_t or, on host, dlopen's handle */
} kiln_module_info;

/* Either function may be NULL. They run under the pack's lock, so they must not use that pack, but
 * through kiln_module_global. */
typedef struct kiln_module_hooks {
    /* Runs once for each module and device, before any of the module's kernels can. A failure is
     * the launch's: the module is unloaded without `unloading`, and its next use tries again. */
    kiln_status (*loaded)(void *context, const kiln_module_info *module_info);
    void (*unloading)(void *context, const kiln_module_info *module_info);
    void *context;
} kiln_module_hooks;

/* Copies the hooks. Fails once the pack has been used on a device. They last as long as the pack,
 * which for an archive is until <name>_kiln_unload. */
KILN_API kiln_status kiln_pack_set_hooks(kiln_pack *pack, const kiln_module_hooks *hooks);

/* For a hook: finds one of the module's variables by its symbol. KILN_ERROR_NOT_FOUND if it has
 * none of that name. `out_bytes` may be NULL. */
KILN_API kiln_status kiln_module_global(const kiln_module_info *module_info, const char *symbol,
                                        void **out_address, size_t *out_bytes);

/* ---- Kernels ---- */

typedef enum kiln_launch_option_kind {
    KILN_LAUNCH_CLUSTER = 1,     /* value.dims: blocks per cluster (from sm_90; gfx1250) */
    KILN_LAUNCH_COOPERATIVE = 2, /* value.number 1: all blocks are resident and may sync the grid */
    KILN_LAUNCH_PROGRAMMATIC = 3, /* value.number 1: may start before the stream's previous kernel
                                    ends, if its image was compiled for compute_90 or later */
    KILN_LAUNCH_SCRATCH = 4,      /* value.pointer: a kiln_scratch, in place of kiln's own pool */
    KILN_LAUNCH_VARIANT = 5 /* value.pointer: the kiln_kernel of one of this kernel's variants */
} kiln_launch_option_kind;

typedef struct kiln_launch_option {
    kiln_launch_option_kind kind;
    union {
        kiln_dim3 dims;
        uint64_t number;
        void *pointer;
    } value;
} kiln_launch_option;

/* A 0 in `block` is an error; a 0 in `grid` launches nothing. A Triton kernel brings its own
 * `block` and `shared_bytes`, and these are not read. */
typedef struct kiln_launch_config {
    kiln_dim3 grid, block;
    uint32_t shared_bytes; /* dynamic shared memory; kiln raises the kernel's limit as needed */
    void *stream;          /* a CUstream, cudaStream_t or hipStream_t of this device, or NULL */
    const kiln_launch_option *options;
    uint32_t option_count;
} kiln_launch_config;

/* Finds a kernel by source name ("ns::scale<float, 4>"), by symbol, or by the name that
 * `kiln inspect` shows. The pack owns the handle, which serves every device. */
KILN_API kiln_status kiln_kernel_find(kiln_pack *pack, const char *name, kiln_kernel **out);

/* Queues the kernel; args[i] points at its i-th argument, which is copied before the call returns.
 * It runs in its stream's context, else the caller's current one on that device, else the primary
 * context. The first launch on a device selects, checks and loads the image; later ones allocate
 * nothing, and take no lock unless the kernel has pooled scratch. On `host` the kernel has finished
 * on return. */
KILN_API kiln_status kiln_launch(kiln_device *device, kiln_kernel *kernel,
                                 const kiln_launch_config *config, void **args);

/* kiln_pack_preload for one kernel. */
KILN_API kiln_status kiln_kernel_preload(kiln_device *device, kiln_kernel *kernel);

/* How many blocks of this shape one multiprocessor holds at once. */
KILN_API kiln_status kiln_kernel_occupancy(kiln_device *device, kiln_kernel *kernel,
                                           uint32_t block_threads, uint32_t shared_bytes,
                                           uint32_t *out_blocks);

/* The CUfunction (for the context that a launch would use) or hipFunction_t. The pack owns it. */
KILN_API kiln_status kiln_kernel_native(kiln_device *device, kiln_kernel *kernel, void **out);

/* The image that serves a kernel on one device. The pack owns the strings. */
typedef struct kiln_image_info {
    const char *module_name, *target; /* as `kiln inspect` shows them: "saxpy", "sm_90a" */
    int can_overlap; /* 1 if KILN_LAUNCH_PROGRAMMATIC takes effect for its kernels */
} kiln_image_info;

/* Tells which image the device got. It loads the kernel if no launch has yet. */
KILN_API kiln_status kiln_kernel_image(kiln_device *device, kiln_kernel *kernel,
                                       kiln_image_info *out);

/* ---- Scratch memory, for kernels that ask for it ---- */

/* The caller's own scratch: a buffer, or else an allocator. It need not be cleared. */
typedef struct kiln_scratch {
    void *memory; /* must stay untouched until the kernel has ended */
    size_t bytes;
    /* Returns NULL if it cannot. `release` may be NULL, and is called as soon as the kernel is
     * queued or has failed to be, so it must free in the stream's order, as cudaFreeAsync does. */
    void *(*allocate)(void *context, size_t bytes, size_t alignment, void *stream);
    void (*release)(void *context, void *memory, void *stream);
    void *context;
} kiln_scratch;

/* What a launch of this grid needs: 0 bytes for most kernels. `out_alignment` may be NULL. */
KILN_API kiln_status kiln_kernel_scratch(kiln_device *device, kiln_kernel *kernel, kiln_dim3 grid,
                                         size_t *out_bytes, size_t *out_alignment);

/* Frees the pool's buffers in the context that a launch would use, but those that a graph holds.
 * It waits for the kernels that use them. The device's last close does this too. */
KILN_API kiln_status kiln_scratch_trim(kiln_device *device);

/* ---- Variants. A variant is a kiln_kernel too, and the pack owns it. These allocate nothing. ----
 */

/* `keys` gives each key once, in any order: "TILE=64,STAGES=2". */
KILN_API kiln_status kiln_variant_find(kiln_kernel *kernel, const char *keys, kiln_kernel **out);

/* In the order of <name>.variants. KILN_ERROR_NOT_FOUND after the last. */
KILN_API kiln_status kiln_variant_at(kiln_kernel *kernel, size_t index, kiln_kernel **out);

/* The tuned table's choice. Its rows for a device of this name count, or else those for its
 * architecture; among them, the shape with the least product of ratios to this one. With no such
 * row it is the default: the variant that a launch without KILN_LAUNCH_VARIANT gets. */
KILN_API kiln_status kiln_variant_tuned(kiln_device *device, kiln_kernel *kernel,
                                        const uint64_t *shape, size_t rank, kiln_kernel **out);

/* "TILE=64,STAGES=2", or "" for a kernel that is no variant. */
KILN_API const char *kiln_variant_keys(const kiln_kernel *variant);

/* One key's value, which must be an integer. */
KILN_API kiln_status kiln_variant_value(const kiln_kernel *variant, const char *key, int64_t *out);

/* An argument whose type the image does not declare. The launcher checks its size. */
typedef struct kiln_arg {
    const void *data;
    size_t size;
} kiln_arg;

static inline kiln_arg kiln_make_arg(const void *data, size_t size) {
    kiln_arg arg;
    arg.data = data;
    arg.size = size;
    return arg;
}
#define KILN_ARG(variable) kiln_make_arg(&(variable), sizeof(variable))

/* ---- Called by generated headers. Use the <name>_ functions there instead. ---- */

/* An archive defines one of these for its pack. Its last field belongs to the loader. */
typedef struct kiln_library {
    const void *bytes;
    uint64_t size;
    const void *link_check;       /* only there to make the linker find it */
    kiln_status (*decoder)(void); /* called before the pack is opened, or NULL */
    kiln_pack *pack;
} kiln_library;

KILN_API kiln_status kiln_library_pack(kiln_library *library, kiln_pack **out);
KILN_API kiln_status kiln_library_check(kiln_library *library, const kiln_library *linked,
                                        const char *name, const char *interface_hex);
KILN_API kiln_status kiln_library_attach(kiln_library *library, kiln_pack *pack, const char *name,
                                         const char *interface_hex);
KILN_API kiln_status kiln_library_device_open(kiln_library *library, kiln_device **out);
KILN_API void kiln_library_unload(kiln_library *library);
KILN_API kiln_status kiln_library_launch(kiln_device *device, kiln_library *library,
                                         const kiln_launch_config *config, void **args,
                                         uint32_t index);
KILN_API kiln_status kiln_library_argument(kiln_library *library, uint32_t index, uint32_t position,
                                           kiln_arg arg, void **out);

#ifdef __cplusplus
}
#endif
#endif
