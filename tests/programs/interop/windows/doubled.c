/* Interop on Windows, against the COM doubles and a driver double with two devices. VENDOR and
 * DOUBLE, and the scenarios' names, are as for imports.c. */
#include "com.h"
#include "expect.h"

#include "../sharing.h"

#include "../../../doubles/double.h"

#define VK_USE_PLATFORM_WIN32_KHR
#include <kiln_interop.h>
#include <vulkan/vulkan.h>

enum { FIRST = 1, SECOND = 2, NEITHER = 9 }; /* the bytes of an adapter's LUID */
enum {
    SHARED = D3D11_RESOURCE_MISC_SHARED,
    MUTEX10 = D3D10_RESOURCE_MISC_SHARED_KEYEDMUTEX,
    MUTEX11 = D3D11_RESOURCE_MISC_SHARED_KEYEDMUTEX,
    NT = D3D11_RESOURCE_MISC_SHARED_NTHANDLE,
    SHARED12 = D3D12_HEAP_FLAG_SHARED,
    TEXEL_BYTES = (16 * 4 + 8 * 2 + 4 * 1) * 4
};

static kiln_device *second;
static double_counters *driver;
static sharing_counters *sharing;
static bool is_cuda;

#define OBJECT(v, k, ...) \
    { .version = (v), .kind = (k), .format = DXGI_FORMAT_B8G8R8A8_UNORM, .flags = __VA_ARGS__ }
#define EACH_CASE(at, all) \
    for (__auto_type(at) = (all); (at) < (all) + sizeof(all) / sizeof *(all); (at)++)

static const struct {
    com_object object;
    kiln_memory_kind kind;
    uint64_t size, bytes;
} memories[] = {
    {OBJECT(10, BUFFER, SHARED), KILN_MEMORY_D3D11_KMT, COM_BUFFER_BYTES, COM_BUFFER_BYTES},
    {OBJECT(10, TEXTURE, MUTEX10), KILN_MEMORY_D3D11_KMT, TEXEL_BYTES, TEXEL_BYTES},
    {OBJECT(11, BUFFER, SHARED), KILN_MEMORY_D3D11_KMT, COM_BUFFER_BYTES, COM_BUFFER_BYTES},
    {OBJECT(11, BUFFER, SHARED | NT), KILN_MEMORY_D3D11_NT, COM_BUFFER_BYTES, COM_BUFFER_BYTES},
    {OBJECT(11, TEXTURE, MUTEX11), KILN_MEMORY_D3D11_KMT, TEXEL_BYTES, TEXEL_BYTES},
    {OBJECT(11, TEXTURE, MUTEX11 | NT), KILN_MEMORY_D3D11_NT, TEXEL_BYTES, TEXEL_BYTES},
    {OBJECT(12, BUFFER, SHARED12), KILN_MEMORY_D3D12_RESOURCE, COM_PAGE, COM_BUFFER_BYTES},
    {OBJECT(12, TEXTURE, SHARED12), KILN_MEMORY_D3D12_RESOURCE, COM_PAGE, COM_PAGE},
    {OBJECT(12, HEAP, SHARED12), KILN_MEMORY_D3D12_HEAP, COM_PAGE, COM_PAGE},
};

static const struct {
    com_object object;
    kiln_semaphore_kind kind;
} semaphores[] = {
    {OBJECT(10, TEXTURE, MUTEX10), KILN_SEMAPHORE_KEYED_MUTEX_KMT},
    {OBJECT(11, BUFFER, MUTEX11), KILN_SEMAPHORE_KEYED_MUTEX_KMT},
    {OBJECT(11, TEXTURE, MUTEX11 | NT), KILN_SEMAPHORE_KEYED_MUTEX_NT},
    {OBJECT(11, FENCE, D3D11_FENCE_FLAG_SHARED), KILN_SEMAPHORE_D3D11_FENCE},
    {OBJECT(12, FENCE, D3D12_FENCE_FLAG_SHARED), KILN_SEMAPHORE_D3D12_FENCE},
    {OBJECT(12, FENCE, D3D12_FENCE_FLAG_SHARED, .without = &com_fence1_id),
     KILN_SEMAPHORE_D3D12_FENCE},
};

