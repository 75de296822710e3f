#include <initguid.h>

#include "com.h"

#include <stdlib.h>
#include <string.h>

int com_references;
HRESULT com_adapter_error;
const IID com_fence1_id = {
    0x433685fe, 0xe22b, 0x4ca0, {0xa8, 0xdb, 0xb5, 0xb4, 0xf4, 0xdd, 0x0e, 0x4a}};

static HANDLE handles[256];
static int handle_count;

com_object *com_object_of(void *face) {
    return ((com_face *)face)->object;
}

static ULONG add_reference(void *face) {
    (void)face;
    return (ULONG)++com_references;
}

static ULONG release(void *face) {
    (void)face;
    if (--com_references < 0)
        abort();
    return 1;
}

static HRESULT query(void *face, const IID *id, void **out) {
    com_object *self = com_object_of(face);
    *out = NULL;
    for (com_face *at = self->faces; at->id; at++)
        if (IsEqualIID(at->id, id) && !(self->without && IsEqualIID(self->without, id)))
            *out = at;
    com_references += *out != NULL;
    return *out ? S_OK : E_NOINTERFACE;
}

static void get_parent(void *face, void **out) {
    *out = com_object_of(face)->parent->faces;
    com_references++;
}

static HRESULT query_parent(void *face, const IID *id, void **out) {
    return query(com_object_of(face)->parent->faces, id, out);
}

static HRESULT get_adapter(void *face, void **out) {
    if (SUCCEEDED(com_adapter_error))
        get_parent(face, out);
    return com_adapter_error;
}

static HRESULT describe_adapter(void *face, DXGI_ADAPTER_DESC *out) {
    memset(&out->AdapterLuid, (int)com_object_of(face)->flags, sizeof out->AdapterLuid);
    return S_OK;
}

static LUID *adapter_luid(void *face, LUID *out) {
    return memset(out, (int)com_object_of(face)->parent->flags, sizeof *out);
}

static HRESULT kmt_handle(void *face, HANDLE *out) {
    com_object *self = com_object_of(face);
    if (self->flags & D3D11_RESOURCE_MISC_SHARED_NTHANDLE)
        return E_INVALIDARG;
    *out = FAILED(self->handle_error) ? NULL : (HANDLE)0x40001002;
    return self->handle_error;
}

/* Like DXGI, it makes one handle for a resource and no more. */
static HRESULT nt_handle(void *face, void *security, DWORD access, const WCHAR *name, HANDLE *out) {
    com_object *self = com_object_of(face);
    bool dxgi = self->version == 11 && self->kind != FENCE;
    DWORD right = dxgi ? DXGI_SHARED_RESOURCE_READ | DXGI_SHARED_RESOURCE_WRITE : GENERIC_ALL;
    if (security || name || access != right || (dxgi && self->nt_handles))
        return DXGI_ERROR_INVALID_CALL;
    if (FAILED(self->handle_error))
        return self->handle_error;
    self->nt_handles++;
    *out = handles[handle_count++] = CreateEventW(NULL, FALSE, FALSE, NULL);
    return S_OK;
}

static HRESULT device_handle(void *device, void *child, void *security, DWORD access,
                             const WCHAR *name, HANDLE *out) {
    return com_object_of(child)->parent == com_object_of(device)
               ? nt_handle(child, security, access, name, out)
               : E_INVALIDARG;
}

int com_open_handles(void) {
    int open = 0;
    DWORD flags;
    for (int i = 0; i < handle_count; i++)
        open += GetHandleInformation(handles[i], &flags) != 0;
    return open;
}

#define DESCRIBE_OLDER(n)                                                       \
    static void describe_buffer##n(void *face, D3D##n##_BUFFER_DESC *out) {     \
        *out = (D3D##n##_BUFFER_DESC){.ByteWidth = COM_BUFFER_BYTES,            \
                                      .MiscFlags = com_object_of(face)->flags}; \
    }                                                                           \
    static void describe_texture##n(void *face, D3D##n##_TEXTURE2D_DESC *out) { \
        com_object *self = com_object_of(face);                                 \
        *out = (D3D##n##_TEXTURE2D_DESC){16,                                    \
                                         4,                                     \
                                         3,                                     \
                                         1 + self->layers,                      \
                                         self->format,                          \
                                         {1, 0},                                \
                                         0,                                     \
                                         D3D##n##_BIND_RENDER_TARGET,           \
                                         0,                                     \
                                         self->flags};                          \
    }
DESCRIBE_OLDER(10)
DESCRIBE_OLDER(11)

static D3D12_RESOURCE_DESC *describe_resource12(void *face, D3D12_RESOURCE_DESC *out) {
    com_object *self = com_object_of(face);
    *out = (D3D12_RESOURCE_DESC){self->kind == TEXTURE ? D3D12_RESOURCE_DIMENSION_TEXTURE2D
                                                       : D3D12_RESOURCE_DIMENSION_TEXTURE3D,
                                 0,
                                 16,
                                 4,
                                 (UINT16)(1 + self->layers),
                                 3,
                                 self->format,
                                 {1, 0},
                                 0,
                                 D3D12_RESOURCE_FLAG_ALLOW_RENDER_TARGET};
    if (self->kind == BUFFER)
        *out = (D3D12_RESOURCE_DESC){.Dimension = D3D12_RESOURCE_DIMENSION_BUFFER,
                                     .Width = COM_BUFFER_BYTES};
    return out;
}

static HRESULT heap_properties(void *face, void *properties, D3D12_HEAP_FLAGS *out) {
    (void)properties;
    *out = com_object_of(face)->flags;
    return S_OK;
}

