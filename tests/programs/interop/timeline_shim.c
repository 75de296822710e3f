/* Preloaded in front of the Vulkan loader, this gives lavapipe VK_KHR_external_semaphore_fd for its
 * real timeline semaphores. The descriptor holds what the CUDA double needs to wait and signal. */
#include "sharing.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

#define NEXT(name) ((PFN_##name)dlsym(RTLD_NEXT, #name))

static void wait_for(void *device, void *semaphore, uint64_t value) {
    VkSemaphore one = semaphore;
    VkSemaphoreWaitInfo request = {VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, NULL, 0, 1, &one, &value};
    if (vkWaitSemaphores(device, &request, 10000000000) != VK_SUCCESS)
        abort();
}

static void signal_at(void *device, void *semaphore, uint64_t value) {
    VkSemaphoreSignalInfo request = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, semaphore,
                                     value};
    vkSignalSemaphore(device, &request);
}

static VkResult export_fd(VkDevice device, const VkSemaphoreGetFdInfoKHR *request, int *out) {
    exported_timeline timeline = {TIMELINE_MAGIC, device, request->semaphore, wait_for, signal_at};
    if (request->sType != VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR ||
        request->handleType != VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT)
        return VK_ERROR_INVALID_EXTERNAL_HANDLE;
    *out = memfd_create("timeline", 0);
    return write(*out, &timeline, sizeof timeline) > 0 ? VK_SUCCESS : VK_ERROR_TOO_MANY_OBJECTS;
}

static VkResult list_extensions(VkPhysicalDevice device, const char *layer, uint32_t *count,
                                VkExtensionProperties *out) {
    VkResult result = vkEnumerateDeviceExtensionProperties(device, layer, count, out);
    if (out)
        out[*count] = (VkExtensionProperties){VK_KHR_EXTERNAL_SEMAPHORE_FD_EXTENSION_NAME, 1};
    ++*count;
    return result;
}

static void ask_semaphore(VkPhysicalDevice device,
                          const VkPhysicalDeviceExternalSemaphoreInfo *about,
                          VkExternalSemaphoreProperties *out) {
    (void)device;
    const VkSemaphoreTypeCreateInfo *type = about->pNext;
    out->externalSemaphoreFeatures = type && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE
                                         ? VK_EXTERNAL_SEMAPHORE_FEATURE_EXPORTABLE_BIT
                                         : 0;
}

static PFN_vkVoidFunction device_function(VkDevice device, const char *name) {
    return strcmp(name, "vkGetSemaphoreFdKHR") == 0 ? (PFN_vkVoidFunction)export_fd
                                                    : vkGetDeviceProcAddr(device, name);
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char *name) {
    if (strcmp(name, "vkEnumerateDeviceExtensionProperties") == 0)
        return (PFN_vkVoidFunction)list_extensions;
    if (strcmp(name, "vkGetPhysicalDeviceExternalSemaphoreProperties") == 0)
        return (PFN_vkVoidFunction)ask_semaphore;
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)device_function;
    return NEXT(vkGetInstanceProcAddr)(instance, name);
}

/* lavapipe must hear of neither the extension, which comes last, nor the export, which comes first.
 */
VkResult vkCreateDevice(VkPhysicalDevice device, const VkDeviceCreateInfo *request,
                        const VkAllocationCallbacks *allocator, VkDevice *out) {
    VkDeviceCreateInfo plain = *request;
    plain.enabledExtensionCount--;
    return NEXT(vkCreateDevice)(device, &plain, allocator, out);
}

VkResult vkCreateSemaphore(VkDevice device, const VkSemaphoreCreateInfo *request,
                           const VkAllocationCallbacks *allocator, VkSemaphore *out) {
    VkSemaphoreCreateInfo plain = *request;
    plain.pNext = ((const VkExportSemaphoreCreateInfo *)request->pNext)->pNext;
    return NEXT(vkCreateSemaphore)(device, &plain, allocator, out);
}
