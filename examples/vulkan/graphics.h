/* The plain Vulkan that the example needs. Any failure ends the program. */
#ifndef GRAPHICS_H
#define GRAPHICS_H

#include <kiln_interop.h>
#include <vulkan/vulkan.h>

#define CHECK_VULKAN(call) check_vulkan(call, #call)
#define CHECK_KILN(call) check_kiln(call, #call)
void check_vulkan(VkResult result, const char *call);
void check_kiln(kiln_status status, const char *call);

typedef struct {
    kiln_vulkan vulkan;
    kiln_device *compute; /* the same GPU */
    bool has_timeline;    /* the two can share a timeline semaphore */
    uint32_t family;
    VkQueue queue;
    VkCommandPool pool;
} graphics;

/* Starts the first Vulkan 1.2 device that kiln can launch kernels on. */
void graphics_open(graphics *out);
void graphics_close(graphics *gpu);

/* `next` is chained to the VkMemoryAllocateInfo. */
VkDeviceMemory allocate_memory(const graphics *gpu, VkMemoryRequirements needs,
                               VkMemoryPropertyFlags properties, const void *next);

typedef struct {
    VkBuffer buffer;
    VkDeviceMemory memory;
    const uint32_t *words;
} readback;

/* A mapped buffer for the GPU to copy into. */
readback readback_create(const graphics *gpu, VkDeviceSize bytes);
void readback_destroy(const graphics *gpu, readback staging);

VkCommandBuffer begin_commands(const graphics *gpu);

/* Waits for `wait` and signals `signal` on the timeline, where these are not 0. */
void submit_commands(const graphics *gpu, VkCommandBuffer commands, VkSemaphore timeline,
                     uint64_t wait, uint64_t signal);

/* Waits for all that was submitted, and makes its transfers visible to the CPU. */
void finish_commands(const graphics *gpu);

#endif
