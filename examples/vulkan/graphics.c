#include "graphics.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST = 16 };
static const uint64_t patience_ns = 10000000000;

void check_vulkan(VkResult result, const char *call) {
    if (result != VK_SUCCESS) {
        fprintf(stderr, "%s: VkResult %d\n", call, result);
        exit(1);
    }
}

void check_kiln(kiln_status status, const char *call) {
    if (status != KILN_OK) {
        fprintf(stderr, "%s: %s\n", call, kiln_last_error());
        exit(1);
    }
}

static void choose_device(graphics *gpu) {
    VkPhysicalDevice all[MOST];
    uint32_t count = MOST;
    VkResult listed = vkEnumeratePhysicalDevices(gpu->vulkan.instance, &count, all);
    check_vulkan(listed == VK_INCOMPLETE ? VK_SUCCESS : listed, "vkEnumeratePhysicalDevices");
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(all[i], &properties);
        gpu->vulkan.physical_device = all[i];
        if (properties.apiVersion < VK_API_VERSION_1_2) {
            fprintf(stderr, "%s: older than Vulkan 1.2\n", properties.deviceName);
        } else if (kiln_vulkan_open_device(&gpu->vulkan, &gpu->compute) != KILN_OK) {
            fprintf(stderr, "%s: %s\n", properties.deviceName, kiln_last_error());
        } else {
            kiln_device_info info;
            CHECK_KILN(kiln_device_describe(gpu->compute, &info));
            printf("%s is %s\n", properties.deviceName, info.id);
            return;
        }
    }
    fprintf(stderr, "none of %u Vulkan devices can run kernels\n", count);
    exit(1);
}

/* Every graphics or compute queue can also transfer. */
static uint32_t choose_family(VkPhysicalDevice device) {
    VkQueueFamilyProperties all[MOST];
    uint32_t count = MOST;
    vkGetPhysicalDeviceQueueFamilyProperties(device, &count, all);
    for (uint32_t i = 0; i < count; i++)
        if (all[i].queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT))
            return i;
    return 0;
}

static void create_device(graphics *gpu) {
    const char *extensions[] = {KILN_VULKAN_MEMORY_EXTENSION, KILN_VULKAN_SEMAPHORE_EXTENSION};
    const float priority = 1;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = gpu->family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkPhysicalDeviceTimelineSemaphoreFeatures features = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES,
        .timelineSemaphore = VK_TRUE};
    VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                 .pNext = &features,
                                 .queueCreateInfoCount = 1,
                                 .pQueueCreateInfos = &queue,
                                 .enabledExtensionCount = gpu->has_timeline ? 2 : 1,
                                 .ppEnabledExtensionNames = extensions};
    CHECK_VULKAN(vkCreateDevice(gpu->vulkan.physical_device, &device, NULL, &gpu->vulkan.device));
    vkGetDeviceQueue(gpu->vulkan.device, gpu->family, 0, &gpu->queue);
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = gpu->family};
    CHECK_VULKAN(vkCreateCommandPool(gpu->vulkan.device, &pool, NULL, &gpu->pool));
}

void graphics_open(graphics *out) {
    *out = (graphics){.vulkan.get_instance_proc_addr = vkGetInstanceProcAddr};
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
    CHECK_VULKAN(vkCreateInstance(&instance, NULL, &out->vulkan.instance));
    choose_device(out);
    out->family = choose_family(out->vulkan.physical_device);
    out->has_timeline = kiln_vulkan_probe_semaphore(out->compute, &out->vulkan, true) == KILN_OK;
    if (!out->has_timeline)
        printf("no shared semaphore: %s\n", kiln_last_error());
    create_device(out);
}

void graphics_close(graphics *gpu) {
    kiln_device_close(gpu->compute);
    vkDestroyCommandPool(gpu->vulkan.device, gpu->pool, NULL);
    vkDestroyDevice(gpu->vulkan.device, NULL);
    vkDestroyInstance(gpu->vulkan.instance, NULL);
}

