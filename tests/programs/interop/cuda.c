/* The CUDA double, with imports. Its launches do what ramp.cu's and paint.cu's kernels do.
 * WITHOUT_IMPORTS leaves out some entry points. */
#define cuLaunchKernel counted_launch
#define cuMemFree_v2 plain_free
#include "../../doubles/cuda.c" // NOLINT(bugprone-suspicious-include): it has the contexts
#undef cuLaunchKernel
#undef cuMemFree_v2

#include "sharing.h"

static CUdeviceptr mapped;
static imported *surface_image;

#define CURRENT_DEVICE stack[depth - 1]->device

/* A release cannot be made to fail, or nothing could be released. */
#define RELEASE(action)                    \
    if (!depth)                            \
        return CUDA_ERROR_INVALID_CONTEXT; \
    action;                                \
    return CUDA_SUCCESS

CUresult cuDeviceGetUuid(CUuuid *uuid, CUdevice device) {
    double_id(device, uuid->bytes, sizeof uuid->bytes);
    return CUDA_SUCCESS;
}

#ifndef WITHOUT_LUID
CUresult cuDeviceGetLuid(char *luid, unsigned *node_mask, CUdevice device) {
    double_id(device, luid, 8);
    *node_mask = 1;
#ifdef _WIN32
    return CUDA_SUCCESS;
#else
    return CUDA_ERROR_NOT_SUPPORTED;
#endif
}
#endif

static CUresult take(const imported *made, int fd) {
#ifndef _WIN32
    if (made)
        close(fd);
#endif
    (void)fd;
    return made ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

#ifndef WITHOUT_IMPORTS
CUresult cuImportExternalMemory(CUexternalMemory *out,
                                const CUDA_EXTERNAL_MEMORY_HANDLE_DESC *from) {
    ENTER_CONTEXT();
    if (from->type >= CU_EXTERNAL_MEMORY_HANDLE_TYPE_D3D12_RESOURCE &&
        from->flags != CUDA_EXTERNAL_MEMORY_DEDICATED)
        return CUDA_ERROR_INVALID_VALUE;
    imported *made = double_import(CURRENT_DEVICE, from->type, from->handle.fd,
                                   from->handle.win32.handle, from->size, from->flags);
    *out = (CUexternalMemory)made;
    return take(made, from->handle.fd);
}
#endif

CUresult cuDestroyExternalMemory(CUexternalMemory memory) {
    RELEASE(double_destroy((imported *)memory));
}

CUresult cuExternalMemoryGetMappedBuffer(CUdeviceptr *out, CUexternalMemory memory,
                                         const CUDA_EXTERNAL_MEMORY_BUFFER_DESC *part) {
    ENTER_CONTEXT();
    imported *whole = (imported *)memory;
    if (part->flags || part->offset % 256 || part->offset + part->size > whole->size)
        return CUDA_ERROR_INVALID_VALUE;
    *out = mapped = (CUdeviceptr)(whole->bytes + part->offset);
    sharing_state.live++;
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
    if (address != mapped)
        return plain_free(address);
    RELEASE(sharing_state.live--);
}

CUresult
cuExternalMemoryGetMappedMipmappedArray(CUmipmappedArray *out, CUexternalMemory memory,
                                        const CUDA_EXTERNAL_MEMORY_MIPMAPPED_ARRAY_DESC *as) {
    ENTER_CONTEXT();
    const CUDA_ARRAY3D_DESCRIPTOR *array = &as->arrayDesc;
    snprintf(sharing_state.image, sizeof sharing_state.image, "%dx%dx%d/%u %ux%#x %#x",
             (int)array->Width, (int)array->Height, (int)array->Depth, as->numLevels,
             array->NumChannels, array->Format, array->Flags);
    sharing_state.image_offset = as->offset;
    sharing_state.live++;
    ((imported *)memory)->width = array->Width;
    *out = (CUmipmappedArray)memory;
    return CUDA_SUCCESS;
}

CUresult cuMipmappedArrayDestroy(CUmipmappedArray levels) {
    RELEASE(sharing_state.live -= levels != NULL);
}

CUresult cuMipmappedArrayGetLevel(CUarray *out, CUmipmappedArray levels, unsigned level) {
    ENTER_CONTEXT();
    *out = (CUarray)levels;
    return level ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuSurfObjectCreate(CUsurfObject *out, const CUDA_RESOURCE_DESC *resource) {
    ENTER_CONTEXT();
    if (resource->resType != CU_RESOURCE_TYPE_ARRAY || resource->flags)
        return CUDA_ERROR_INVALID_VALUE;
    surface_image = (imported *)resource->res.array.hArray;
    *out = (CUsurfObject)surface_image;
    sharing_state.live++;
    return CUDA_SUCCESS;
}

CUresult cuSurfObjectDestroy(CUsurfObject surface) {
    RELEASE(sharing_state.live -= surface != 0);
}

#ifndef WITHOUT_IMPORTS
CUresult cuImportExternalSemaphore(CUexternalSemaphore *out,
                                   const CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC *from) {
    ENTER_CONTEXT();
    imported *made = double_import(CURRENT_DEVICE, from->type, from->handle.fd,
                                   from->handle.win32.handle, 0, from->flags);
    *out = (CUexternalSemaphore)made;
    return take(made, from->handle.fd);
}
#endif

CUresult cuDestroyExternalSemaphore(CUexternalSemaphore semaphore) {
    RELEASE(double_destroy((imported *)semaphore));
}

static const exported_timeline *timeline_of(CUexternalSemaphore semaphore) {
    const exported_timeline *timeline = &((imported *)semaphore)->timeline;
    return memcmp(timeline->magic, TIMELINE_MAGIC, sizeof timeline->magic) == 0 ? timeline : NULL;
}

CUresult cuWaitExternalSemaphoresAsync(const CUexternalSemaphore *all,
                                       const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS *with,
                                       unsigned count, CUstream stream) {
    ENTER_CONTEXT();
    const exported_timeline *timeline = timeline_of(*all);
    if (timeline)
        timeline->wait(timeline->device, timeline->semaphore, with->params.fence.value);
    sharing_state.waits++;
    sharing_state.value = with->params.fence.value;
    sharing_state.key = with->params.keyedMutex.key;
    sharing_state.timeout_ms = with->params.keyedMutex.timeoutMs;
    return count != 1 || stream || with->flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuSignalExternalSemaphoresAsync(const CUexternalSemaphore *all,
                                         const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS *with,
                                         unsigned count, CUstream stream) {
    ENTER_CONTEXT();
    const exported_timeline *timeline = timeline_of(*all);
    if (timeline)
        timeline->signal(timeline->device, timeline->semaphore, with->params.fence.value);
    sharing_state.signals++;
    sharing_state.value = with->params.fence.value;
    sharing_state.key = with->params.keyedMutex.key;
    return count != 1 || stream || with->flags || with->params.reserved[0]
               ? CUDA_ERROR_INVALID_VALUE
               : CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx,
                        unsigned by, unsigned bz, unsigned shared, CUstream stream, void **args,
                        void **extra) {
    CUresult result = counted_launch(function, gx, gy, gz, bx, by, bz, shared, stream, args, extra);
    for (unsigned i = 0; result == CUDA_SUCCESS && i < gx * bx; i++) {
        if (surface_image) {
            const imported *image = *(imported **)args[0];
            ((unsigned *)image->bytes)[i / bx * image->width + i % bx] = (i / bx) << 16 | i % bx;
        } else if (i < *(unsigned *)args[0]) {
            (*(unsigned **)args[1])[i] += 3 * i;
        }
    }
    return result;
}
