/* Reads an object's description, and decides whether and how it can be shared. */
#include "object.h"

typedef struct {
    UINT64 width;
    UINT height, levels, layers, samples;
    DXGI_FORMAT format;
    bool render_target;
} texture;

static kiln_status other_dimension(void) {
    return KILN_FAIL(KILN_ERROR_UNSUPPORTED, "only buffers and 2D textures can be imported");
}

static kiln_status plan_texture(texture from, kiln_memory_layout *out) {
    if (from.layers != 1 || from.samples != 1)
        return KILN_FAIL(KILN_ERROR_UNSUPPORTED,
                         "the texture has %u layers and %u samples; only 1 of each can be imported",
                         from.layers, from.samples);
    kiln_image_shape *image = &out->image;
    *image = (kiln_image_shape){.width = (uint32_t)from.width,
                                .height = from.height,
                                .levels = from.levels,
                                .render_target = from.render_target};
    KILN_TRY(kiln_d3d_format(from.format, image));
    /* Before Direct3D 12 nothing tells a texture's size, so it is taken as that of its texels. */
    for (UINT level = 0; level < from.levels; level++) {
        UINT64 width = from.width >> level, height = from.height >> level;
        out->allocation_bytes +=
            (width ? width : 1) * (height ? height : 1) * image->channels * image->channel_bits / 8;
    }
    return KILN_OK;
}

static kiln_status unshared(const char *flag) {
    return KILN_FAIL(KILN_ERROR_NOT_SHAREABLE, "the object is not shared; create it with %s", flag);
}

static kiln_status plan_heap12(ID3D12Heap *heap, kiln_d3d_plan *out) {
    D3D12_HEAP_DESC description;
    heap->lpVtbl->GetDesc(heap, &description);
    out->route = KILN_D3D_BY_D3D12_DEVICE;
    out->memory_kind = KILN_MEMORY_D3D12_HEAP;
    out->layout.allocation_bytes = description.SizeInBytes;
    return description.Flags & D3D12_HEAP_FLAG_SHARED ? KILN_OK
                                                      : unshared("D3D12_HEAP_FLAG_SHARED");
}

static kiln_status plan_resource12(ID3D12Resource *resource, kiln_d3d_plan *out) {
    D3D12_RESOURCE_DESC is;
    resource->lpVtbl->GetDesc(resource, &is);
    D3D12_HEAP_PROPERTIES heap;
    D3D12_HEAP_FLAGS flags;
    /* A reserved resource has no heap. */
    if (FAILED(ID3D12Resource_GetHeapProperties(resource, &heap, &flags)) ||
        !(flags & D3D12_HEAP_FLAG_SHARED))
        return unshared("CreateCommittedResource and D3D12_HEAP_FLAG_SHARED");
    out->route = KILN_D3D_BY_D3D12_DEVICE;
    out->memory_kind = KILN_MEMORY_D3D12_RESOURCE;
    if (is.Dimension == D3D12_RESOURCE_DIMENSION_BUFFER)
        out->layout.bytes = is.Width;
    else if (is.Dimension == D3D12_RESOURCE_DIMENSION_TEXTURE2D)
        KILN_TRY(plan_texture((texture){is.Width, is.Height, is.MipLevels, is.DepthOrArraySize,
                                        is.SampleDesc.Count, is.Format,
                                        is.Flags & D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET},
                              &out->layout));
    else
        return other_dimension();
    ID3D12Device *device = kiln_d3d12_device_of(resource);
    D3D12_RESOURCE_ALLOCATION_INFO allocation = {UINT64_MAX, 0};
    if (device)
        device->lpVtbl->GetResourceAllocationInfo(device, &allocation, 0, 1, &is);
    kiln_d3d_release(device);
    out->layout.allocation_bytes = allocation.SizeInBytes;
    return allocation.SizeInBytes != UINT64_MAX
               ? KILN_OK
               : KILN_FAIL(KILN_ERROR_DRIVER, "Direct3D does not tell the resource's size");
}

/* What a Direct3D 10 or 11 resource says about itself. */
typedef struct {
    bool shared, keyed_mutex, nt_handle;
    UINT buffer_bytes;
    texture image; /* with a width only for a 2D texture */
} older_resource;

/* A Direct3D 10 resource may answer as one of 11 too, and then gives 11's flags, which differ. */
static bool describe11(void *object, older_resource *out) {
    ID3D11Resource *resource = kiln_d3d_query(object, &IID_ID3D11Resource);
    ID3D11Buffer *buffer = kiln_d3d_query(object, &IID_ID3D11Buffer);
    ID3D11Texture2D *image = kiln_d3d_query(object, &IID_ID3D11Texture2D);
    D3D11_BUFFER_DESC b = {0};
    D3D11_TEXTURE2D_DESC t = {0};
    if (buffer)
        ID3D11Buffer_GetDesc(buffer, &b);
    if (image)
        ID3D11Texture2D_GetDesc(image, &t);
    UINT flags = b.MiscFlags | t.MiscFlags;
    *out = (older_resource){flags & D3D11_RESOURCE_MISC_SHARED,
                            flags & D3D11_RESOURCE_MISC_SHARED_KEYEDMUTEX,
                            flags & D3D11_RESOURCE_MISC_SHARED_NTHANDLE,
                            b.ByteWidth,
                            {t.Width, t.Height, t.MipLevels, t.ArraySize, t.SampleDesc.Count,
                             t.Format, t.BindFlags & D3D11_BIND_RENDER_TARGET}};
    kiln_d3d_release(image);
    kiln_d3d_release(buffer);
    kiln_d3d_release(resource);
    return resource != NULL;
}

