/* kiln-interop: launch kernels on memory that Vulkan or Direct3D owns, and order them with its
 * semaphores. The conventions of kiln.h hold here too. No Vulkan or Windows header is needed.
 *
 * Three failures have statuses of their own:
 *   KILN_ERROR_WRONG_ADAPTER    the graphics device and the compute device are different GPUs
 *   KILN_ERROR_NOT_SHAREABLE    the graphics API will not export that resource
 *   KILN_ERROR_NO_ENTRY_POINT   a driver or runtime lacks a function, which the message names
 */
#ifndef KILN_INTEROP_H
#define KILN_INTEROP_H

#include "kiln.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Which GPU ---- */

typedef struct kiln_adapter_id {
    bool has_uuid, has_luid; /* only Windows has LUIDs */
    uint8_t uuid[16], luid[8];
} kiln_adapter_id;

kiln_status kiln_device_adapter(kiln_device *device, kiln_adapter_id *out);

/* KILN_OK if the device has this UUID or this LUID, else KILN_ERROR_WRONG_ADAPTER. */
kiln_status kiln_device_check_adapter(kiln_device *device, const kiln_adapter_id *id);

/* Opens the first CUDA or HIP device that passes that check; KILN_ERROR_NO_DEVICE if there is no
 * such device at all. Pair each success with kiln_device_close. */
kiln_status kiln_device_open_adapter(const kiln_adapter_id *id, kiln_device **out);

/* ---- Memory ---- */

/* The numbers are CUDA's and HIP's. */
typedef enum kiln_memory_kind {
    KILN_MEMORY_OPAQUE_FD = 1,
    KILN_MEMORY_OPAQUE_NT = 2,
    KILN_MEMORY_OPAQUE_KMT = 3,
    KILN_MEMORY_D3D12_HEAP = 4,
    KILN_MEMORY_D3D12_RESOURCE = 5,
    KILN_MEMORY_D3D11_NT = 6,
    KILN_MEMORY_D3D11_KMT = 7 /* Direct3D 10's too */
} kiln_memory_kind;

typedef enum kiln_channel_kind {
    KILN_CHANNEL_SIGNED,
    KILN_CHANNEL_UNSIGNED, /* UNORM formats too */
    KILN_CHANNEL_FLOAT
} kiln_channel_kind;

/* A two-dimensional image with one layer and one sample. */
typedef struct kiln_image_shape {
    uint32_t width, height, levels;
    uint32_t channels;     /* 1, 2 or 4 */
    uint32_t channel_bits; /* 8, 16 or 32 */
    kiln_channel_kind channel_kind;
    bool render_target; /* the graphics API may bind it as a colour target */
} kiln_image_shape;

typedef struct kiln_memory_layout {
    uint64_t allocation_bytes; /* of the whole memory object, as it was allocated */
    uint64_t offset, bytes;    /* the resource's place in it; 0 bytes mean the rest */
    bool dedicated;            /* it was allocated for one resource; implied for Direct3D's */
    kiln_image_shape image;    /* all 0 for a buffer */
} kiln_memory_layout;

/* Only an import makes one. */
typedef struct kiln_shared_memory {
    void *pointer;         /* a buffer's device address, to pass to kernels; NULL for an image */
    uint64_t surface;      /* an image's first level, as a cudaSurfaceObject_t or HIP's */
    void *mipmapped_array; /* all its levels, as a CUmipmappedArray or hipMipmappedArray_t */
    kiln_memory_layout layout;
} kiln_shared_memory;

/* A file descriptor, or a HANDLE cast to it. */
typedef intptr_t kiln_os_handle;

/* Whether the device can import a buffer, or an image, of this kind. No probe exports, imports or
 * allocates anything on a device, or makes a context. */
kiln_status kiln_memory_probe(kiln_device *device, kiln_memory_kind kind, bool image);

/* Imports into the caller's current context on that device, else the primary one. The handle stays
 * the caller's, who may close it on return. The device must stay open until the release. */
kiln_status kiln_memory_import(kiln_device *device, kiln_memory_kind kind, kiln_os_handle handle,
                               const kiln_memory_layout *layout, kiln_shared_memory **out);

/* No kernel may still be using it. Accepts NULL. */
void kiln_memory_release(kiln_shared_memory *memory);

/* ---- Semaphores ---- */

typedef enum kiln_semaphore_kind {
    KILN_SEMAPHORE_OPAQUE_FD = 1,
    KILN_SEMAPHORE_OPAQUE_NT = 2,
    KILN_SEMAPHORE_OPAQUE_KMT = 3,
    KILN_SEMAPHORE_D3D12_FENCE = 4,
    KILN_SEMAPHORE_D3D11_FENCE = 5,
    KILN_SEMAPHORE_KEYED_MUTEX_NT = 7,
    KILN_SEMAPHORE_KEYED_MUTEX_KMT = 8,
    KILN_SEMAPHORE_TIMELINE_FD = 9,
    KILN_SEMAPHORE_TIMELINE_NT = 10
} kiln_semaphore_kind;

