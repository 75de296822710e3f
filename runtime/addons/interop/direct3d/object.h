/* What a Direct3D object is, as far as sharing it goes. Nothing here keeps a reference. */
#ifndef KILN_DIRECT3D_OBJECT_H
#define KILN_DIRECT3D_OBJECT_H

#include "error.h"
#include "kiln_interop.h"

/* In C, a method that returns a struct has no macro, and takes a pointer for the result. */
#define COBJMACROS
#include <d3d10_1.h>
#include <d3d11_4.h>
#include <d3d12.h>
#include <dxgi1_2.h>
#undef interface /* a field of the pack format */

/* The call that gives an object's handle. Only a KMT handle is never closed. */
typedef enum {
    KILN_D3D_BY_KMT,
    KILN_D3D_BY_DXGI_NT,
    KILN_D3D_BY_D3D11_FENCE,
    KILN_D3D_BY_D3D12_DEVICE
} kiln_d3d_route;

typedef struct {
    kiln_d3d_route route;
    kiln_memory_kind memory_kind;
    kiln_semaphore_kind semaphore_kind;
    kiln_memory_layout layout;
} kiln_d3d_plan;

/* The interface, which the caller releases, or NULL. */
static inline void *kiln_d3d_query(void *object, const IID *id) {
    void *found = NULL;
    return SUCCEEDED(IUnknown_QueryInterface((IUnknown *)object, id, &found)) ? found : NULL;
}

/* Accepts NULL. */
static inline void kiln_d3d_release(void *object) {
    if (object)
        IUnknown_Release((IUnknown *)object);
}

/* The ID3D12Device that made the object, which the caller releases, or NULL. */
ID3D12Device *kiln_d3d12_device_of(void *object);

kiln_status kiln_d3d_adapter(void *object, kiln_adapter_id *out);
kiln_status kiln_d3d_plan_memory(void *object, kiln_d3d_plan *out);
kiln_status kiln_d3d_plan_semaphore(void *object, kiln_d3d_plan *out);

/* Fills an image's channels. */
kiln_status kiln_d3d_format(DXGI_FORMAT format, kiln_image_shape *out);

#endif