VkDeviceMemory allocate_memory(const graphics *gpu, VkMemoryRequirements needs,
                               VkMemoryPropertyFlags properties, const void *next) {
    VkPhysicalDeviceMemoryProperties all;
    vkGetPhysicalDeviceMemoryProperties(gpu->vulkan.physical_device, &all);
    uint32_t type = 0;
    while (type < all.memoryTypeCount &&
           !(needs.memoryTypeBits >> type & 1 &&
             (all.memoryTypes[type].propertyFlags & properties) == properties))
        type++;
    check_vulkan(type < all.memoryTypeCount ? VK_SUCCESS : VK_ERROR_FEATURE_NOT_PRESENT,
                 "finding a memory type");
    VkMemoryAllocateInfo request = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, next, needs.size, type};
    VkDeviceMemory memory;
    CHECK_VULKAN(vkAllocateMemory(gpu->vulkan.device, &request, NULL, &memory));
    return memory;
}

readback readback_create(const graphics *gpu, VkDeviceSize bytes) {
    VkDevice device = gpu->vulkan.device;
    VkBufferCreateInfo request = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = bytes,
                                  .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    readback made;
    VkMemoryRequirements needs;
    void *mapped;
    CHECK_VULKAN(vkCreateBuffer(device, &request, NULL, &made.buffer));
    vkGetBufferMemoryRequirements(device, made.buffer, &needs);
    made.memory = allocate_memory(
        gpu, needs, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
        NULL);
    CHECK_VULKAN(vkBindBufferMemory(device, made.buffer, made.memory, 0));
    CHECK_VULKAN(vkMapMemory(device, made.memory, 0, VK_WHOLE_SIZE, 0, &mapped));
    made.words = mapped;
    return made;
}

void readback_destroy(const graphics *gpu, readback staging) {
    vkDestroyBuffer(gpu->vulkan.device, staging.buffer, NULL);
    vkFreeMemory(gpu->vulkan.device, staging.memory, NULL);
}

VkCommandBuffer begin_commands(const graphics *gpu) {
    VkCommandBufferAllocateInfo request = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                           .commandPool = gpu->pool,
                                           .commandBufferCount = 1};
    VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkCommandBuffer commands;
    CHECK_VULKAN(vkAllocateCommandBuffers(gpu->vulkan.device, &request, &commands));
    CHECK_VULKAN(vkBeginCommandBuffer(commands, &begin));
    return commands;
}

void submit_commands(const graphics *gpu, VkCommandBuffer commands, VkSemaphore timeline,
                     uint64_t wait, uint64_t signal) {
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    uint32_t waits = timeline && wait, signals = timeline && signal;
    VkTimelineSemaphoreSubmitInfo values = {
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, NULL, waits, &wait, signals, &signal};
    VkSubmitInfo submit = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                           .pNext = &values,
                           .waitSemaphoreCount = waits,
                           .pWaitSemaphores = &timeline,
                           .pWaitDstStageMask = &stage,
                           .commandBufferCount = 1,
                           .pCommandBuffers = &commands,
                           .signalSemaphoreCount = signals,
                           .pSignalSemaphores = &timeline};
    CHECK_VULKAN(vkEndCommandBuffer(commands));
    CHECK_VULKAN(vkQueueSubmit(gpu->queue, 1, &submit, VK_NULL_HANDLE));
}

void finish_commands(const graphics *gpu) {
    VkCommandBuffer commands = begin_commands(gpu);
    VkMemoryBarrier to_host = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_TRANSFER_WRITE_BIT,
                               VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                         &to_host, 0, NULL, 0, NULL);
    submit_commands(gpu, commands, VK_NULL_HANDLE, 0, 0);

    VkFenceCreateInfo request = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkFence done;
    CHECK_VULKAN(vkCreateFence(gpu->vulkan.device, &request, NULL, &done));
    CHECK_VULKAN(vkQueueSubmit(gpu->queue, 0, NULL, done));
    CHECK_VULKAN(vkWaitForFences(gpu->vulkan.device, 1, &done, VK_TRUE, patience_ns));
    vkDestroyFence(gpu->vulkan.device, done, NULL);
}
