/* Gets a Direct3D object's shared handle, and imports it. */
#include "object.h"
#include "vendor.h"

static HRESULT ask_for_handle(void *source, void *object, kiln_d3d_route route, HANDLE *out) {
    switch (route) {
    case KILN_D3D_BY_KMT:
        return IDXGIResource_GetSharedHandle((IDXGIResource *)source, out);
    case KILN_D3D_BY_DXGI_NT:
        return IDXGIResource1_CreateSharedHandle(
            (IDXGIResource1 *)source, NULL, DXGI_SHARED_RESOURCE_READ | DXGI_SHARED_RESOURCE_WRITE,
            NULL, out);
    case KILN_D3D_BY_D3D11_FENCE:
        return ID3D11Fence_CreateSharedHandle((ID3D11Fence *)source, NULL, GENERIC_ALL, NULL, out);
    case KILN_D3D_BY_D3D12_DEVICE:
        break;
    }
    ID3D12Device *device = kiln_d3d12_device_of(object);
    HRESULT result =
        device ? ID3D12Device_CreateSharedHandle(device, source, NULL, GENERIC_ALL, NULL, out)
               : E_FAIL;
    kiln_d3d_release(device);
    return result;
}

static kiln_status get_handle(void *object, kiln_d3d_route route, HANDLE *out) {
    static const struct {
        const IID *source;
        const char *call, *remedy;
    } routes[] = {
        [KILN_D3D_BY_KMT] = {&IID_IDXGIResource, "IDXGIResource::GetSharedHandle", ""},
        [KILN_D3D_BY_DXGI_NT] = {&IID_IDXGIResource1, "IDXGIResource1::CreateSharedHandle",
                                 "; if the resource has a handle already, import that"},
        [KILN_D3D_BY_D3D11_FENCE] = {&IID_ID3D11Fence, "ID3D11Fence::CreateSharedHandle",
                                     "; create the fence with D3D11_FENCE_FLAG_SHARED"},
        [KILN_D3D_BY_D3D12_DEVICE] = {&IID_ID3D12DeviceChild, "ID3D12Device::CreateSharedHandle",
                                      "; create the object as shared, and import a placed "
                                      "resource's heap instead"}};
    void *source = kiln_d3d_query(object, routes[route].source);
    *out = NULL;
    HRESULT result = source ? ask_for_handle(source, object, route, out) : E_NOINTERFACE;
    kiln_d3d_release(source);
    const char *call = routes[route].call;
    if (SUCCEEDED(result) && *out)
        return KILN_OK;
    if (result == E_NOTIMPL || result == E_NOINTERFACE)
        return KILN_FAIL(KILN_ERROR_NO_ENTRY_POINT, "this Direct3D runtime lacks %s", call);
    if (SUCCEEDED(result) || result == E_INVALIDARG || result == DXGI_ERROR_INVALID_CALL)
        return KILN_FAIL(KILN_ERROR_NOT_SHAREABLE, "%s gave no handle (%#lx)%s", call,
                         (unsigned long)result, routes[route].remedy);
    return KILN_FAIL(result == E_OUTOFMEMORY ? KILN_ERROR_MEMORY : KILN_ERROR_DRIVER,
                     "%s failed (%#lx)", call, (unsigned long)result);
}

/* The driver has its own hold on an NT handle's object. */
static void close_handle(const kiln_d3d_plan *plan, HANDLE handle) {
    if (plan->route != KILN_D3D_BY_KMT)
        CloseHandle(handle);
}

/* A KMT handle holds nothing, and dies with its resource. */
static void keep_alive(kiln_link *link, IUnknown *object) {
    IUnknown_AddRef(object);
    link->owner = object;
    link->release_owner = kiln_d3d_release;
}

kiln_status kiln_d3d_open_device(void *object, kiln_device **out) {
    KILN_REQUIRE(object && out);
    *out = NULL;
    kiln_adapter_id id;
    KILN_TRY(kiln_d3d_adapter(object, &id));
    return kiln_device_open_adapter(&id, out);
}

static kiln_status check_adapter(kiln_device *device, void *object) {
    kiln_adapter_id id;
    KILN_TRY(kiln_d3d_adapter(object, &id));
    return kiln_device_check_adapter(device, &id);
}

static kiln_status probe_memory(kiln_device *device, void *object, kiln_d3d_plan *plan) {
    KILN_TRY(check_adapter(device, object));
    KILN_TRY(kiln_d3d_plan_memory(object, plan));
    return kiln_memory_probe(device, plan->memory_kind, plan->layout.image.width != 0);
}

static kiln_status probe_semaphore(kiln_device *device, void *object, kiln_d3d_plan *plan) {
    KILN_TRY(check_adapter(device, object));
    KILN_TRY(kiln_d3d_plan_semaphore(object, plan));
    return kiln_semaphore_probe(device, plan->semaphore_kind);
}

kiln_status kiln_d3d_probe_memory(kiln_device *device, void *object) {
    KILN_REQUIRE(device && object);
    kiln_d3d_plan plan;
    return probe_memory(device, object, &plan);
}

kiln_status kiln_d3d_probe_semaphore(kiln_device *device, void *object) {
    KILN_REQUIRE(device && object);
    kiln_d3d_plan plan;
    return probe_semaphore(device, object, &plan);
}

static kiln_status import_semaphore(kiln_device *device, void *object, const kiln_d3d_plan *plan,
                                    HANDLE handle, kiln_semaphore **out) {
    KILN_TRY(kiln_semaphore_import(device, plan->semaphore_kind, (kiln_os_handle)handle, out));
    keep_alive(kiln_semaphore_link(*out), object);
    return KILN_OK;
}

kiln_status kiln_d3d_import_memory(kiln_device *device, void *object, kiln_shared_memory **out,
                                   kiln_semaphore **out_mutex) {
    KILN_REQUIRE(device && object && out);
    *out = NULL;
    kiln_d3d_plan plan, mutex;
    HANDLE handle;
    if (out_mutex) {
        *out_mutex = NULL;
        KILN_TRY(probe_semaphore(device, object, &mutex));
    }
    KILN_TRY(probe_memory(device, object, &plan));
    KILN_TRY(get_handle(object, plan.route, &handle));
    kiln_shared_memory *memory;
    kiln_status status =
        kiln_memory_import(device, plan.memory_kind, (kiln_os_handle)handle, &plan.layout, &memory);
    if (status == KILN_OK && out_mutex)
        status = import_semaphore(device, object, &mutex, handle, out_mutex);
    close_handle(&plan, handle);
    if (status == KILN_OK) {
        keep_alive(kiln_memory_link(memory), object);
        *out = memory;
    } else {
        kiln_memory_release(memory);
    }
    return status;
}

kiln_status kiln_d3d_import_semaphore(kiln_device *device, void *object, kiln_semaphore **out) {
    KILN_REQUIRE(device && object && out);
    *out = NULL;
    kiln_d3d_plan plan;
    HANDLE handle;
    KILN_TRY(probe_semaphore(device, object, &plan));
    KILN_TRY(get_handle(object, plan.route, &handle));
    kiln_status status = import_semaphore(device, object, &plan, handle, out);
    close_handle(&plan, handle);
    return status;
}