static D3D12_HEAP_DESC *describe_heap(void *face, D3D12_HEAP_DESC *out) {
    *out = (D3D12_HEAP_DESC){.SizeInBytes = COM_PAGE, .Flags = com_object_of(face)->flags};
    return out;
}

static D3D12_RESOURCE_ALLOCATION_INFO *allocation(void *face, D3D12_RESOURCE_ALLOCATION_INFO *out) {
    (void)face;
    *out = (D3D12_RESOURCE_ALLOCATION_INFO){COM_PAGE, COM_PAGE};
    return out;
}

static UINT fence_flags(void *face) {
    return com_object_of(face)->flags;
}

/* Any method that is left out is NULL, so calling it crashes the test. */
#define METHOD(name, function) .name = (void *)(function)
#define UNKNOWN \
    METHOD(QueryInterface, query), METHOD(AddRef, add_reference), METHOD(Release, release)
#define TABLE(type, ...) static const type##Vtbl type##_table = {UNKNOWN, __VA_ARGS__}
TABLE(IDXGIAdapter, METHOD(GetDesc, describe_adapter));
TABLE(IDXGIDevice, METHOD(GetAdapter, get_adapter));
TABLE(IDXGIResource, METHOD(GetSharedHandle, kmt_handle));
TABLE(IDXGIResource1, METHOD(CreateSharedHandle, nt_handle));
TABLE(ID3D10Device, );
TABLE(ID3D10DeviceChild, METHOD(GetDevice, get_parent));
TABLE(ID3D10Resource, );
TABLE(ID3D10Buffer, METHOD(GetDesc, describe_buffer10));
TABLE(ID3D10Texture2D, METHOD(GetDesc, describe_texture10));
TABLE(ID3D11Device, );
TABLE(ID3D11DeviceChild, METHOD(GetDevice, get_parent));
TABLE(ID3D11Resource, );
TABLE(ID3D11Buffer, METHOD(GetDesc, describe_buffer11));
TABLE(ID3D11Texture2D, METHOD(GetDesc, describe_texture11));
TABLE(ID3D11Fence, METHOD(CreateSharedHandle, nt_handle));
TABLE(ID3D12Device, METHOD(GetAdapterLuid, adapter_luid), METHOD(CreateSharedHandle, device_handle),
      METHOD(GetResourceAllocationInfo, allocation));
TABLE(ID3D12DeviceChild, METHOD(GetDevice, query_parent));
TABLE(ID3D12Resource, METHOD(GetDesc, describe_resource12),
      METHOD(GetHeapProperties, heap_properties));
TABLE(ID3D12Heap, METHOD(GetDesc, describe_heap));
TABLE(ID3D12Fence, );

static const struct {
    ID3D12FenceVtbl fence;
    UINT (*flags)(void *);
} fence1_table = {{UNKNOWN}, fence_flags};

#define BIT(kind) (1U << (kind))
#define RESOURCES (BIT(BUFFER) | BIT(TEXTURE) | BIT(VOLUME))
#define CHILDREN (RESOURCES | BIT(HEAP) | BIT(FENCE))
#define FACE(version, kinds, type) \
    { version, kinds, &type##_table, &IID_##type }

static const struct {
    int version;
    unsigned kinds;
    const void *table;
    const IID *id;
} faces[] = {
    FACE(0, BIT(ADAPTER), IDXGIAdapter),
    FACE(10, BIT(DEVICE), ID3D10Device),
    FACE(10, BIT(DEVICE), IDXGIDevice),
    FACE(10, CHILDREN, ID3D10DeviceChild),
    FACE(10, RESOURCES, ID3D10Resource),
    FACE(10, RESOURCES, IDXGIResource),
    FACE(10, BIT(BUFFER), ID3D10Buffer),
    FACE(10, BIT(TEXTURE), ID3D10Texture2D),
    FACE(11, BIT(DEVICE), ID3D11Device),
    FACE(11, BIT(DEVICE), IDXGIDevice),
    FACE(11, CHILDREN, ID3D11DeviceChild),
    FACE(11, RESOURCES, ID3D11Resource),
    FACE(11, RESOURCES, IDXGIResource),
    FACE(11, RESOURCES, IDXGIResource1),
    FACE(11, BIT(BUFFER), ID3D11Buffer),
    FACE(11, BIT(TEXTURE), ID3D11Texture2D),
    FACE(11, BIT(FENCE), ID3D11Fence),
    FACE(12, BIT(DEVICE), ID3D12Device),
    FACE(12, CHILDREN, ID3D12DeviceChild),
    FACE(12, RESOURCES, ID3D12Resource),
    FACE(12, BIT(HEAP), ID3D12Heap),
    FACE(12, BIT(FENCE), ID3D12Fence),
    {12, BIT(FENCE), &fence1_table, &com_fence1_id},
};

static com_object *make(com_object description, com_object *parent) {
    static com_object all[1024];
    static int used;
    com_object *self = &all[used++];
    *self = description;
    self->parent = parent;
    com_face *face = self->faces;
    for (size_t i = 0; i < sizeof faces / sizeof *faces; i++)
        if (faces[i].version == self->version && faces[i].kinds & BIT(self->kind))
            *face++ = (com_face){faces[i].table, faces[i].id, self};
    return self;
}

void *com_create(com_object description, int luid_byte) {
    com_object *adapter = make((com_object){.kind = ADAPTER, .flags = (UINT)luid_byte}, NULL);
    com_object *device =
        make((com_object){.version = description.version, .kind = DEVICE}, adapter);
    return (description.kind == ADAPTER  ? adapter
            : description.kind == DEVICE ? device
                                         : make(description, device))
        ->faces;
}
