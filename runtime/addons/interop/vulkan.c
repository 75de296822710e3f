/* Vulkan's side: its ids, what it can export, and the export. Every function comes from the
 * caller's vkGetInstanceProcAddr, so kiln neither links nor opens a Vulkan loader. */
#include "error.h"
#include "kiln_interop.h"
#include "vulkan_api.h"

#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
typedef HANDLE os_handle;
#define close_handle CloseHandle
#define FOR_SYSTEM(windows, others) windows
#else
#include <unistd.h>
typedef int os_handle;
#define close_handle close
#define FOR_SYSTEM(windows, others) others
#endif

static const kiln_memory_kind memory_kind =
    FOR_SYSTEM(KILN_MEMORY_OPAQUE_NT, KILN_MEMORY_OPAQUE_FD);

static kiln_semaphore_kind semaphore_kind(bool timeline) {
    return timeline ? FOR_SYSTEM(KILN_SEMAPHORE_TIMELINE_NT, KILN_SEMAPHORE_TIMELINE_FD)
                    : FOR_SYSTEM(KILN_SEMAPHORE_OPAQUE_NT, KILN_SEMAPHORE_OPAQUE_FD);
}

typedef struct {
    const char *extension, *function;
    int request_type;
} exportable;

static const exportable memory_export = {
    KILN_VULKAN_MEMORY_EXTENSION, FOR_SYSTEM("vkGetMemoryWin32HandleKHR", "vkGetMemoryFdKHR"),
    FOR_SYSTEM(KILN_VK_STRUCTURE_TYPE_MEMORY_GET_WIN32_HANDLE_INFO_KHR,
               KILN_VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR)};

static const exportable semaphore_export = {
    KILN_VULKAN_SEMAPHORE_EXTENSION,
    FOR_SYSTEM("vkGetSemaphoreWin32HandleKHR", "vkGetSemaphoreFdKHR"),
    FOR_SYSTEM(KILN_VK_STRUCTURE_TYPE_SEMAPHORE_GET_WIN32_HANDLE_INFO_KHR,
               KILN_VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR)};

