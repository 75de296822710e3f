/* Finds the LUID of the adapter behind any Direct3D object. */
#include <initguid.h> /* defines the interface ids here, so that no import library is needed */

#include "object.h"

#include <string.h>

ID3D12Device *kiln_d3d12_device_of(void *object) {
    ID3D12DeviceChild *child = kiln_d3d_query(object, &IID_ID3D12DeviceChild);
    void *device = NULL;
    if (child && FAILED(ID3D12DeviceChild_GetDevice(child, &IID_ID3D12Device, &device)))
        device = NULL;
    kiln_d3d_release(child);
    return device;
}

/* The object itself, or the Direct3D 10 or 11 device that made it. */
static IDXGIDevice *dxgi_device_of(void *object) {
    IDXGIDevice *found = kiln_d3d_query(object, &IID_IDXGIDevice);
    if (found)
        return found;
    ID3D11DeviceChild *child11 = kiln_d3d_query(object, &IID_ID3D11DeviceChild);
    ID3D10DeviceChild *child10 = child11 ? NULL : kiln_d3d_query(object, &IID_ID3D10DeviceChild);
    ID3D11Device *device11 = NULL;
    ID3D10Device *device10 = NULL;
    if (child11)
        ID3D11DeviceChild_GetDevice(child11, &device11);
    if (child10)
        ID3D10DeviceChild_GetDevice(child10, &device10);
    void *device = device11 ? (void *)device11 : device10;
    found = device ? kiln_d3d_query(device, &IID_IDXGIDevice) : NULL;
    kiln_d3d_release(device);
    kiln_d3d_release(child11);
    kiln_d3d_release(child10);
    return found;
}

static kiln_status dxgi_luid(void *object, LUID *out) {
    IDXGIAdapter *adapter = kiln_d3d_query(object, &IID_IDXGIAdapter);
    HRESULT result = S_OK;
    if (!adapter) {
        IDXGIDevice *device = dxgi_device_of(object);
        if (!device)
            return KILN_FAIL(KILN_ERROR_ARGUMENT, "the object is no DXGI adapter, no Direct3D 10, "
                                                  "11 or 12 device, and nothing that one created");
        result = IDXGIDevice_GetAdapter(device, &adapter);
        kiln_d3d_release(device);
    }
    DXGI_ADAPTER_DESC description = {0};
    if (SUCCEEDED(result)) {
        result = IDXGIAdapter_GetDesc(adapter, &description);
        kiln_d3d_release(adapter);
    }
    *out = description.AdapterLuid;
    return SUCCEEDED(result)
               ? KILN_OK
               : KILN_FAIL(KILN_ERROR_DRIVER, "DXGI does not describe the adapter (%#lx)",
                           (unsigned long)result);
}

kiln_status kiln_d3d_adapter(void *object, kiln_adapter_id *out) {
    ID3D12Device *device = kiln_d3d_query(object, &IID_ID3D12Device);
    if (!device)
        device = kiln_d3d12_device_of(object);
    LUID luid;
    if (device) {
        device->lpVtbl->GetAdapterLuid(device, &luid);
        kiln_d3d_release(device);
    } else {
        KILN_TRY(dxgi_luid(object, &luid));
    }
    *out = (kiln_adapter_id){.has_luid = true};
    memcpy(out->luid, &luid, sizeof out->luid);
    return KILN_OK;
}
