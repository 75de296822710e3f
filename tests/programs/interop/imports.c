/* Matching and imports against a driver double with two devices. VENDOR is cuda or hip, and DOUBLE
 * the double's file. Scenarios that start with a vendor's name are for that vendor alone. */
#include "expect.h"
#include "sharing.h"

#include "../../doubles/double.h"

#include <dirent.h>
#include <dlfcn.h>
#include <kiln_interop.h>
#include <sys/mman.h>
#include <unistd.h>
#include <vulkan/vulkan.h>

enum { BYTES = 4096 };

static kiln_device *second;
static void *library;
static double_counters *driver;
static sharing_counters *sharing;
static bool is_cuda;
static int file, descriptors_at_start;

static const kiln_memory_layout whole = {.allocation_bytes = BYTES};
static const kiln_memory_layout picture = {
    .allocation_bytes = BYTES, .offset = 512, .image = {16, 8, 2, 4, 16, KILN_CHANNEL_FLOAT, true}};

static int open_descriptors(void) {
    int count = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void expect_nothing_held(void) {
    EXPECT(sharing->live == 0 && driver->retained == 0 &&
           open_descriptors() == descriptors_at_start);
}

static kiln_adapter_id uuid_of(int device) {
    kiln_adapter_id id = {.has_uuid = true};
    memset(id.uuid, device + 1, sizeof id.uuid);
    return id;
}

static void a_uuid_finds_its_device(void) {
    kiln_adapter_id id = uuid_of(1), own;
    kiln_device *found;
    OK(kiln_device_open_adapter(&id, &found));
    OK(kiln_device_adapter(found, &own));
    EXPECT(found == second && own.has_uuid && !own.has_luid && own.uuid[15] == 2);
    kiln_device_close(found);

    id = uuid_of(0);
    FAILS(KILN_ERROR_WRONG_ADAPTER, "(Double 1) has UUID 0202",
          kiln_device_check_adapter(second, &id));
    id = uuid_of(8);
    FAILS(KILN_ERROR_WRONG_ADAPTER, "(Double 0) has UUID 0101",
          kiln_device_open_adapter(&id, &found));
    EXPECT(!found && strstr(kiln_last_error(), "graphics adapter UUID 0909"));
    FAILS(KILN_ERROR_ARGUMENT, "neither", kiln_device_open_adapter(&(kiln_adapter_id){0}, &found));
}

static void hip_matches_the_uuid_that_vulkan_makes_of_its_location(void) {
    const uint32_t location[4] = {1, 0xa4, 0x1f, 2};
    kiln_adapter_id id = {.has_uuid = true};
    kiln_device *found;
    memcpy(id.uuid, location, sizeof location);
    OK(kiln_device_open_adapter(&id, &found));
    EXPECT(found == second);
}

static void a_buffer_is_the_files_own_memory(void) {
    kiln_memory_layout part = {.allocation_bytes = BYTES, .offset = 100, .dedicated = true};
    kiln_shared_memory *shared;
    char text[6] = "";
    OK(kiln_memory_import(second, KILN_MEMORY_OPAQUE_FD, file, &part, &shared));
    EXPECT(sharing->device == 1 && sharing->size == BYTES && sharing->flags == 1);
    EXPECT(shared->layout.bytes == BYTES - 100 && !shared->surface);
    memcpy(shared->pointer, "hello", sizeof text);
    kiln_memory_release(shared);
    EXPECT(pread(file, text, sizeof text, 100) == sizeof text && strcmp(text, "hello") == 0);
}

static void the_callers_context_and_device_are_left_alone(void) {
    int (*context)(void **) = dlsym(library, "cuCtxGetCurrent");
    int (*ordinal)(int *) = dlsym(library, "hipGetDevice");
    void *current = NULL;
    int device = 0;
    kiln_shared_memory *shared;
    OK(kiln_memory_import(second, KILN_MEMORY_OPAQUE_FD, file, &whole, &shared));
    EXPECT((context ? context(&current) : ordinal(&device)) == 0 && !current && device == 0);
    kiln_memory_release(shared);
    EXPECT((context ? context(&current) : ordinal(&device)) == 0 && !current && device == 0);
}

static void cuda_imports_into_a_current_context_of_the_device(void) {
    int (*retain)(void **, int) = dlsym(library, "cuDevicePrimaryCtxRetain");
    int (*push)(void *) = dlsym(library, "cuCtxPushCurrent_v2");
    for (int device = 0; device < 2; device++) {
        void *context;
        kiln_shared_memory *shared;
        EXPECT(retain(&context, device) == 0 && push(context) == 0);
        driver->retained = 0;
        OK(kiln_memory_import(second, KILN_MEMORY_OPAQUE_FD, file, &whole, &shared));
        EXPECT(sharing->device == 1 && driver->retained == (device == 0));
        kiln_memory_release(shared);
    }
}

static void cuda_maps_an_image(void) {
    kiln_shared_memory *shared;
    OK(kiln_memory_import(second, KILN_MEMORY_OPAQUE_FD, file, &picture, &shared));
    EXPECT(strcmp(sharing->image, "16x8x0/2 4x0x10 0x22") == 0 && sharing->image_offset == 512);
    EXPECT(shared->surface && shared->mipmapped_array && !shared->pointer);
    kiln_memory_release(shared);
}

static void cuda_queues_waits_and_signals(void) {
    for (int timeline = 0; timeline < 2; timeline++) {
        kiln_semaphore_kind kind = timeline ? KILN_SEMAPHORE_TIMELINE_FD : KILN_SEMAPHORE_OPAQUE_FD;
        kiln_semaphore *semaphore;
        OK(kiln_semaphore_probe(second, kind));
        OK(kiln_semaphore_import(second, kind, file, &semaphore));
        OK(kiln_semaphore_wait(semaphore, 1ULL << 40, NULL));
        EXPECT(sharing->type == (int)kind && sharing->value == (uint64_t)timeline << 40);
        OK(kiln_semaphore_signal(semaphore, 5, NULL));
        EXPECT(sharing->value == 5U * timeline && sharing->waits == 1 + timeline &&
               sharing->signals == 1 + timeline);
        FAILS(KILN_ERROR_DRIVER, "waiting for the semaphore failed",
              kiln_semaphore_wait(semaphore, 1, &kind));
        sharing->waits--;
        kiln_semaphore_release(semaphore);
    }
}

static void hip_says_what_it_cannot_import(void) {
    kiln_semaphore *semaphore;
    FAILS(KILN_ERROR_UNSUPPORTED, "no semaphores on Linux",
          kiln_semaphore_import(second, KILN_SEMAPHORE_OPAQUE_FD, file, &semaphore));
    FAILS(KILN_ERROR_NO_ENTRY_POINT, "lacks hipExternalMemoryGetMappedMipmappedArray",
          kiln_memory_probe(second, KILN_MEMORY_OPAQUE_FD, true));
    FAILS(KILN_ERROR_NO_ENTRY_POINT, "lacks hipGetDevicePropertiesR0600",
          kiln_device_check_adapter(second, &(kiln_adapter_id){.has_luid = true}));
}

static void a_failure_at_any_step_leaves_nothing_behind(void) {
    int kinds = is_cuda ? 3 : 1;
    for (int kind = 0; kind < kinds; kind++) {
        kiln_shared_memory *shared = NULL;
        kiln_semaphore *semaphore = NULL;
        int step = 0;
        while (!shared && !semaphore) {
            expect_nothing_held();
            driver->fail_in = ++step;
            kiln_status status =
                kind == 2
                    ? kiln_semaphore_import(second, KILN_SEMAPHORE_TIMELINE_FD, file, &semaphore)
                    : kiln_memory_import(second, KILN_MEMORY_OPAQUE_FD, file,
                                         kind ? &picture : &whole, &shared);
            EXPECT(status == (shared || semaphore ? KILN_OK : KILN_ERROR_DRIVER));
        }
        driver->fail_in = 0;
        EXPECT(step > 2);
        kiln_memory_release(shared);
        kiln_semaphore_release(semaphore);
    }
}

static void wrong_calls_are_refused(void) {
    const struct {
        kiln_memory_layout layout;
        const char *words;
    } wrong[] = {
        {{0}, "do not lie"},
        {{.allocation_bytes = BYTES, .offset = BYTES}, "do not lie"},
        {{.allocation_bytes = BYTES, .offset = 1, .bytes = UINT64_MAX}, "do not lie"},
        {{.allocation_bytes = BYTES, .image = {0, 4, 1, 1, 8, KILN_CHANNEL_SIGNED, false}},
         "cannot be 0"},
        {{.allocation_bytes = BYTES, .image = {4, 4, 1, 3, 8, KILN_CHANNEL_SIGNED, false}},
         "not 3 of 8"},
        {{.allocation_bytes = BYTES, .image = {4, 4, 1, 1, 64, KILN_CHANNEL_FLOAT, false}},
         "not 1 of 64"},
        {{.allocation_bytes = BYTES, .image = {4, 4, 1, 1, 8, KILN_CHANNEL_FLOAT, false}},
         "not 1 of 8"},
    };
    kiln_shared_memory *shared;
    kiln_device *host;
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        FAILS(KILN_ERROR_ARGUMENT, wrong[i].words,
              kiln_memory_import(second, KILN_MEMORY_OPAQUE_FD, file, &wrong[i].layout, &shared));
    FAILS(KILN_ERROR_ARGUMENT, "descriptor -1",
          kiln_memory_import(second, KILN_MEMORY_OPAQUE_FD, -1, &whole, &shared));
    FAILS(KILN_ERROR_ARGUMENT, "no kiln_memory_kind",
          kiln_memory_import(second, 0, file, &whole, &shared));
    FAILS(KILN_ERROR_ARGUMENT, "no kiln_semaphore_kind", kiln_semaphore_probe(second, 6));
    FAILS(KILN_ERROR_ARGUMENT, "NULL",
          kiln_memory_import(second, KILN_MEMORY_OPAQUE_FD, file, NULL, &shared));
    FAILS(KILN_ERROR_UNSUPPORTED, "only Windows",
          kiln_memory_probe(second, KILN_MEMORY_D3D12_HEAP, false));
    OK(kiln_device_open("host", &host));
    FAILS(KILN_ERROR_UNSUPPORTED, "host cannot share",
          kiln_memory_probe(host, KILN_MEMORY_OPAQUE_FD, false));
}

/* lavapipe, with a device that has no extension enabled. DOUBLE_UUID gives `second` its UUID. */
static void vulkan_failures_each_have_their_status(void) {
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo instance = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
    VkDeviceQueueCreateInfo queue = {
        VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, NULL, 0, 0, 1, &(float){1}};
    VkDeviceCreateInfo device = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                 .queueCreateInfoCount = 1,
                                 .pQueueCreateInfos = &queue};
    VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, BYTES, 0};
    kiln_vulkan vulkan = {.get_instance_proc_addr = vkGetInstanceProcAddr};
    const uint32_t usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;
    kiln_device *found, *first;
    kiln_shared_memory *shared;
    VkDeviceMemory memory;
    FAILS(KILN_ERROR_ARGUMENT, "instance", kiln_vulkan_open_device(&vulkan, &found));
    EXPECT(vkCreateInstance(&instance, NULL, &vulkan.instance) == VK_SUCCESS);
    EXPECT(vkEnumeratePhysicalDevices(vulkan.instance, &(uint32_t){1}, &vulkan.physical_device) >=
           0);

    bool dedicated = true;
    OK(kiln_vulkan_open_device(&vulkan, &found));
    OK(kiln_vulkan_probe_buffer(found, &vulkan, usage, &dedicated));
    EXPECT(found == second && !dedicated && driver->retained == 0 && sharing->type == 0);
    OK(kiln_device_open(getenv("VENDOR"), &first));
    FAILS(KILN_ERROR_WRONG_ADAPTER, "same GPU",
          kiln_vulkan_probe_buffer(first, &vulkan, usage, NULL));
    FAILS(KILN_ERROR_NOT_SHAREABLE, "lacks VK_KHR_external_semaphore_fd",
          kiln_vulkan_probe_semaphore(found, &vulkan, false));
    if (is_cuda)
        FAILS(KILN_ERROR_NOT_SHAREABLE, "an image of that format",
              kiln_vulkan_probe_image(found, &vulkan, VK_FORMAT_BC1_RGB_UNORM_BLOCK,
                                      VK_IMAGE_USAGE_STORAGE_BIT, NULL));

    EXPECT(vkCreateDevice(vulkan.physical_device, &device, NULL, &vulkan.device) == VK_SUCCESS);
    EXPECT(vkAllocateMemory(vulkan.device, &allocation, NULL, &memory) == VK_SUCCESS);
    FAILS(KILN_ERROR_WRONG_ADAPTER, "same GPU",
          kiln_vulkan_import_memory(first, &vulkan, memory, &whole, &shared));
    FAILS(KILN_ERROR_NO_ENTRY_POINT,
          "lacks vkGetMemoryFdKHR; create it with VK_KHR_external_memory_fd",
          kiln_vulkan_import_memory(found, &vulkan, memory, &whole, &shared));
    vkFreeMemory(vulkan.device, memory, NULL);
    vkDestroyDevice(vulkan.device, NULL);
    vkDestroyInstance(vulkan.instance, NULL);
}

