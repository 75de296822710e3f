/* Interop against a real Direct3D runtime, and the CUDA double. For each object it prints the
 * statuses of a probe and of an import, and checks that all references were given back. */
#define COBJMACROS
#include <initguid.h>

#include "expect.h"

#include <d3d10_1.h>
#include <d3d11_4.h>
#include <d3d12.h>
#include <kiln_interop.h>

static kiln_device *compute;

static ULONG references(IUnknown *object) {
    IUnknown_AddRef(object);
    return IUnknown_Release(object);
}

static void try_sharing(const char *name, void *device, void *object, bool semaphore) {
    ULONG before[] = {references(device), references(object)};
    kiln_shared_memory *memory = NULL;
    kiln_semaphore *fence = NULL;
    kiln_status probed =
        (semaphore ? kiln_d3d_probe_semaphore : kiln_d3d_probe_memory)(compute, object);
    kiln_status imported = semaphore ? kiln_d3d_import_semaphore(compute, object, &fence)
                                     : kiln_d3d_import_memory(compute, object, &memory, NULL);
    printf("%s: %d %d %s\n", name, probed, imported, imported ? kiln_last_error() : "");
    kiln_memory_release(memory);
    kiln_semaphore_release(fence);
    EXPECT(references(device) == before[0] && references(object) == before[1]);
    IUnknown_Release((IUnknown *)object);
}

/* The double's last device takes the LUID that DXGI gives its first adapter. */
static void match(void *device) {
    IDXGIFactory *factory;
    IDXGIAdapter *adapter;
    DXGI_ADAPTER_DESC description;
    char setting[64] = "DOUBLE_LUID=";
    EXPECT(SUCCEEDED(CreateDXGIFactory(&IID_IDXGIFactory, (void **)&factory)));
    EXPECT(SUCCEEDED(IDXGIFactory_EnumAdapters(factory, 0, &adapter)));
    EXPECT(SUCCEEDED(IDXGIAdapter_GetDesc(adapter, &description)));
    FAILS(KILN_ERROR_WRONG_ADAPTER, "same GPU", kiln_d3d_open_device(device, &compute));
    for (size_t i = 0; i < sizeof(LUID); i++)
        sprintf(strchr(setting, 0), "%02x", ((unsigned char *)&description.AdapterLuid)[i]);
    _putenv(setting);
    kiln_device *by_adapter;
    kiln_device_info info;
    OK(kiln_d3d_open_device(adapter, &by_adapter));
    OK(kiln_d3d_open_device(device, &compute));
    OK(kiln_device_describe(compute, &info));
    EXPECT(by_adapter == compute && IDXGIAdapter_Release(adapter) <= 1);
    printf("matched %s\n", info.id);
}

#define TRY_OLDER(n, device)                                                                      \
    for (UINT shared = 0; shared < 2; shared++) {                                                 \
        UINT flags = shared * D3D##n##_RESOURCE_MISC_SHARED;                                      \
        D3D##n##_BUFFER_DESC b = {                                                                \
            .ByteWidth = 1024, .BindFlags = D3D##n##_BIND_VERTEX_BUFFER, .MiscFlags = flags};     \
        D3D##n##_TEXTURE2D_DESC t = {                                                             \
            16, 4,    1, 1, DXGI_FORMAT_R8G8B8A8_UNORM, {1, 0}, 0, D3D##n##_BIND_SHADER_RESOURCE, \
            0,  flags};                                                                           \
        ID3D##n##Buffer *buffer;                                                                  \
        ID3D##n##Texture2D *texture;                                                              \
        EXPECT(SUCCEEDED(ID3D##n##Device_CreateBuffer(device, &b, NULL, &buffer)));               \
        EXPECT(SUCCEEDED(ID3D##n##Device_CreateTexture2D(device, &t, NULL, &texture)));           \
        try_sharing(shared ? "shared buffer" : "private buffer", device, buffer, false);          \
        try_sharing(shared ? "shared texture" : "private texture", device, texture, false);       \
    }

static void direct3d10(void) {
    ID3D10Device *device;
    EXPECT(SUCCEEDED(
        D3D10CreateDevice(NULL, D3D10_DRIVER_TYPE_HARDWARE, NULL, 0, D3D10_SDK_VERSION, &device)));
    match(device);
    TRY_OLDER(10, device)
    EXPECT(ID3D10Device_Release(device) == 0);
}

static void direct3d11(void) {
    ID3D11Device *device;
    EXPECT(SUCCEEDED(D3D11CreateDevice(NULL, D3D_DRIVER_TYPE_HARDWARE, NULL, 0, NULL, 0,
                                       D3D11_SDK_VERSION, &device, NULL, NULL)));
    match(device);
    TRY_OLDER(11, device)
    EXPECT(ID3D11Device_Release(device) == 0);
}

static void direct3d12(void) {
    ID3D12Device *device;
    EXPECT(SUCCEEDED(
        D3D12CreateDevice(NULL, D3D_FEATURE_LEVEL_11_0, &IID_ID3D12Device, (void **)&device)));
    match(device);
    D3D12_HEAP_DESC heap = {.SizeInBytes = 65536, .Properties.Type = D3D12_HEAP_TYPE_DEFAULT};
    D3D12_RESOURCE_DESC buffer = {D3D12_RESOURCE_DIMENSION_BUFFER, 0, 1024, 1, 1, 1, 0, {1, 0},
                                  D3D12_TEXTURE_LAYOUT_ROW_MAJOR,  0};
    void *object;
    for (UINT shared = 0; shared < 2; shared++) {
        heap.Flags = D3D12_HEAP_FLAG_ALLOW_ONLY_BUFFERS | shared * D3D12_HEAP_FLAG_SHARED;
        EXPECT(SUCCEEDED(ID3D12Device_CreateCommittedResource(
            device, &heap.Properties, shared * D3D12_HEAP_FLAG_SHARED, &buffer,
            D3D12_RESOURCE_STATE_COMMON, NULL, &IID_ID3D12Resource, &object)));
        try_sharing(shared ? "shared buffer" : "private buffer", device, object, false);
        EXPECT(SUCCEEDED(ID3D12Device_CreateHeap(device, &heap, &IID_ID3D12Heap, &object)));
        try_sharing(shared ? "shared heap" : "private heap", device, object, false);
    }
    EXPECT(SUCCEEDED(
        ID3D12Device_CreateFence(device, 0, D3D12_FENCE_FLAG_SHARED, &IID_ID3D12Fence, &object)));
    try_sharing("shared fence", device, object, true);
    EXPECT(ID3D12Device_Release(device) == 0);
}

int main(int argc, char **argv) {
    static const scenario all[] = {SCENARIO(direct3d10), SCENARIO(direct3d11),
                                   SCENARIO(direct3d12)};
    return RUN_SCENARIOS(all);
}
