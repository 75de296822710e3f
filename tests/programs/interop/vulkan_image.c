/* A kernel paints a Vulkan image through its surface, and Vulkan reads it back. */
#include "graphics.h"
#include "paint.h"

#include <stdio.h>

enum { WIDTH = 256, HEIGHT = 128 };

static void hand_over(const graphics *gpu, VkCommandBuffer commands, VkImage image, bool away) {
    VkImageMemoryBarrier barrier = {
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT,
        .oldLayout = away ? VK_IMAGE_LAYOUT_UNDEFINED : VK_IMAGE_LAYOUT_GENERAL,
        .newLayout = VK_IMAGE_LAYOUT_GENERAL,
        .srcQueueFamilyIndex = away ? gpu->family : VK_QUEUE_FAMILY_EXTERNAL,
        .dstQueueFamilyIndex = away ? VK_QUEUE_FAMILY_EXTERNAL : gpu->family,
        .image = image,
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1, &barrier);
}

static uint32_t paint_and_count(const graphics *gpu, VkImage image, uint64_t surface) {
    VkCommandBuffer commands = begin_commands(gpu);
    hand_over(gpu, commands, image, true);
    submit_commands(gpu, commands, VK_NULL_HANDLE, 0, 0);
    finish_commands(gpu);

    kiln_launch_config launch = {.grid = {HEIGHT, 1, 1}, .block = {WIDTH, 1, 1}};
    CHECK_KILN(paint_texels(gpu->compute, &launch, surface));
    CHECK_KILN(kiln_sync(gpu->compute, NULL));

    readback staging = readback_create(gpu, sizeof(uint32_t) * WIDTH * HEIGHT);
    VkBufferImageCopy all = {.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                             .imageExtent = {WIDTH, HEIGHT, 1}};
    commands = begin_commands(gpu);
    hand_over(gpu, commands, image, false);
    vkCmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_GENERAL, staging.buffer, 1, &all);
    submit_commands(gpu, commands, VK_NULL_HANDLE, 0, 0);
    finish_commands(gpu);
    uint32_t right = 0;
    for (uint32_t i = 0; i < WIDTH * HEIGHT; i++)
        right += staging.words[i] == ((i / WIDTH) << 16 | i % WIDTH);
    readback_destroy(gpu, staging);
    return right;
}

int main(void) {
    graphics gpu;
    graphics_open(&gpu);
    VkDevice device = gpu.vulkan.device;
    VkExternalMemoryImageCreateInfo external = {VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO,
                                                NULL, KILN_VULKAN_HANDLE_TYPE};
    VkImageCreateInfo request = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                 .pNext = &external,
                                 .imageType = VK_IMAGE_TYPE_2D,
                                 .format = VK_FORMAT_R32_UINT,
                                 .extent = {WIDTH, HEIGHT, 1},
                                 .mipLevels = 1,
                                 .arrayLayers = 1,
                                 .samples = VK_SAMPLE_COUNT_1_BIT,
                                 .usage =
                                     VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
    CHECK_KILN(
        kiln_vulkan_probe_image(gpu.compute, &gpu.vulkan, request.format, request.usage, NULL));

    VkImage image;
    VkMemoryRequirements needs;
    CHECK_VULKAN(vkCreateImage(device, &request, NULL, &image));
    vkGetImageMemoryRequirements(device, image, &needs);
    VkMemoryDedicatedAllocateInfo dedicated = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, .image = image};
    VkExportMemoryAllocateInfo export = {VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, &dedicated,
                                         KILN_VULKAN_HANDLE_TYPE};
    VkDeviceMemory memory =
        allocate_memory(&gpu, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &export);
    CHECK_VULKAN(vkBindImageMemory(device, image, memory, 0));

    kiln_memory_layout layout = {.allocation_bytes = needs.size,
                                 .dedicated = true,
                                 .image = {WIDTH, HEIGHT, 1, 1, 32, KILN_CHANNEL_UNSIGNED, false}};
    kiln_shared_memory *shared;
    CHECK_KILN(kiln_vulkan_import_memory(gpu.compute, &gpu.vulkan, memory, &layout, &shared));
    printf("%u texels are right\n", paint_and_count(&gpu, image, shared->surface));

    kiln_memory_release(shared);
    vkDestroyImage(device, image, NULL);
    vkFreeMemory(device, memory, NULL);
    graphics_close(&gpu);
    return 0;
}