static void expect_nothing_held(void) {
    EXPECT(com_references == 0 && com_open_handles() == 0);
    EXPECT(sharing->live == 0 && driver->retained == 0);
}

static void any_object_finds_its_device(void) {
    const com_object all[] = {OBJECT(0, ADAPTER, 0), OBJECT(10, DEVICE, 0), OBJECT(11, DEVICE, 0),
                              OBJECT(12, DEVICE, 0), OBJECT(10, BUFFER, 0), OBJECT(11, TEXTURE, 0),
                              OBJECT(12, FENCE, 0)};
    kiln_device *found;
    EACH_CASE(at, all) {
        OK(kiln_d3d_open_device(com_create(*at, SECOND), &found));
        EXPECT(found == second);
        kiln_device_close(found);
        FAILS(KILN_ERROR_WRONG_ADAPTER, "adapter LUID 0909090909090909",
              kiln_d3d_open_device(com_create(*at, NEITHER), &found));
    }
    com_adapter_error = DXGI_ERROR_DEVICE_REMOVED;
    FAILS(KILN_ERROR_DRIVER, "0x887a0005",
          kiln_d3d_open_device(com_create(all[5], SECOND), &found));
    com_object stranger = OBJECT(11, BUFFER, 0, .without = &IID_ID3D11DeviceChild);
    FAILS(KILN_ERROR_ARGUMENT, "no DXGI adapter",
          kiln_d3d_open_device(com_create(stranger, SECOND), &found));
}

static void memory_is_imported_by_the_right_handle(void) {
    EACH_CASE(at, memories) {
        void *object = com_create(at->object, SECOND);
        kiln_shared_memory *shared;
        sharing->type = 0;
        OK(kiln_d3d_probe_memory(second, object));
        EXPECT(sharing->type == 0 && com_object_of(object)->nt_handles == 0 && com_references == 0);
        OK(kiln_d3d_import_memory(second, object, &shared, NULL));
        EXPECT(sharing->type == (int)at->kind && sharing->size == at->size && sharing->device == 1);
        EXPECT(sharing->flags == (at->object.kind != HEAP) && shared->layout.bytes == at->bytes);
        EXPECT(com_references == 1 && com_open_handles() == 0);
        if (at->object.kind == TEXTURE)
            EXPECT(shared->surface && !strcmp(sharing->image, is_cuda ? "16x4x0/3 4x0x1 0x22"
                                                                      : "16x4x0/3 8,8,8,8:1 0x2"));
        else
            EXPECT(shared->pointer && !shared->surface);
        kiln_memory_release(shared);
        expect_nothing_held();
    }
}

static void formats_keep_their_channels(void) {
    const struct {
        DXGI_FORMAT format;
        const char *cuda, *hip;
    } all[] = {{DXGI_FORMAT_R8_SNORM, " 1x0x8 ", " 8,0,0,0:0 "},
               {DXGI_FORMAT_R16G16_UINT, " 2x0x2 ", " 16,16,0,0:1 "},
               {DXGI_FORMAT_R16G16B16A16_FLOAT, " 4x0x10 ", " 16,16,16,16:2 "},
               {DXGI_FORMAT_R32_SINT, " 1x0xa ", " 32,0,0,0:0 "},
               {DXGI_FORMAT_R32G32_FLOAT, " 2x0x20 ", " 32,32,0,0:2 "}};
    EACH_CASE(at, all) {
        com_object texture = {
            .version = 11, .kind = TEXTURE, .flags = SHARED, .format = at->format};
        kiln_shared_memory *shared;
        OK(kiln_d3d_import_memory(second, com_create(texture, SECOND), &shared, NULL));
        EXPECT(strstr(sharing->image, is_cuda ? at->cuda : at->hip));
        kiln_memory_release(shared);
    }
}

