/* A libamdhip64 with no GPU behind it, compiled against AMD's own headers. With DOUBLE_ROCM6 it
 * also has the entry points that those headers predate. */
#include "double.h"

#include <hip/hip_runtime_api.h>

double_counters double_state;

#define DOUBLE_IMPLEMENTATION
#include "streams.h"

struct ihipModule_t {
    int device;
    const unsigned char *image; /* not copied, so that a freed one shows */
};

static char architectures[DOUBLE_MOST_DEVICES][64];
static _Thread_local int current;

#if HIP_VERSION_MAJOR < 7
#define SOURCE_POINTER void *
#else
#define SOURCE_POINTER const void *
#endif

#define ENTER()                      \
    if (double_fails(&double_state)) \
    return hipErrorUnknown

hipError_t hipGetDeviceCount(int *count) {
    ENTER();
    if (getenv("DOUBLE_BROKEN"))
        return hipErrorInsufficientDriver;
    double_state.starts++;
    *count = double_device_count(architectures);
    return *count ? hipSuccess : hipErrorNoDevice;
}

hipError_t hipRuntimeGetVersion(int *version) {
    ENTER();
    *version = double_version(60443482);
    return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
    ENTER();
    memset(properties, 0, sizeof *properties);
    snprintf(properties->name, sizeof properties->name, "Double %d", device);
    memcpy(properties->gcnArchName, architectures[device], sizeof architectures[device]);
    return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t which, int device) {
    ENTER();
    *value = which == hipDeviceAttributeWarpSize              ? 64
             : which == hipDeviceAttributeMultiprocessorCount ? 7
                                                              : -device;
    return hipSuccess;
}

hipError_t hipGetDevice(int *device) {
    *device = current;
    return hipSuccess;
}

hipError_t hipSetDevice(int device) {
    current = device;
    return hipSuccess;
}

hipError_t hipMalloc(void **memory, size_t bytes) {
    ENTER();
    if (spoils_a_capture())
        return hipErrorStreamCaptureUnsupported;
    double_state.allocations++;
    *memory = bytes >> 40 ? NULL : malloc(bytes);
    return *memory ? hipSuccess : hipErrorOutOfMemory;
}

hipError_t hipFree(void *memory) {
    ENTER();
    free(memory);
    double_state.frees++;
    return hipSuccess;
}

static atomic_uint resets;

hipError_t hipDeviceReset(void) {
    resets++;
    return hipSuccess;
}

/* After a reset, an address is as if it had been given out again. */
hipError_t hipPointerGetAttribute(void *value, hipPointer_attribute which, hipDeviceptr_t memory) {
    *(unsigned *)value = (unsigned)(size_t)memory + resets;
    return which == HIP_POINTER_ATTRIBUTE_BUFFER_ID ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipMemcpyHtoD(hipDeviceptr_t to, SOURCE_POINTER from, size_t bytes) {
    ENTER();
    memcpy(to, from, bytes);
    return hipSuccess;
}

hipError_t hipMemcpyDtoH(void *to, hipDeviceptr_t from, size_t bytes) {
    return hipMemcpyHtoD(to, from, bytes);
}

hipError_t hipStreamSynchronize(hipStream_t stream) {
    ENTER();
    return double_finish(stream_of(stream));
}

hipError_t hipMemsetD8Async(hipDeviceptr_t address, unsigned char value, size_t bytes,
                            hipStream_t stream) {
    ENTER();
    return double_fill(address, value, bytes, stream);
}

hipError_t hipMemcpyAsync(void *to, const void *from, size_t bytes, hipMemcpyKind kind,
                          hipStream_t stream) {
    ENTER();
    return kind == hipMemcpyHostToHost ? hipErrorInvalidValue
                                       : double_copy(to, from, bytes, stream);
}

hipError_t hipHostMalloc(void **memory, size_t bytes, unsigned flags) {
    ENTER();
    return flags == hipHostMallocPortable ? double_pin(memory, bytes) : hipErrorInvalidValue;
}

hipError_t hipHostFree(void *memory) {
    ENTER();
    return double_unpin(memory);
}

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags) {
    ENTER();
    *stream = double_new_stream(current);
    return flags == hipStreamNonBlocking ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipStreamDestroy(hipStream_t stream) {
    ENTER();
    return double_destroy_stream(stream);
}

DOUBLE_STREAM_FUNCTIONS(hip, hipError_t, hipEvent_t, hipStream_t, hipStreamCaptureMode,
                        hipEventCreateWithFlags)

hipError_t hipStreamGetCaptureInfo_v2(hipStream_t stream, hipStreamCaptureStatus *status,
                                      unsigned long long *id, hipGraph_t *graph,
                                      const hipGraphNode_t **nodes, size_t *count) {
    ENTER();
    *id = stream_of(stream)->capture;
    *status = *id ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone;
    *graph = (hipGraph_t)stream;
    return nodes || count ? hipErrorNotSupported : hipSuccess;
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
    ENTER();
    *module = malloc(sizeof **module);
    **module = (struct ihipModule_t){current, image};
    double_record_image(image);
    double_state.loads++;
    return hipSuccess;
}

hipError_t hipModuleUnload(hipModule_t module) {
    free(module);
    double_state.unloads++;
    return hipSuccess;
}

hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
    ENTER();
    *function = (hipFunction_t)module;
    double_state.resident++;
    return *name ? hipSuccess : hipErrorNotFound;
}