static bool describe10(void *object, older_resource *out) {
    ID3D10Resource *resource = kiln_d3d_query(object, &IID_ID3D10Resource);
    ID3D10Buffer *buffer = kiln_d3d_query(object, &IID_ID3D10Buffer);
    ID3D10Texture2D *image = kiln_d3d_query(object, &IID_ID3D10Texture2D);
    D3D10_BUFFER_DESC b = {0};
    D3D10_TEXTURE2D_DESC t = {0};
    if (buffer)
        ID3D10Buffer_GetDesc(buffer, &b);
    if (image)
        ID3D10Texture2D_GetDesc(image, &t);
    UINT flags = b.MiscFlags | t.MiscFlags;
    *out = (older_resource){flags & D3D10_RESOURCE_MISC_SHARED,
                            flags & D3D10_RESOURCE_MISC_SHARED_KEYEDMUTEX,
                            false,
                            b.ByteWidth,
                            {t.Width, t.Height, t.MipLevels, t.ArraySize, t.SampleDesc.Count,
                             t.Format, t.BindFlags & D3D10_BIND_RENDER_TARGET}};
    kiln_d3d_release(image);
    kiln_d3d_release(buffer);
    kiln_d3d_release(resource);
    return resource != NULL;
}

static bool has_interface(void *object, const IID *id) {
    void *found = kiln_d3d_query(object, id);
    kiln_d3d_release(found);
    return found != NULL;
}

static kiln_status plan_dxgi(void *object, const older_resource *is, kiln_d3d_plan *out) {
    out->route = is->nt_handle ? KILN_D3D_BY_DXGI_NT : KILN_D3D_BY_KMT;
    out->memory_kind = is->nt_handle ? KILN_MEMORY_D3D11_NT : KILN_MEMORY_D3D11_KMT;
    out->semaphore_kind =
        is->nt_handle ? KILN_SEMAPHORE_KEYED_MUTEX_NT : KILN_SEMAPHORE_KEYED_MUTEX_KMT;
    if (!has_interface(object, is->nt_handle ? &IID_IDXGIResource1 : &IID_IDXGIResource))
        return KILN_FAIL(KILN_ERROR_NO_ENTRY_POINT, "this DXGI runtime lacks %s",
                         is->nt_handle ? "IDXGIResource1::CreateSharedHandle"
                                       : "IDXGIResource::GetSharedHandle");
    return KILN_OK;
}

kiln_status kiln_d3d_plan_memory(void *object, kiln_d3d_plan *out) {
    *out = (kiln_d3d_plan){0};
    ID3D12Resource *resource = kiln_d3d_query(object, &IID_ID3D12Resource);
    ID3D12Heap *heap = resource ? NULL : kiln_d3d_query(object, &IID_ID3D12Heap);
    if (resource || heap) {
        kiln_status status = resource ? plan_resource12(resource, out) : plan_heap12(heap, out);
        kiln_d3d_release(resource);
        kiln_d3d_release(heap);
        return status;
    }
    older_resource is;
    if (!describe11(object, &is) && !describe10(object, &is))
        return KILN_FAIL(KILN_ERROR_ARGUMENT, "the object is no Direct3D resource or heap");
    if (!is.buffer_bytes && !is.image.width)
        return other_dimension();
    if (!is.shared && !is.keyed_mutex)
        return unshared("D3D10_RESOURCE_MISC_SHARED or D3D11_RESOURCE_MISC_SHARED");
    out->layout.allocation_bytes = is.buffer_bytes;
    if (is.image.width)
        KILN_TRY(plan_texture(is.image, &out->layout));
    return plan_dxgi(object, &is, out);
}

/* ID3D12Fence1, which alone tells how a fence was created. mingw-w64 10 does not declare it. */
typedef struct {
    const struct {
        ID3D12FenceVtbl fence;
        UINT(STDMETHODCALLTYPE *GetCreationFlags)(void *);
    } * lpVtbl;
} fence1;
static const IID fence1_id = {
    0x433685fe, 0xe22b, 0x4ca0, {0xa8, 0xdb, 0xb5, 0xb4, 0xf4, 0xdd, 0x0e, 0x4a}};

static kiln_status plan_fence12(void *object, kiln_d3d_plan *out) {
    fence1 *fence = kiln_d3d_query(object, &fence1_id);
    bool shared = !fence || fence->lpVtbl->GetCreationFlags(fence) & D3D12_FENCE_FLAG_SHARED;
    kiln_d3d_release(fence);
    out->route = KILN_D3D_BY_D3D12_DEVICE;
    out->semaphore_kind = KILN_SEMAPHORE_D3D12_FENCE;
    return shared ? KILN_OK : unshared("D3D12_FENCE_FLAG_SHARED");
}

kiln_status kiln_d3d_plan_semaphore(void *object, kiln_d3d_plan *out) {
    *out = (kiln_d3d_plan){0};
    if (has_interface(object, &IID_ID3D12Fence))
        return plan_fence12(object, out);
    if (has_interface(object, &IID_ID3D11Fence)) {
        out->route = KILN_D3D_BY_D3D11_FENCE;
        out->semaphore_kind = KILN_SEMAPHORE_D3D11_FENCE;
        return KILN_OK;
    }
    older_resource is;
    if (!describe11(object, &is) && !describe10(object, &is))
        return KILN_FAIL(KILN_ERROR_ARGUMENT,
                         "the object is no fence, and no Direct3D 10 or 11 resource");
    if (!is.keyed_mutex)
        return unshared(
            "D3D10_RESOURCE_MISC_SHARED_KEYEDMUTEX or D3D11_RESOURCE_MISC_SHARED_KEYEDMUTEX");
    return plan_dxgi(object, &is, out);
}