typedef struct kiln_semaphore kiln_semaphore;

/* These follow the rules of their kiln_memory_ namesakes. */
kiln_status kiln_semaphore_probe(kiln_device *device, kiln_semaphore_kind kind);
kiln_status kiln_semaphore_import(kiln_device *device, kiln_semaphore_kind kind,
                                  kiln_os_handle handle, kiln_semaphore **out);
void kiln_semaphore_release(kiln_semaphore *semaphore);

/* Queue a wait or a signal on a stream (NULL: the default stream of the import's context). `value`
 * is a timeline's or fence's value, or a keyed mutex's key. A binary semaphore ignores it, and its
 * signal must have been submitted before its wait. */
kiln_status kiln_semaphore_wait(kiln_semaphore *semaphore, uint64_t value, void *stream);
kiln_status kiln_semaphore_signal(kiln_semaphore *semaphore, uint64_t value, void *stream);

/* ---- Vulkan 1.1 and later ---- */

struct VkInstance_T;
struct VkPhysicalDevice_T;
struct VkDevice_T;
struct VkDeviceMemory_T;
struct VkSemaphore_T;

typedef void (*kiln_vulkan_function)(void);

typedef struct kiln_vulkan {
    kiln_vulkan_function (*get_instance_proc_addr)(struct VkInstance_T *, const char *);
    struct VkInstance_T *instance;
    struct VkPhysicalDevice_T *physical_device;
    struct VkDevice_T *device; /* only imports need it */
} kiln_vulkan;

/* What to enable on the VkDevice, and the handle type to export memory and semaphores as. */
#ifdef _WIN32
#define KILN_VULKAN_MEMORY_EXTENSION "VK_KHR_external_memory_win32"
#define KILN_VULKAN_SEMAPHORE_EXTENSION "VK_KHR_external_semaphore_win32"
#define KILN_VULKAN_HANDLE_TYPE 2U /* VK_EXTERNAL_*_HANDLE_TYPE_OPAQUE_WIN32_BIT */
#else
#define KILN_VULKAN_MEMORY_EXTENSION "VK_KHR_external_memory_fd"
#define KILN_VULKAN_SEMAPHORE_EXTENSION "VK_KHR_external_semaphore_fd"
#define KILN_VULKAN_HANDLE_TYPE 1U /* VK_EXTERNAL_*_HANDLE_TYPE_OPAQUE_FD_BIT */
#endif

/* kiln_device_open_adapter for the physical device. */
kiln_status kiln_vulkan_open_device(const kiln_vulkan *vulkan, kiln_device **out);

/* Whether both sides can share a buffer with these VkBufferUsageFlags, or an optimally tiled image
 * of this VkFormat and these VkImageUsageFlags. `out_dedicated`, which may be NULL, tells whether
 * it needs a dedicated allocation. */
kiln_status kiln_vulkan_probe_buffer(kiln_device *device, const kiln_vulkan *vulkan, uint32_t usage,
                                     bool *out_dedicated);
kiln_status kiln_vulkan_probe_image(kiln_device *device, const kiln_vulkan *vulkan, int format,
                                    uint32_t usage, bool *out_dedicated);
kiln_status kiln_vulkan_probe_semaphore(kiln_device *device, const kiln_vulkan *vulkan,
                                        bool timeline);

/* The object must have been created for export as KILN_VULKAN_HANDLE_TYPE, which Vulkan gives no
 * way to check. */
kiln_status kiln_vulkan_import_memory(kiln_device *device, const kiln_vulkan *vulkan,
                                      struct VkDeviceMemory_T *memory,
                                      const kiln_memory_layout *layout, kiln_shared_memory **out);
kiln_status kiln_vulkan_import_semaphore(kiln_device *device, const kiln_vulkan *vulkan,
                                         struct VkSemaphore_T *semaphore, bool timeline,
                                         kiln_semaphore **out);

/* ---- Direct3D 10, 11 and 12. Each `object` is a COM interface pointer, and stays the caller's. */
#ifdef _WIN32

/* kiln_device_open_adapter for a DXGI adapter, a device, or anything that a device created. */
kiln_status kiln_d3d_open_device(void *object, kiln_device **out);

/* A shared buffer, 2D texture or Direct3D 12 heap. The import holds a reference to it. Unless
 * `out_mutex` is NULL, the resource's keyed mutex is imported too, from the same handle: DXGI
 * promises a resource only one NT handle. */
kiln_status kiln_d3d_probe_memory(kiln_device *device, void *object);
kiln_status kiln_d3d_import_memory(kiln_device *device, void *object, kiln_shared_memory **out,
                                   kiln_semaphore **out_mutex);

/* A shared fence, or a resource that has a keyed mutex. The import holds a reference to it. */
kiln_status kiln_d3d_probe_semaphore(kiln_device *device, void *object);
kiln_status kiln_d3d_import_semaphore(kiln_device *device, void *object, kiln_semaphore **out);

#endif

#ifdef __cplusplus
}
#endif
#endif