static void cuda_imports_fences_and_keyed_mutexes(void) {
    EACH_CASE(at, semaphores) {
        void *object = com_create(at->object, SECOND);
        bool fence = at->object.kind == FENCE;
        kiln_semaphore *semaphore;
        OK(kiln_d3d_probe_semaphore(second, object));
        OK(kiln_d3d_import_semaphore(second, object, &semaphore));
        EXPECT(sharing->type == (int)at->kind && com_references == 1 && com_open_handles() == 0);
        OK(kiln_semaphore_wait(semaphore, 3, NULL));
        EXPECT((fence ? sharing->value : sharing->key) == 3 &&
               sharing->timeout_ms == (fence ? 0 : INFINITE));
        OK(kiln_semaphore_signal(semaphore, 4, NULL));
        EXPECT((fence ? sharing->value : sharing->key) == 4);
        kiln_semaphore_release(semaphore);
        expect_nothing_held();
    }
}

static void hip_refuses_a_keyed_mutex(void) {
    FAILS(KILN_ERROR_UNSUPPORTED, "no keyed mutexes",
          kiln_d3d_probe_semaphore(second, com_create(semaphores[0].object, SECOND)));
}

static void each_refusal_has_its_status(void) {
    const struct {
        com_object object;
        kiln_status status;
        const char *words;
    } all[] = {
        {OBJECT(10, BUFFER, 0), KILN_ERROR_NOT_SHAREABLE, "D3D10_RESOURCE_MISC_SHARED"},
        {OBJECT(11, TEXTURE, MUTEX10), KILN_ERROR_NOT_SHAREABLE, "D3D11_RESOURCE_MISC_SHARED"},
        {OBJECT(12, BUFFER, 0), KILN_ERROR_NOT_SHAREABLE, "D3D12_HEAP_FLAG_SHARED"},
        {OBJECT(12, HEAP, 0), KILN_ERROR_NOT_SHAREABLE, "D3D12_HEAP_FLAG_SHARED"},
        {OBJECT(12, BUFFER, SHARED12, .handle_error = E_INVALIDARG), KILN_ERROR_NOT_SHAREABLE,
         "placed resource's heap"},
        {OBJECT(11, BUFFER, SHARED | NT, .nt_handles = 1), KILN_ERROR_NOT_SHAREABLE,
         "a handle already"},
        {OBJECT(11, BUFFER, SHARED | NT, .without = &IID_IDXGIResource1), KILN_ERROR_NO_ENTRY_POINT,
         "IDXGIResource1::CreateSharedHandle"},
        {OBJECT(10, BUFFER, SHARED, .handle_error = E_NOTIMPL), KILN_ERROR_NO_ENTRY_POINT,
         "IDXGIResource::GetSharedHandle"},
        {OBJECT(12, HEAP, SHARED12, .handle_error = E_OUTOFMEMORY), KILN_ERROR_MEMORY,
         "0x8007000e"},
        {OBJECT(11, VOLUME, SHARED), KILN_ERROR_UNSUPPORTED, "2D textures"},
        {OBJECT(12, VOLUME, SHARED12), KILN_ERROR_UNSUPPORTED, "2D textures"},
        {OBJECT(12, TEXTURE, SHARED12, .layers = 5), KILN_ERROR_UNSUPPORTED, "6 layers"},
        {{.version = 10, .kind = TEXTURE, .flags = SHARED, .format = DXGI_FORMAT_BC1_UNORM},
         KILN_ERROR_UNSUPPORTED,
         "format 71"},
        {OBJECT(11, DEVICE, 0), KILN_ERROR_ARGUMENT, "no Direct3D resource"},
    };
    kiln_shared_memory *shared;
    EACH_CASE(at, all) {
        void *object = com_create(at->object, SECOND);
        if (!at->object.handle_error && !at->object.nt_handles)
            FAILS(at->status, at->words, kiln_d3d_probe_memory(second, object));
        FAILS(at->status, at->words, kiln_d3d_import_memory(second, object, &shared, NULL));
        expect_nothing_held();
    }
    EACH_CASE(at, memories)
    FAILS(KILN_ERROR_WRONG_ADAPTER, "LUID 0202020202020202, and the graphics adapter LUID 0101",
          kiln_d3d_import_memory(second, com_create(at->object, FIRST), &shared, NULL));
}

