/* A libcuda with no GPU behind it, compiled against NVIDIA's own cuda.h. */
#include "double.h"

#include <cuda.h>
#include <sys/types.h>
#include <unistd.h>

double_counters double_state;

#define DOUBLE_IMPLEMENTATION
#include "streams.h"

struct CUctx_st {
    int device;
    atomic_bool alive;
    atomic_int resets;
    unsigned long long id; /* of a context that is not a primary one: its address may come again */
};

struct CUfunc_st {
    struct CUkern_st *kernel; /* NULL in a CUkernel, which starts with one of these */
    CUcontext context;
    int resets;
};

struct CUkern_st {
    struct CUfunc_st itself;
    struct CUlib_st *library;
    atomic_int shared_limit[DOUBLE_MOST_DEVICES];
};

struct CUlib_st {
    int architecture; /* 0 for PTX */
    atomic_int kernel_count;
    struct CUkern_st kernels[16];
    atomic_int function_count;
    struct CUfunc_st functions[256];
};

static char architectures[DOUBLE_MOST_DEVICES][64];
static int device_count;
static struct CUctx_st primaries[DOUBLE_MOST_DEVICES];
static _Thread_local CUcontext stack[8];
static _Thread_local int depth;

static pid_t starter; /* the driver refuses a forked child */

#define ENTER()                            \
    if (starter && starter != getpid())    \
        return CUDA_ERROR_NOT_INITIALIZED; \
    if (double_fails(&double_state))       \
    return double_state.shut_down ? CUDA_ERROR_DEINITIALIZED : CUDA_ERROR_UNKNOWN

#define ENTER_CONTEXT()                     \
    ENTER();                                \
    if (!depth || !stack[depth - 1]->alive) \
    return depth ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_ERROR_INVALID_CONTEXT

static int architecture_of(int device) {
    return (int)strtol(architectures[device] + strlen("sm_"), NULL, 10);
}

static void shut_down(void) {
    double_state.shut_down = true;
}

