/* A double of cudart 12 or 13, whichever's headers it is compiled with. See registry.h. */
#define LIBRARY "libcudart"
#define VISIBLE_DEVICES "CUDA_VISIBLE_DEVICES"
#include "registry.h"

#include <cuda_runtime_api.h>

static uint64_t field(const char *at, size_t size) {
    uint64_t value = 0;
    memcpy(&value, at, size);
    return value;
}

static bool read_image(const wrapper *module, unsigned index, image *out) {
    enum { PTX = 1, CUBIN = 2, COMPRESSED = 0xb000, SPECIFIC = 0x100000 };
    const char *entry = module->fatbin + field(module->fatbin + 6, 2);
    const char *end = entry + field(module->fatbin + 8, 8);
    for (; entry < end && index; index--)
        entry += field(entry + 4, 4) + field(entry + 8, 8);
    if (entry >= end)
        return false;
    uint64_t kind = field(entry, 2), flags = field(entry + 40, 8),
             header_size = field(entry + 4, 4);
    *out = (image){.bytes = entry + header_size, .size = field(entry + 8, 8)};
    out->details = hash(entry + 20, 36) + hash(entry + 64, header_size - 64);
    if (kind == PTX)
        out->size = strlen(out->bytes);
    if (flags & COMPRESSED)
        out->size = 0;
    const char *prefix = kind == CUBIN ? "sm" : kind == PTX ? "compute" : "other";
    sprintf(out->target, "%s_%u%s", prefix, (unsigned)field(entry + 28, 4),
            flags & SPECIFIC ? "a" : "");
    return true;
}

static bool choose_image(const wrapper *module, const char *device, image *out) {
    int wanted = number_in(device + 3), best = 0;
    image next;
    for (unsigned i = 0; read_image(module, i, &next); i++) {
        char *suffix;
        int number = (int)strtol(strchr(next.target, '_') + 1, &suffix, 10);
        bool cubin = next.target[0] == 's';
        if (next.target[0] == 'o' || number > wanted || (*suffix && number != wanted))
            continue;
        if (cubin && (number / 10 != wanted / 10 || getenv("CUDA_FORCE_PTX_JIT")))
            continue;
        int score = 10000 * cubin + 2 * number + (*suffix != 0);
        if (score > best) {
            best = score;
            *out = next;
        }
    }
    return best != 0;
}

/* NOLINTBEGIN(misc-unused-parameters): the vendor's signatures */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): cudart's names */
void *__cudaRegisterFatBinary(const wrapper *module) {
    return add_module(module, 0x466243b1);
}

void __cudaRegisterFatBinaryEnd(void *module) {
    (void)module;
}

void __cudaUnregisterFatBinary(void *module) {
    remove_module(module);
}

void __cudaRegisterFunction(void *module, const void *address, const char *device_address,
                            const char *name, int limit, void *a, void *b, void *c, void *d,
                            void *e) {
    if (!device_address || limit != -1 || a || b || c || d || e)
        abort();
    /* Linked statically, cudart 12 overlooks a late kernel, and 13 reads its table with no lock. */
    bool is_static = strcmp(own_name(), "static") == 0;
    if (is_static && users)
        abort();
    if (!is_static || CUDART_VERSION >= 13000 || !started_in)
        add_symbol(module, address, name);
}

void __cudaRegisterVar(void *module, const void *address, const char *device_address,
                       const char *name, int external, size_t size, int constant, int global) {
    if (!device_address || external || size != sizeof(int) || constant != 1 || global)
        abort();
    add_symbol(module, address, name);
}

void __cudaRegisterManagedVar(void *module, int **pointer, const char *device_address,
                              const char *name) {
    (void)device_address;
    static int storage;
    *pointer = &storage;
    add_symbol(module, pointer, name);
}

char __cudaInitModule(const wrapper *module) {
    if (module->magic != 0x466243b1)
        abort();
    return (char)(start() == 0);
}

int __cudaGetKernel(const symbol **out, const void *address) {
    *out = find_symbol(address);
    return *out ? 0 : UNKNOWN_SYMBOL;
}

int __cudaLaunchKernel(const symbol *kernel) {
    return cudaLaunchKernel(kernel, (dim3){0}, (dim3){0}, NULL, 0, NULL);
}

int __cudaPushCallConfiguration(void) {
    return 0;
}

int __cudaPopCallConfiguration(void) {
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

cudaError_t cudaRuntimeGetVersion(int *out) {
    *out = CUDART_VERSION;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *out) {
    return get_device_count(out);
}

cudaError_t cudaDeviceGetAttribute(int *out, enum cudaDeviceAttr attribute, int device) {
    int number = number_in(devices[device] + 3);
    if (attribute != cudaDevAttrComputeCapabilityMajor &&
        attribute != cudaDevAttrComputeCapabilityMinor)
        abort();
    *out = attribute == cudaDevAttrComputeCapabilityMajor ? number / 10 : number % 10;
    return start();
}

cudaError_t cudaSetDevice(int device) {
    current_device = device;
    return start();
}

cudaError_t cudaGetLastError(void) {
    return take_last_error();
}

cudaError_t cudaMalloc(void **out, size_t size) {
    return allocate(out, size);
}

cudaError_t cudaGetKernel(cudaKernel_t *out, const void *address) {
    *out = (cudaKernel_t)find_symbol(address);
    return use("get kernel", address);
}

cudaError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                             size_t shared, cudaStream_t stream) {
    return use("launch", kernel);
}

cudaError_t cudaMemcpyToSymbol(const void *variable, const void *from, size_t size, size_t offset,
                               enum cudaMemcpyKind kind) {
    return use("copy", variable);
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *out, const void *kernel, int threads,
                                                          size_t shared) {
    *out = 1;
    return use("occupancy", kernel);
}

cudaError_t cudaGraphAddKernelNode(cudaGraphNode_t *out, cudaGraph_t graph,
                                   const cudaGraphNode_t *after, size_t count,
                                   const struct cudaKernelNodeParams *parameters) {
    return use("node", parameters->func);
}

cudaError_t cudaFuncSetAttribute(const void *kernel, enum cudaFuncAttribute attribute, int value) {
    return set_attribute(kernel, value);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *out, const void *kernel) {
    return get_attribute(kernel, &out->maxDynamicSharedSizeBytes);
}
/* NOLINTEND(misc-unused-parameters) */

IDLE(cudaMemcpy)
IDLE(cudaDeviceReset)
IDLE(cudaDeviceSynchronize)
IDLE(cudaStreamCreate)
IDLE(cudaStreamBeginCapture)
IDLE(cudaStreamEndCapture)
IDLE(cudaGraphCreate)
IDLE(cudaGraphInstantiateWithFlags)
IDLE(cudaGraphLaunch)