static void cuda_refuses_semaphores_that_are_not_shared(void) {
    const com_object all[] = {OBJECT(10, TEXTURE, SHARED), OBJECT(11, BUFFER, SHARED),
                              OBJECT(12, FENCE, 0),
                              OBJECT(11, FENCE, 0, .handle_error = E_INVALIDARG)};
    kiln_semaphore *semaphore;
    EACH_CASE(at, all) {
        FAILS(KILN_ERROR_NOT_SHAREABLE, "_SHARED",
              kiln_d3d_import_semaphore(second, com_create(*at, SECOND), &semaphore));
        FAILS(KILN_ERROR_WRONG_ADAPTER, "same GPU",
              kiln_d3d_import_semaphore(second, com_create(*at, FIRST), &semaphore));
    }
}

/* Makes each of the driver's calls fail in turn, until the import gets through. */
static void fail_every_step(com_object description, bool memory, bool semaphore) {
    for (int step = 1;; step++) {
        void *object = com_create(description, SECOND);
        kiln_shared_memory *shared = NULL;
        kiln_semaphore *imported = NULL;
        driver->fail_in = step;
        kiln_status status =
            memory ? kiln_d3d_import_memory(second, object, &shared, semaphore ? &imported : NULL)
                   : kiln_d3d_import_semaphore(second, object, &imported);
        bool no_call_failed = driver->fail_in > 0;
        driver->fail_in = 0;
        EXPECT(com_references == (status == KILN_OK ? memory + semaphore : 0));
        kiln_memory_release(shared);
        kiln_semaphore_release(imported);
        expect_nothing_held();
        if (no_call_failed) {
            EXPECT(status == KILN_OK && step > 2);
            return;
        }
    }
}

static void a_failure_at_any_step_leaves_nothing_behind(void) {
    EACH_CASE(at, memories)
    fail_every_step(at->object, true, false);
    EACH_CASE(at, semaphores) {
        if (is_cuda)
            fail_every_step(at->object, false, true);
        if (is_cuda && at->object.kind != FENCE)
            fail_every_step(at->object, true, true);
    }
}

static HANDLE vulkan_handle;

static void vulkan_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties2 *out) {
    VkPhysicalDeviceIDProperties *ids = out->pNext;
    memset(ids->deviceLUID, SECOND, VK_LUID_SIZE);
    ids->deviceLUIDValid = device != NULL;
}

static VkResult vulkan_extensions(VkPhysicalDevice device, const char *layer, uint32_t *count,
                                  VkExtensionProperties *out) {
    *count = 2;
    if (out) {
        out[0] = (VkExtensionProperties){VK_KHR_EXTERNAL_MEMORY_WIN32_EXTENSION_NAME, 1};
        out[1] = (VkExtensionProperties){VK_KHR_EXTERNAL_SEMAPHORE_WIN32_EXTENSION_NAME, 1};
    }
    return device && !layer ? VK_SUCCESS : VK_ERROR_UNKNOWN;
}

static VkResult vulkan_export(VkDevice device, const VkMemoryGetWin32HandleInfoKHR *request,
                              HANDLE *out) {
    if (!device || request->handleType != VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_WIN32_BIT ||
        request->sType != *(VkStructureType *)request->memory)
        return VK_ERROR_INVALID_EXTERNAL_HANDLE;
    *out = vulkan_handle = CreateEventW(NULL, FALSE, FALSE, NULL);
    return VK_SUCCESS;
}