CUresult cuInit(unsigned flags) {
    ENTER();
    if (getenv("DOUBLE_BROKEN"))
        return CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
    starter = getpid();
    if (getenv("DOUBLE_SHUTS_DOWN"))
        atexit(shut_down);
    double_state.starts++;
    device_count = double_device_count(architectures);
    for (int i = 0; i < device_count; i++)
        primaries[i].device = i;
    return flags ? CUDA_ERROR_INVALID_VALUE : device_count ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuDriverGetVersion(int *version) {
    ENTER();
    *version = double_version(13000);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
    ENTER();
    *count = device_count;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
    ENTER();
    *device = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
    ENTER();
    snprintf(name, (size_t)size, "Double %d", device);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute which, CUdevice device) {
    ENTER();
    *value = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? architecture_of(device) / 10
             : which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? architecture_of(device) % 10
             : which == CU_DEVICE_ATTRIBUTE_WARP_SIZE                ? 32
             : which == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT     ? 7
                                                                     : DOUBLE_MOST_SHARED;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
    ENTER();
    double_state.retained++;
    primaries[device].alive = true;
    *context = &primaries[device];
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
    (void)device;
    double_wait(&double_state);
    double_state.retained--;
    return double_state.shut_down ? CUDA_ERROR_DEINITIALIZED : CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice device) {
    primaries[device].alive = false;
    primaries[device].resets++;
    return CUDA_SUCCESS;
}

/* Stands for cuCtxCreate, whose parameters differ by release. The caller frees it. */
CUcontext double_new_context(int device) {
    static atomic_uint made;
    CUcontext context = malloc(sizeof *context);
    *context = (struct CUctx_st){.device = device, .alive = true, .id = ++made};
    return context;
}

CUresult cuCtxGetCurrent(CUcontext *context) {
    *context = depth ? stack[depth - 1] : NULL;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device) {
    ENTER_CONTEXT();
    *device = stack[depth - 1]->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
    ENTER();
    stack[depth++] = context;
    return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
    *context = stack[--depth];
    return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
    ENTER_CONTEXT();
    if (spoils_a_capture())
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    double_state.allocations++;
    *address = bytes >> 40 ? 0 : (CUdeviceptr)malloc(bytes);
    return *address ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemFree(CUdeviceptr address) {
    ENTER_CONTEXT();
    free((void *)address);
    double_state.frees++;
    return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t bytes) {
    ENTER_CONTEXT();
    memcpy((void *)to, from, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH(void *to, CUdeviceptr from, size_t bytes) {
    return cuMemcpyHtoD((CUdeviceptr)to, (const void *)from, bytes);
}

CUresult cuStreamSynchronize(CUstream stream) {
    if (!stream) {
        ENTER_CONTEXT();
    }
    return double_finish(stream_of(stream));
}

static CUcontext context_of(CUstream stream) {
    if (stream && stream != DOUBLE_PER_THREAD)
        return &primaries[stream_of(stream)->device];
    return depth ? stack[depth - 1] : NULL;
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext *context) {
    ENTER();
    *context = context_of(stream);
    return *context ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxGetId(CUcontext context, unsigned long long *id) {
    ENTER();
    if (!context)
        context = context_of(NULL);
    if (!context)
        return CUDA_ERROR_INVALID_CONTEXT;
    *id = context->id ? context->id : (unsigned long long)context + context->resets;
    return context->alive ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t bytes, CUstream stream) {
    ENTER_CONTEXT();
    return double_fill((void *)address, value, bytes, stream);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t bytes, CUstream stream) {
    ENTER_CONTEXT();
    return double_copy((void *)to, from, bytes, stream);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return cuMemcpyHtoDAsync((CUdeviceptr)to, (const void *)from, bytes, stream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
    return cuMemcpyHtoDAsync(to, (const void *)from, bytes, stream);
}

CUresult cuMemHostAlloc(void **memory, size_t bytes, unsigned flags) {
    ENTER_CONTEXT();
    return flags == CU_MEMHOSTALLOC_PORTABLE ? double_pin(memory, bytes) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemFreeHost(void *memory) {
    ENTER_CONTEXT();
    return double_unpin(memory);
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
    ENTER_CONTEXT();
    *stream = double_new_stream(context_of(NULL)->device);
    return flags == CU_STREAM_NON_BLOCKING ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuStreamDestroy(CUstream stream) {
    ENTER();
    return double_destroy_stream(stream);
}

#undef cuEventElapsedTime /* CUDA 13's header has a second version only; its driver has both */
DOUBLE_STREAM_FUNCTIONS(cu, CUresult, CUevent, CUstream, CUstreamCaptureMode, cuEventCreate)

CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus *status, cuuint64_t *id,
                                   CUgraph *graph, const CUgraphNode **nodes, size_t *count) {
    ENTER_CONTEXT();
    *id = stream_of(stream)->capture;
    *status = *id ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    *graph = (CUgraph)stream;
    return nodes || count ? CUDA_ERROR_NOT_SUPPORTED : CUDA_SUCCESS;
}

CUresult cuUserObjectCreate(CUuserObject *out, void *object, CUhostFn destructor, unsigned count,
                            unsigned flags) {
    static _Thread_local double_object made;
    made = (double_object){destructor, object};
    *out = (CUuserObject)&made;
    return count == 1 && flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC ? CUDA_SUCCESS
                                                                    : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count,
                                 unsigned flags) {
    double_stream *owner = (double_stream *)graph;
    owner->destructor = ((double_object *)object)->destructor;
    owner->object = ((double_object *)object)->object;
    owner->objects += count == 1 && flags == CU_GRAPH_USER_OBJECT_MOVE;
    return CUDA_SUCCESS;
}

/* Like the real one, this accepts a cubin for any architecture. */
CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *jit,
                           void **jit_values, unsigned jit_count, CUlibraryOption *options,
                           void **values, unsigned count) {
    ENTER();
    const unsigned char *bytes = code;
    if (jit || jit_values || jit_count || options || values || count)
        return CUDA_ERROR_NOT_SUPPORTED;
    *library = calloc(1, sizeof **library);
    (*library)->architecture = bytes[0] == 0x7f ? bytes[bytes[8] >= 8 ? 49 : 48] : 0;
    double_record_image(code);
    double_state.loads++;
    return CUDA_SUCCESS;
}

CUresult cuLibraryUnload(CUlibrary library) {
    free(library);
    double_state.unloads++;
    return double_state.shut_down ? CUDA_ERROR_DEINITIALIZED : CUDA_SUCCESS;
}

CUresult cuLibraryGetKernel(CUkernel *kernel, CUlibrary library, const char *name) {
    ENTER();
    *kernel = &library->kernels[library->kernel_count++];
    (*kernel)->library = library;
    double_state.resident++;
    for (int i = 0; i < DOUBLE_MOST_DEVICES; i++)
        (*kernel)->shared_limit[i] = DOUBLE_DEFAULT_SHARED;
    return *name ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLibraryGetGlobal(CUdeviceptr *address, size_t *bytes, CUlibrary library,
                            const char *name) {
    ENTER_CONTEXT();
    *address = (CUdeviceptr)double_state.stamp;
    *bytes = sizeof double_state.stamp;
    return library && strcmp(name, "__kiln_fingerprint") == 0 ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuKernelGetFunction(CUfunction *function, CUkernel kernel) {
    ENTER_CONTEXT();
    *function = &kernel->library->functions[kernel->library->function_count++];
    **function = (struct CUfunc_st){kernel, context_of(NULL), context_of(NULL)->resets};
    return CUDA_SUCCESS;
}

CUresult cuKernelGetAttribute(int *value, CUfunction_attribute which, CUkernel kernel,
                              CUdevice device) {
    ENTER();
    *value = kernel->shared_limit[device];
    return which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ? CUDA_SUCCESS
                                                                    : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuKernelSetAttribute(CUfunction_attribute which, int value, CUkernel kernel,
                              CUdevice device) {
    ENTER();
    if (value > DOUBLE_MOST_SHARED)
        return CUDA_ERROR_INVALID_VALUE;
    if (which == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
        kernel->shared_limit[device] = value;
    return CUDA_SUCCESS;
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads,
                                                     size_t shared) {
    ENTER_CONTEXT();
    *blocks = function && !shared ? 2048 / threads : 1;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                        unsigned by, unsigned bz, unsigned shared, CUstream stream, void **args,
                        void **extra) {
    ENTER();
    CUcontext context = context_of(stream);
    if (!context || !context->alive)
        return context ? CUDA_ERROR_CONTEXT_IS_DESTROYED : CUDA_ERROR_INVALID_CONTEXT;
    /* A CUfunction belongs to one context, and dies with it. */
    if (function->kernel && (function->context != context || function->resets != context->resets))
        return CUDA_ERROR_INVALID_HANDLE;
    CUkernel kernel = function->kernel ? function->kernel : (CUkernel)function;
    double_state.by_function += function->kernel != NULL;
    int device = context->device, built = kernel->library->architecture;
    if (built && (built / 10 != architecture_of(device) / 10 || built > architecture_of(device)))
        return CUDA_ERROR_NO_BINARY_FOR_GPU;
    if (!(gx && gy && gz && bx && by && bz) || extra || (int)shared > kernel->shared_limit[device])
        return CUDA_ERROR_INVALID_VALUE;
    double_state.last_device = device;
    double_state.last_context = context;
    double_state.last_first_argument = *(int *)args[0];
    double_note_launch(stream, gx, bx, shared, args);
    double_state.launches++;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction function, void **args,
                          void **extra) {
    for (const CUlaunchAttribute *at = config->attrs; at < config->attrs + config->numAttrs; at++) {
        if (at->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
            double_state.cluster = (int)(at->value.clusterDim.x * 100 +
                                         at->value.clusterDim.y * 10 + at->value.clusterDim.z);
        if (at->id == CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE)
            double_state.spread =
                at->value.clusterSchedulingPolicyPreference == CU_CLUSTER_SCHEDULING_POLICY_SPREAD;
        if (at->id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
            double_state.cooperative = at->value.cooperative;
        if (at->id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION)
            double_state.programmatic = at->value.programmaticStreamSerializationAllowed;
    }
    return cuLaunchKernel(function, config->gridDimX, config->gridDimY, config->gridDimZ,
                          config->blockDimX, config->blockDimY, config->blockDimZ,
                          config->sharedMemBytes, config->hStream, args, extra);
}