static void report_probes(void) {
    printf("%d ", kiln_memory_probe(second, KILN_MEMORY_OPAQUE_FD, false));
    printf("%s\n", kiln_last_error());
    printf("%d ", kiln_semaphore_probe(second, KILN_SEMAPHORE_OPAQUE_FD));
    printf("%s\n", kiln_last_error());
}

int main(int argc, char **argv) {
    static const scenario all[] = {
        SCENARIO(a_uuid_finds_its_device),
        SCENARIO(hip_matches_the_uuid_that_vulkan_makes_of_its_location),
        SCENARIO(a_buffer_is_the_files_own_memory),
        SCENARIO(the_callers_context_and_device_are_left_alone),
        SCENARIO(cuda_imports_into_a_current_context_of_the_device),
        SCENARIO(cuda_maps_an_image),
        SCENARIO(cuda_queues_waits_and_signals),
        SCENARIO(hip_says_what_it_cannot_import),
        SCENARIO(a_failure_at_any_step_leaves_nothing_behind),
        SCENARIO(wrong_calls_are_refused),
        SCENARIO(vulkan_failures_each_have_their_status),
        SCENARIO(report_probes),
    };
    char which[16];
    snprintf(which, sizeof which, "%s:1", getenv("VENDOR"));
    OK(kiln_device_open(which, &second));
    library = dlopen(getenv("DOUBLE"), RTLD_NOW);
    driver = dlsym(library, "double_state");
    sharing = dlsym(library, "sharing_state");
    is_cuda = dlsym(library, "cuInit") != NULL;
    file = memfd_create("shared", 0);
    EXPECT(ftruncate(file, BYTES) == 0);
    descriptors_at_start = open_descriptors();
    int status = RUN_SCENARIOS(all);
    expect_nothing_held();
    return status;
}