/* For instances and devices alike. */
static PFN_vkVoidFunction vulkan_function(VkInstance instance, const char *name) {
    (void)instance;
    return !strcmp(name, "vkGetPhysicalDeviceProperties2") ? (PFN_vkVoidFunction)vulkan_properties
           : !strcmp(name, "vkEnumerateDeviceExtensionProperties")
               ? (PFN_vkVoidFunction)vulkan_extensions
           : !strcmp(name, "vkGetDeviceProcAddr") ? (PFN_vkVoidFunction)vulkan_function
           : strstr(name, "Win32HandleKHR")       ? (PFN_vkVoidFunction)vulkan_export
                                                  : abort;
}

/* Each "object" is the type of the request that exports it. */
static void vulkan_shares_by_nt_handle(void) {
    VkStructureType memory = VK_STRUCTURE_TYPE_MEMORY_GET_WIN32_HANDLE_INFO_KHR;
    VkStructureType timeline = VK_STRUCTURE_TYPE_SEMAPHORE_GET_WIN32_HANDLE_INFO_KHR;
    void *any = &memory;
    kiln_vulkan vulkan = {vulkan_function, any, any, any};
    kiln_memory_layout layout = {.allocation_bytes = COM_PAGE};
    kiln_shared_memory *shared;
    kiln_semaphore *semaphore;
    DWORD flags;
    FAILS(KILN_ERROR_NOT_SHAREABLE, "vkGetMemoryWin32HandleKHR",
          kiln_vulkan_import_memory(second, &vulkan, (void *)&timeline, &layout, &shared));
    OK(kiln_vulkan_import_memory(second, &vulkan, (void *)&memory, &layout, &shared));
    EXPECT(sharing->type == KILN_MEMORY_OPAQUE_NT && !GetHandleInformation(vulkan_handle, &flags));
    kiln_memory_release(shared);
    if (!is_cuda)
        return;
    OK(kiln_vulkan_import_semaphore(second, &vulkan, (void *)&timeline, true, &semaphore));
    EXPECT(sharing->type == KILN_SEMAPHORE_TIMELINE_NT &&
           !GetHandleInformation(vulkan_handle, &flags));
    kiln_semaphore_release(semaphore);
}

static void report_import(void) {
    kiln_shared_memory *shared;
    printf("%d ",
           kiln_d3d_import_memory(second, com_create(memories[3].object, SECOND), &shared, NULL));
    printf("%s\n", kiln_last_error());
}

int main(int argc, char **argv) {
    static const scenario all[] = {
        SCENARIO(any_object_finds_its_device),
        SCENARIO(memory_is_imported_by_the_right_handle),
        SCENARIO(formats_keep_their_channels),
        SCENARIO(cuda_imports_fences_and_keyed_mutexes),
        SCENARIO(hip_refuses_a_keyed_mutex),
        SCENARIO(each_refusal_has_its_status),
        SCENARIO(cuda_refuses_semaphores_that_are_not_shared),
        SCENARIO(a_failure_at_any_step_leaves_nothing_behind),
        SCENARIO(vulkan_shares_by_nt_handle),
        SCENARIO(report_import),
    };
    char which[16];
    snprintf(which, sizeof which, "%s:1", getenv("VENDOR"));
    OK(kiln_device_open(which, &second));
    HMODULE library = LoadLibraryA(getenv("DOUBLE"));
    driver = (void *)GetProcAddress(library, "double_state");
    sharing = (void *)GetProcAddress(library, "sharing_state");
    is_cuda = GetProcAddress(library, "cuInit") != NULL;
    int status = RUN_SCENARIOS(all);
    expect_nothing_held();
    return status;
}
