/* A double of the part of HIP's runtime that hipcc's programs use, for HIP 5 or 7, whichever's
 * headers it is compiled with. See registry.h. */
#define LIBRARY "libamdhip64"
#define VISIBLE_DEVICES "HIP_VISIBLE_DEVICES"
#include "registry.h"

#include <hip/hip_runtime_api.h>

static bool read_image(const wrapper *module, unsigned index, image *out) {
    static const char magic[] = "__CLANG_OFFLOAD_BUNDLE__";
    struct {
        uint64_t offset, size, id_size;
    } entry = {0};
    uint64_t count;
    const char *at = module->fatbin + strlen(magic);
    if (memcmp(module->fatbin, magic, strlen(magic)) != 0)
        abort();
    memcpy(&count, at, sizeof count);
    at += sizeof count;
    if (index >= count)
        return false;
    for (unsigned i = 0; i <= index; i++) {
        at += entry.id_size;
        memcpy(&entry, at, sizeof entry);
        at += sizeof entry;
    }
    *out = (image){.bytes = module->fatbin + entry.offset,
                   .size = entry.size,
                   .details = hash(at, entry.id_size)};
    const char *name = memmem(at, entry.id_size, "gfx", 3);
    if (name)
        memcpy(out->target, name, (size_t)(at + entry.id_size - name));
    else
        strcpy(out->target, "host");
    return true;
}

/* The processor must be the device's, and so must a feature if the image names one. */
static bool choose_image(const wrapper *module, const char *device, image *out) {
    size_t length = strcspn(device, ":");
    for (unsigned i = 0; read_image(module, i, out); i++)
        if (strcspn(out->target, ":") == length && strncmp(out->target, device, length) == 0 &&
            strstr(device, out->target + length))
            return true;
    return false;
}

/* NOLINTBEGIN(misc-unused-parameters): the vendor's signatures */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): HIP's names */
void *__hipRegisterFatBinary(const wrapper *module) {
    return add_module(module, 0x48495046);
}

void __hipUnregisterFatBinary(void *module) {
    remove_module(module);
}

void __hipRegisterFunction(void *module, const void *address, const char *device_address,
                           const char *name) {
    add_symbol(module, address, name);
}

void __hipRegisterVar(void *module, const void *address, const char *host_name, const char *name) {
    add_symbol(module, address, name);
}

void __hipRegisterManagedVar(void *module, int **pointer, int *initial, const char *name) {
    *pointer = initial;
    add_symbol(module, pointer, name);
}

hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared, hipStream_t stream) {
    return hipSuccess;
}

hipError_t __hipPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, hipStream_t *stream) {
    return hipSuccess;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

hipError_t hipGetDeviceCount(int *out) {
    return get_device_count(out);
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *out, int device) {
    memset(out, '?', sizeof *out);
    snprintf(out->gcnArchName, sizeof out->gcnArchName, "%s", devices[device]);
    return start();
}

hipError_t hipSetDevice(int device) {
    current_device = device;
    return start();
}

hipError_t hipGetLastError(void) {
    return take_last_error();
}

hipError_t hipMalloc(void **out, size_t size) {
    return allocate(out, size);
}

hipError_t hipLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                           size_t shared, hipStream_t stream) {
    return use("launch", kernel);
}

hipError_t hipMemcpyToSymbol(const void *variable, const void *from, size_t size, size_t offset,
                             hipMemcpyKind kind) {
    return use("copy", variable);
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *out, const void *kernel, int threads,
                                                        size_t shared) {
    *out = 1;
    return use("occupancy", kernel);
}

hipError_t hipGraphAddKernelNode(hipGraphNode_t *out, hipGraph_t graph, const hipGraphNode_t *after,
                                 size_t count, const hipKernelNodeParams *parameters) {
    return use("node", parameters->func);
}

hipError_t hipFuncSetAttribute(const void *kernel, hipFuncAttribute attribute, int value) {
    return set_attribute(kernel, value);
}

hipError_t hipFuncGetAttributes(struct hipFuncAttributes *out, const void *kernel) {
    return get_attribute(kernel, &out->maxDynamicSharedSizeBytes);
}
/* NOLINTEND(misc-unused-parameters) */

IDLE(hipMemcpy)
IDLE(hipDeviceReset)
IDLE(hipDeviceSynchronize)
IDLE(hipStreamCreate)
IDLE(hipStreamBeginCapture)
IDLE(hipStreamEndCapture)
IDLE(hipGraphCreate)
IDLE(hipGraphInstantiateWithFlags)
IDLE(hipGraphLaunch)