// NOLINTBEGIN(bugprone-macro-parentheses): these are a declaration and a type
#define FIELD(field, symbol, result, parameters) result(*field) parameters;
#define BIND(field, symbol, result, parameters)                                                  \
    vk->field = (result(*) parameters)vulkan->get_instance_proc_addr(vulkan->instance, #symbol); \
    missing = vk->field ? missing : #symbol;
// NOLINTEND(bugprone-macro-parentheses)

typedef struct {
    KILN_VULKAN_FUNCTIONS(FIELD)
} functions;

static kiln_status identify(const kiln_vulkan *vulkan, functions *vk, kiln_adapter_id *out) {
    if (!vulkan || !vulkan->get_instance_proc_addr || !vulkan->instance || !vulkan->physical_device)
        return KILN_FAIL(KILN_ERROR_ARGUMENT, "a kiln_vulkan needs its get_instance_proc_addr, "
                                              "instance and physical_device");
    const char *missing = NULL;
    KILN_VULKAN_FUNCTIONS(BIND)
    if (missing)
        return KILN_FAIL(KILN_ERROR_NO_ENTRY_POINT,
                         "the Vulkan instance lacks %s; create it for Vulkan 1.1 or later",
                         missing);
    kiln_vk_ids ids = {.type = KILN_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    kiln_vk_properties properties = {
        KILN_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &ids, {0}};
    vk->properties(vulkan->physical_device, &properties);
    *out = (kiln_adapter_id){.has_uuid = true, .has_luid = ids.luid_valid};
    memcpy(out->uuid, ids.uuid, sizeof out->uuid);
    memcpy(out->luid, ids.luid, sizeof out->luid);
    return KILN_OK;
}

kiln_status kiln_vulkan_open_device(const kiln_vulkan *vulkan, kiln_device **out) {
    KILN_REQUIRE(out);
    *out = NULL;
    functions vk;
    kiln_adapter_id id;
    KILN_TRY(identify(vulkan, &vk, &id));
    return kiln_device_open_adapter(&id, out);
}

static kiln_status check_extension(const kiln_vulkan *vulkan, const functions *vk,
                                   const char *name) {
    uint32_t count = 0;
    int result = vk->extensions(vulkan->physical_device, NULL, &count, NULL);
    kiln_vk_extension *all = calloc((size_t)count + 1, sizeof *all);
    if (!all)
        return KILN_NO_MEMORY();
    if (result >= 0)
        result = vk->extensions(vulkan->physical_device, NULL, &count, all);
    bool found = false;
    for (uint32_t i = 0; i < count; i++)
        found |= strcmp(all[i].name, name) == 0;
    free(all);
    if (result < 0)
        return KILN_FAIL(KILN_ERROR_DRIVER, "vkEnumerateDeviceExtensionProperties failed (%d)",
                         result);
    return found ? KILN_OK
                 : KILN_FAIL(KILN_ERROR_NOT_SHAREABLE, "the Vulkan driver lacks %s", name);
}

static kiln_status begin(kiln_device *device, const kiln_vulkan *vulkan, const exportable *what,
                         functions *vk) {
    kiln_adapter_id id;
    KILN_TRY(identify(vulkan, vk, &id));
    KILN_TRY(kiln_device_check_adapter(device, &id));
    return check_extension(vulkan, vk, what->extension);
}

static kiln_status judge(uint32_t features, const char *what, uint32_t usage, bool *out_dedicated) {
    if (!(features & KILN_VK_EXTERNAL_MEMORY_FEATURE_EXPORTABLE_BIT))
        return KILN_FAIL(KILN_ERROR_NOT_SHAREABLE,
                         "the Vulkan driver cannot export %s with usage %#x", what, usage);
    if (out_dedicated)
        *out_dedicated = features & KILN_VK_EXTERNAL_MEMORY_FEATURE_DEDICATED_ONLY_BIT;
    return KILN_OK;
}

kiln_status kiln_vulkan_probe_buffer(kiln_device *device, const kiln_vulkan *vulkan, uint32_t usage,
                                     bool *out_dedicated) {
    KILN_REQUIRE(device);
    functions vk;
    KILN_TRY(begin(device, vulkan, &memory_export, &vk));
    KILN_TRY(kiln_memory_probe(device, memory_kind, false));
    kiln_vk_buffer_question question = {KILN_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_BUFFER_INFO,
                                        NULL, 0, usage, KILN_VULKAN_HANDLE_TYPE};
    kiln_vk_memory_answer answer = {.type = KILN_VK_STRUCTURE_TYPE_EXTERNAL_BUFFER_PROPERTIES};
    vk.ask_buffer(vulkan->physical_device, &question, &answer);
    return judge(answer.features, "a buffer", usage, out_dedicated);
}

kiln_status kiln_vulkan_probe_image(kiln_device *device, const kiln_vulkan *vulkan, int format,
                                    uint32_t usage, bool *out_dedicated) {
    KILN_REQUIRE(device);
    functions vk;
    KILN_TRY(begin(device, vulkan, &memory_export, &vk));
    KILN_TRY(kiln_memory_probe(device, memory_kind, true));
    kiln_vk_handle_question handle = {
        KILN_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO, NULL,
        KILN_VULKAN_HANDLE_TYPE};
    kiln_vk_image_question question = {
        .type = KILN_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_IMAGE_FORMAT_INFO_2,
        .next = &handle,
        .format = format,
        .image_type = KILN_VK_IMAGE_TYPE_2D,
        .tiling = KILN_VK_IMAGE_TILING_OPTIMAL,
        .usage = usage};
    kiln_vk_memory_answer memory = {.type =
                                        KILN_VK_STRUCTURE_TYPE_EXTERNAL_IMAGE_FORMAT_PROPERTIES};
    kiln_vk_image_answer answer = {KILN_VK_STRUCTURE_TYPE_IMAGE_FORMAT_PROPERTIES_2, &memory, {0}};
    int result = vk.ask_image(vulkan->physical_device, &question, &answer);
    return judge(result == 0 ? memory.features : 0, "an image of that format", usage,
                 out_dedicated);
}

kiln_status kiln_vulkan_probe_semaphore(kiln_device *device, const kiln_vulkan *vulkan,
                                        bool timeline) {
    KILN_REQUIRE(device);
    functions vk;
    KILN_TRY(begin(device, vulkan, &semaphore_export, &vk));
    KILN_TRY(kiln_semaphore_probe(device, semaphore_kind(timeline)));
    kiln_vk_semaphore_type type = {KILN_VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, NULL,
                                   KILN_VK_SEMAPHORE_TYPE_TIMELINE, 0};
    kiln_vk_handle_question question = {
        KILN_VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_SEMAPHORE_INFO, timeline ? &type : NULL,
        KILN_VULKAN_HANDLE_TYPE};
    kiln_vk_semaphore_answer answer = {.type =
                                           KILN_VK_STRUCTURE_TYPE_EXTERNAL_SEMAPHORE_PROPERTIES};
    vk.ask_semaphore(vulkan->physical_device, &question, &answer);
    if (!(answer.features & KILN_VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT))
        return KILN_FAIL(KILN_ERROR_NOT_SHAREABLE, "the Vulkan driver cannot export a %s semaphore",
                         timeline ? "timeline" : "binary");
    return KILN_OK;
}

static kiln_status export_handle(kiln_device *device, const kiln_vulkan *vulkan,
                                 const exportable *what, void *object, os_handle *out) {
    typedef int (*exporter)(void *, const kiln_vk_export *, os_handle *);
    functions vk;
    KILN_TRY(begin(device, vulkan, what, &vk));
    if (!vulkan->device)
        return KILN_FAIL(KILN_ERROR_ARGUMENT, "an import needs the kiln_vulkan's device");
    exporter get = (exporter)vk.device_function(vulkan->device, what->function);
    if (!get)
        return KILN_FAIL(KILN_ERROR_NO_ENTRY_POINT, "the Vulkan device lacks %s; create it with %s",
                         what->function, what->extension);
    kiln_vk_export request = {what->request_type, NULL, object, KILN_VULKAN_HANDLE_TYPE};
    int result = get(vulkan->device, &request, out);
    if (result != 0 || FOR_SYSTEM(!*out, *out < 0))
        return KILN_FAIL(KILN_ERROR_NOT_SHAREABLE,
                         "%s gave no handle (%d); create the object for export as "
                         "KILN_VULKAN_HANDLE_TYPE",
                         what->function, result);
    return KILN_OK;
}

kiln_status kiln_vulkan_import_memory(kiln_device *device, const kiln_vulkan *vulkan,
                                      struct VkDeviceMemory_T *memory,
                                      const kiln_memory_layout *layout, kiln_shared_memory **out) {
    KILN_REQUIRE(device && memory && layout && out);
    *out = NULL;
    os_handle handle;
    KILN_TRY(export_handle(device, vulkan, &memory_export, memory, &handle));
    kiln_status status =
        kiln_memory_import(device, memory_kind, (kiln_os_handle)handle, layout, out);
    close_handle(handle);
    return status;
}

kiln_status kiln_vulkan_import_semaphore(kiln_device *device, const kiln_vulkan *vulkan,
                                         struct VkSemaphore_T *semaphore, bool timeline,
                                         kiln_semaphore **out) {
    KILN_REQUIRE(device && semaphore && out);
    *out = NULL;
    os_handle handle;
    KILN_TRY(export_handle(device, vulkan, &semaphore_export, semaphore, &handle));
    kiln_status status =
        kiln_semaphore_import(device, semaphore_kind(timeline), (kiln_os_handle)handle, out);
    close_handle(handle);
    return status;
}