hipError_t hipModuleGetGlobal(hipDeviceptr_t *address, size_t *bytes, hipModule_t module,
                              const char *name) {
    ENTER();
    *address = double_state.stamp;
    *bytes = sizeof double_state.stamp;
    return module && strcmp(name, "__kiln_fingerprint") == 0 ? hipSuccess : hipErrorNotFound;
}

hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, hipFunction_t function,
                                                              int threads, size_t shared) {
    ENTER();
    *blocks = function && !shared ? 2048 / threads : 1;
    return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned gx, unsigned gy, unsigned gz,
                                 unsigned bx, unsigned by, unsigned bz, unsigned shared,
                                 hipStream_t stream, void **args, void **extra) {
    ENTER();
    hipModule_t module = (hipModule_t)function;
    if (module->device != current || module->image[0] != 0x7f)
        return hipErrorInvalidDeviceFunction;
    if (!(gx && gy && gz && bx && by && bz) || extra || shared > DOUBLE_MOST_SHARED)
        return hipErrorInvalidValue;
    double_state.last_device = current;
    double_state.last_first_argument = *(int *)args[0];
    double_note_launch(stream, gx, bx, shared, args);
    double_state.launches++;
    return hipSuccess;
}

#ifdef DOUBLE_ROCM6
hipError_t hipGetDevicePropertiesR0600(char properties[1472], int device) {
    ENTER();
    memset(properties, 0, 1472);
    snprintf(properties, 256, "Double %d", device);
    memcpy(properties + 1160, architectures[device], sizeof architectures[device]);
    return hipSuccess;
}

hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned gx, unsigned gy,
                                            unsigned gz, unsigned bx, unsigned by, unsigned bz,
                                            unsigned shared, hipStream_t stream, void **args) {
    double_state.cooperative = 1;
    return hipModuleLaunchKernel(function, gx, gy, gz, bx, by, bz, shared, stream, args, NULL);
}

#if HIP_VERSION_MAJOR < 6
hipError_t hipUserObjectCreate(void **out, void *object, void (*destructor)(void *), unsigned count,
                               unsigned flags) {
    static _Thread_local double_object made;
    made = (double_object){destructor, object};
    *out = &made;
    return count == 1 && flags == 1 ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipGraphRetainUserObject(double_stream *graph, const double_object *object,
                                    unsigned count, unsigned flags) {
    graph->destructor = object->destructor;
    graph->object = object->object;
    graph->objects += count == 1 && flags == 1;
    return hipSuccess;
}

typedef struct {
    unsigned grid[3], block[3], shared;
    hipStream_t stream;
    struct {
        int id, padding, words[16];
    } * attributes;
    unsigned attribute_count;
} launch_config;

hipError_t hipDrvLaunchKernelEx(const launch_config *config, hipFunction_t function, void **args,
                                void **extra) {
    for (unsigned i = 0; i < config->attribute_count; i++) {
        const int *words = config->attributes[i].words;
        if (config->attributes[i].id == 4)
            double_state.cluster = words[0] * 100 + words[1] * 10 + words[2];
    }
    return hipModuleLaunchKernel(function, config->grid[0], config->grid[1], config->grid[2],
                                 config->block[0], config->block[1], config->block[2],
                                 config->shared, config->stream, args, extra);
}
#endif
#endif
