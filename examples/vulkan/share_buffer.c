/* Vulkan fills a buffer, a kiln kernel adds to it in place, and Vulkan reads it back. A shared
 * timeline semaphore orders the three. Where there is none, or with --no-semaphore, the CPU does.
 */
#include "graphics.h"
#include "ramp.h"

#include <stdio.h>
#include <string.h>

enum { COUNT = 1 << 20, BYTES = COUNT * sizeof(uint32_t), BLOCK = 256, FILL = 7 };
enum { FILLED = 1, COMPUTED = 2 }; /* points on the timeline */

typedef struct {
    VkBuffer buffer;
    VkDeviceMemory memory;
    kiln_shared_memory *import;
} shared_buffer;

typedef struct {
    VkSemaphore semaphore;
    kiln_semaphore *import;
} shared_timeline;

static shared_buffer share_buffer(const graphics *gpu) {
    VkExternalMemoryBufferCreateInfo external = {
        VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, NULL, KILN_VULKAN_HANDLE_TYPE};
    VkBufferCreateInfo request = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .pNext = &external,
                                  .size = BYTES,
                                  .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                           VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    kiln_memory_layout layout = {.bytes = BYTES};
    CHECK_KILN(
        kiln_vulkan_probe_buffer(gpu->compute, &gpu->vulkan, request.usage, &layout.dedicated));

    shared_buffer made;
    VkMemoryRequirements needs;
    CHECK_VULKAN(vkCreateBuffer(gpu->vulkan.device, &request, NULL, &made.buffer));
    vkGetBufferMemoryRequirements(gpu->vulkan.device, made.buffer, &needs);
    VkMemoryDedicatedAllocateInfo dedicated = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_DEDICATED_ALLOCATE_INFO, .buffer = made.buffer};
    VkExportMemoryAllocateInfo export = {VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO,
                                         layout.dedicated ? &dedicated : NULL,
                                         KILN_VULKAN_HANDLE_TYPE};
    made.memory = allocate_memory(gpu, needs, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, &export);
    CHECK_VULKAN(vkBindBufferMemory(gpu->vulkan.device, made.buffer, made.memory, 0));

    layout.allocation_bytes = needs.size;
    CHECK_KILN(
        kiln_vulkan_import_memory(gpu->compute, &gpu->vulkan, made.memory, &layout, &made.import));
    return made;
}

static shared_timeline share_timeline(const graphics *gpu) {
    VkSemaphoreTypeCreateInfo type = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                      .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
    VkExportSemaphoreCreateInfo export = {VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, &type,
                                          KILN_VULKAN_HANDLE_TYPE};
    VkSemaphoreCreateInfo request = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &export, 0};
    shared_timeline made;
    CHECK_VULKAN(vkCreateSemaphore(gpu->vulkan.device, &request, NULL, &made.semaphore));
    CHECK_KILN(kiln_vulkan_import_semaphore(gpu->compute, &gpu->vulkan, made.semaphore, true,
                                            &made.import));
    return made;
}

/* Vulkan must give the buffer up before another API touches it, and take it back afterwards. */
static void hand_over(VkCommandBuffer commands, VkBuffer buffer, uint32_t from, uint32_t to) {
    VkBufferMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT,
                                     .srcQueueFamilyIndex = from,
                                     .dstQueueFamilyIndex = to,
                                     .buffer = buffer,
                                     .size = VK_WHOLE_SIZE};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT,
                         0, 0, NULL, 1, &barrier, 0, NULL);
}

static void fill(const graphics *gpu, VkBuffer buffer, VkSemaphore timeline) {
    VkCommandBuffer commands = begin_commands(gpu);
    vkCmdFillBuffer(commands, buffer, 0, BYTES, FILL);
    hand_over(commands, buffer, gpu->family, VK_QUEUE_FAMILY_EXTERNAL);
    submit_commands(gpu, commands, timeline, 0, FILLED);
}

static void compute(const graphics *gpu, kiln_shared_memory *values, kiln_semaphore *timeline) {
    kiln_launch_config launch = {.grid = {COUNT / BLOCK, 1, 1}, .block = {BLOCK, 1, 1}};
    if (timeline)
        CHECK_KILN(kiln_semaphore_wait(timeline, FILLED, launch.stream));
    else
        finish_commands(gpu);
    CHECK_KILN(ramp_add(gpu->compute, &launch, COUNT, values->pointer));
    if (timeline)
        CHECK_KILN(kiln_semaphore_signal(timeline, COMPUTED, launch.stream));
    else
        CHECK_KILN(kiln_sync(gpu->compute, launch.stream));
}

static uint32_t count_right(const graphics *gpu, VkBuffer buffer, VkSemaphore timeline) {
    readback staging = readback_create(gpu, BYTES);
    VkCommandBuffer commands = begin_commands(gpu);
    hand_over(commands, buffer, VK_QUEUE_FAMILY_EXTERNAL, gpu->family);
    vkCmdCopyBuffer(commands, buffer, staging.buffer, 1, &(VkBufferCopy){.size = BYTES});
    submit_commands(gpu, commands, timeline, COMPUTED, 0);
    finish_commands(gpu);
    uint32_t right = 0;
    for (uint32_t i = 0; i < COUNT; i++)
        right += staging.words[i] == FILL + 3 * i;
    printf("%u, %u, %u ...: %u of %u values are right, ordered by %s\n", staging.words[0],
           staging.words[1], staging.words[2], right, COUNT, timeline ? "a semaphore" : "the CPU");
    readback_destroy(gpu, staging);
    return right;
}

int main(int argc, char **argv) {
    if (argc > 2 || (argc == 2 && strcmp(argv[1], "--no-semaphore") != 0)) {
        fprintf(stderr, "usage: %s [--no-semaphore]\n", argv[0]);
        return 2;
    }
    graphics gpu;
    CHECK_KILN(ramp_check());
    graphics_open(&gpu);
    shared_buffer values = share_buffer(&gpu);
    shared_timeline timeline =
        gpu.has_timeline && argc == 1 ? share_timeline(&gpu) : (shared_timeline){0};

    fill(&gpu, values.buffer, timeline.semaphore);
    compute(&gpu, values.import, timeline.import);
    uint32_t right = count_right(&gpu, values.buffer, timeline.semaphore);

    CHECK_KILN(kiln_sync(gpu.compute, NULL));
    kiln_semaphore_release(timeline.import);
    kiln_memory_release(values.import);
    vkDestroySemaphore(gpu.vulkan.device, timeline.semaphore, NULL);
    vkDestroyBuffer(gpu.vulkan.device, values.buffer, NULL);
    vkFreeMemory(gpu.vulkan.device, values.memory, NULL);
    graphics_close(&gpu);
    return right != COUNT;
}
