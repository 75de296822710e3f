/* The HIP double, with imports of buffers. Like ROCm 5's runtime, it ignores a mapping's offset,
 * never closes a descriptor, and without DOUBLE_ROCM6 cannot map an image. */
#define hipFree plain_free
#define hipGetDevicePropertiesR0600 plain_properties
#include "../../doubles/hip.c" // NOLINT(bugprone-suspicious-include): it has the current device
#undef hipFree
#undef hipGetDevicePropertiesR0600

#include "sharing.h"

static void *mapped;

hipError_t hipDeviceGetUuid(hipUUID *uuid, hipDevice_t device) {
    double_id(device, uuid->bytes, sizeof uuid->bytes);
    return hipSuccess;
}

hipError_t hipDeviceGetPCIBusId(char *text, int size, int device) {
    snprintf(text, (size_t)size, "0001:%02x:1f.2", 0xa3 + device);
    return hipSuccess;
}

hipError_t hipImportExternalMemory(hipExternalMemory_t *out,
                                   const hipExternalMemoryHandleDesc *from) {
    ENTER();
    *out = double_import(current, from->type, from->handle.fd, from->handle.win32.handle,
                         from->size, from->flags);
    return *out ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipDestroyExternalMemory(hipExternalMemory_t memory) {
    double_destroy(memory);
    return hipSuccess;
}

hipError_t hipExternalMemoryGetMappedBuffer(void **out, hipExternalMemory_t memory,
                                            const hipExternalMemoryBufferDesc *part) {
    ENTER();
    *out = mapped = ((imported *)memory)->bytes;
    sharing_state.live++;
    return part->flags ? hipErrorInvalidValue : hipSuccess;
}

hipError_t hipFree(void *memory) {
    if (memory != mapped)
        return plain_free(memory);
    sharing_state.live--;
    return hipSuccess;
}

#ifdef DOUBLE_ROCM6
/* What ROCm 6's headers add. */
typedef struct {
    char name[256];
    hipUUID uuid;
    char luid[8];
} properties_start;

typedef struct {
    unsigned long long offset;
    hipChannelFormatDesc format;
    hipExtent extent;
    unsigned flags, levels;
} mipmap_description;

hipError_t hipGetDevicePropertiesR0600(char properties[1472], int device) {
    hipError_t result = plain_properties(properties, device);
    double_id(device, ((properties_start *)properties)->luid, 8);
    return result;
}

hipError_t hipExternalMemoryGetMappedMipmappedArray(hipMipmappedArray_t *out,
                                                    hipExternalMemory_t memory,
                                                    const mipmap_description *as) {
    ENTER();
    snprintf(sharing_state.image, sizeof sharing_state.image, "%dx%dx%d/%u %d,%d,%d,%d:%d %#x",
             (int)as->extent.width, (int)as->extent.height, (int)as->extent.depth, as->levels,
             as->format.x, as->format.y, as->format.z, as->format.w, as->format.f, as->flags);
    sharing_state.live++;
    *out = memory;
    return hipSuccess;
}

hipError_t hipFreeMipmappedArray(hipMipmappedArray_t levels) {
    sharing_state.live -= levels != NULL;
    return hipSuccess;
}

hipError_t hipGetMipmappedArrayLevel(hipArray_t *out, hipMipmappedArray_const_t levels,
                                     unsigned level) {
    ENTER();
    *out = (hipArray_t)levels;
    return level ? hipErrorInvalidValue : hipSuccess;
}

hipError_t hipCreateSurfaceObject(hipSurfaceObject_t *out, const hipResourceDesc *resource) {
    ENTER();
    *out = (hipSurfaceObject_t)resource->res.array.array;
    sharing_state.live++;
    return resource->resType == hipResourceTypeArray ? hipSuccess : hipErrorInvalidValue;
}

hipError_t hipDestroySurfaceObject(hipSurfaceObject_t surface) {
    sharing_state.live -= surface != NULL;
    return hipSuccess;
}
#endif
