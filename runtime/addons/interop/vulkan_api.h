/* The slice of Vulkan that interop calls, so that it builds with no Vulkan header.
 * tests/programs/interop/abi.cpp holds it against Khronos's. Handles are void *, and enums int. */
#ifndef KILN_VULKAN_API_H
#define KILN_VULKAN_API_H

#include <stdint.h>

/* X(name without its KILN_ prefix, value) */
#define KILN_VULKAN_CONSTANTS(X)                                                \
    X(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, 1000059001)               \
    X(VK_STRUCTURE_TYPE_IMAGE_FORMAT_PROPERTIES_2, 1000059003)                  \
    X(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_FORMAT_INFO_2, 1000059004)        \
    X(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO, 1000071000) \
    X(VK_STRUCTURE_TYPE_EXTERNAL_IMAGE_FORMAT_PROPERTIES, 1000071001)           \
    X(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO, 1000071002)       \
    X(VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES, 1000071003)                 \
    X(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES, 1000071004)              \
    X(VK_STRUCTURE_TYPE_MEMORY_GET_WIN32_HANDLE_INFO_KHR, 1000073003)           \
    X(VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, 1000074002)                     \
    X(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_SEMAPHORE_INFO, 1000076000)    \
    X(VK_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_PROPERTIES, 1000076001)              \
    X(VK_STRUCTURE_TYPE_SEMAPHORE_GET_WIN32_HANDLE_INFO_KHR, 1000078003)        \
    X(VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, 1000079001)                  \
    X(VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, 1000207002)                 \
    X(VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT, 1)                         \
    X(VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT, 2)                             \
    X(VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT, 1)                          \
    X(VK_SEMAPHORE_TYPE_TIMELINE, 1)                                            \
    X(VK_IMAGE_TYPE_2D, 1)                                                      \
    X(VK_IMAGE_TILING_OPTIMAL, 0)

#define KILN_VULKAN_ENUMERATOR(name, value) KILN_##name = (value),
enum { KILN_VULKAN_CONSTANTS(KILN_VULKAN_ENUMERATOR) };

#define KILN_VK_HEAD \
    int type;        \
    void *next

typedef struct {
    KILN_VK_HEAD;
    uint64_t unread[103];
} kiln_vk_properties;

typedef struct {
    KILN_VK_HEAD;
    uint8_t uuid[16], driver_uuid[16], luid[8];
    uint32_t node_mask, luid_valid;
} kiln_vk_ids;

typedef struct {
    char name[256];
    uint32_t version;
} kiln_vk_extension;

typedef struct {
    KILN_VK_HEAD;
    uint32_t flags, usage, handle_type;
} kiln_vk_buffer_question;

typedef struct {
    KILN_VK_HEAD;
    int format, image_type, tiling;
    uint32_t usage, flags;
} kiln_vk_image_question;

typedef struct {
    KILN_VK_HEAD;
    uint64_t unread[4];
} kiln_vk_image_answer;

/* For semaphores, and chained to an image's question. */
typedef struct {
    KILN_VK_HEAD;
    uint32_t handle_type;
} kiln_vk_handle_question;

/* For buffers, and chained to an image's answer. */
typedef struct {
    KILN_VK_HEAD;
    uint32_t features, unread[2];
} kiln_vk_memory_answer;

typedef struct {
    KILN_VK_HEAD;
    int semaphore_type;
    uint64_t initial_value;
} kiln_vk_semaphore_type;

typedef struct {
    KILN_VK_HEAD;
    uint32_t unread[2], features;
} kiln_vk_semaphore_answer;

/* For memory and semaphores, as a descriptor or a handle. */
typedef struct {
    KILN_VK_HEAD;
    void *object;
    uint32_t handle_type;
} kiln_vk_export;

/* X(field, symbol, result, parameters) */
#define KILN_VULKAN_FUNCTIONS(X)                                                        \
    X(properties, vkGetPhysicalDeviceProperties2, void, (void *, kiln_vk_properties *)) \
    X(extensions, vkEnumerateDeviceExtensionProperties, int,                            \
      (void *, const char *, uint32_t *, kiln_vk_extension *))                          \
    X(ask_buffer, vkGetPhysicalDeviceExternalBufferProperties, void,                    \
      (void *, const kiln_vk_buffer_question *, kiln_vk_memory_answer *))               \
    X(ask_image, vkGetPhysicalDeviceImageFormatProperties2, int,                        \
      (void *, const kiln_vk_image_question *, kiln_vk_image_answer *))                 \
    X(ask_semaphore, vkGetPhysicalDeviceExternalSemaphoreProperties, void,              \
      (void *, const kiln_vk_handle_question *, kiln_vk_semaphore_answer *))            \
    X(device_function, vkGetDeviceProcAddr, kiln_vulkan_function, (void *, const char *))

#endif
