/* The HIP double, with imports of buffers. Like ROCm 5's runtime, it ignores a mapping's offset,
 * never closes a descriptor, and cannot map an image. */
#define hipFree plain_free
#include "../doubles/hip.c" // NOLINT(bugprone-suspicious-include): it has the current device
#undef hipFree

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
