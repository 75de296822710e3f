/* The Metal driver against its double, which $KILN_METAL_LIBRARY names. */
#include "demo.h"
#include "double.h"
#include "stream_check.h"

#include <dlfcn.h>
#include <pthread.h>

enum { COUNT = 100, THREADS = 8, LAUNCHES = 150 };

static kiln_device *device;
static metal_counters *metal;

static float *filled(kiln_device *on, float value) {
    float values[COUNT];
    void *memory;
    for (int i = 0; i < COUNT; i++)
        values[i] = value;
    OK(kiln_alloc(on, sizeof values, &memory));
    OK(kiln_copy_to_device(on, memory, values, sizeof values));
    return memory;
}

static void saxpy_gives_the_right_values(void) {
    kiln_device_info info;
    size_t count;
    float out[COUNT];
    OK(kiln_device_open(NULL, &device));
    OK(kiln_device_list(NULL, 0, &count));
    OK(kiln_device_describe(device, &info));
    EXPECT(count == 3 && strcmp(info.id, "metal:0") == 0 && strcmp(info.name, "Double M0") == 0);
    int before = metal->objects;
    float *x = filled(device, 3), *y = filled(device, 1);
    kiln_launch_config config = shape(2, 64);
    OK(demo_saxpy(device, &config, 50, 2, x, y + 10));
    OK(demo_saxpy(device, &config, 1, 10, x + 99, y + 10));
    OK(kiln_free(device, x)); /* while both launches are still queued */
    EXPECT(metal->runs == 0 && metal->libraries == 1 && metal->pipelines == 1);
    OK(kiln_copy_to_host(device, out, y, sizeof out));
    EXPECT(out[9] == 1 && out[10] == 37 && out[11] == 7 && out[59] == 7 && out[60] == 1);
    OK(kiln_free(device, y));
    demo_kiln_unload();
    EXPECT(metal->objects == before);
}

static void every_kind_of_parameter_is_bound(void) {
    _Static_assert(sizeof(demo_Shape) == 80 && offsetof(demo_Shape, origin.z) == 48,
                   "Metal's layout");
    demo_Shape value = {.scale = {1, 2, 3}, .ranges = {{4, 5}, {6, 7}}, .seed = -8};
    kiln_launch_config config = {{2, 3, 4}, {5, 6, 7}, 100, metal->new_queue(), NULL, 0};
    int texture, sampler;
    OK(kiln_device_open("metal:1", &device));
    uint64_t *total = (void *)filled(device, 0);
    OK(demo_mixed(device, &config, value, NULL, total + 1, &texture, &sampler));
    OK(kiln_sync(device, NULL));
    EXPECT(metal->runs == 0);
    OK(kiln_sync(device, config.stream));
    const metal_dispatch *last = &metal->last;
    demo_Shape seen;
    memcpy(&seen, last->buffers[0].value, sizeof seen);
    EXPECT(last->buffers[0].length == sizeof seen && seen.scale.z == 3 &&
           seen.ranges[1].last == 7 && seen.seed == -8);
    EXPECT(!last->buffers[1].memory && last->buffers[2].memory == (char *)(total + 1));
    EXPECT(last->textures[4] == &texture && last->samplers[5] == &sampler &&
           last->shared[1] == 112);
    EXPECT(last->queue == config.stream && last->grid[2] == 4 && last->block[0] == 5);
}

static void mistakes_are_errors_and_not_crashes(void) {
    kiln_launch_config config = shape(1, METAL_MOST_THREADS + 1), one = shape(1, 1);
    kiln_launch_option cooperative = {KILN_LAUNCH_COOPERATIVE, {.number = 1}};
    kiln_device *other;
    kiln_kernel *kernel;
    uint32_t blocks;
    void *memory;
    OK(kiln_device_open("metal", &device));
    OK(kiln_device_open("metal:1", &other));
    float *x = filled(device, 0), local[COUNT] = {0};
    FAILS(KILN_ERROR_ARGUMENT, "at most 512 threads", demo_saxpy(device, &config, 1, 1, x, x));
    FAILS(KILN_ERROR_ARGUMENT, "argument 3: ", demo_saxpy(device, &one, 1, 1, x, local));
    FAILS(KILN_ERROR_ARGUMENT, "on this device", demo_saxpy(other, &one, 1, 1, x, x));
    FAILS(KILN_ERROR_ARGUMENT, "not within", kiln_copy_to_host(device, local, x + 1, sizeof local));
    FAILS(KILN_ERROR_ARGUMENT, "not what kiln_alloc gave", kiln_free(device, x + 1));
    FAILS(KILN_ERROR_MEMORY, "failed", kiln_alloc(device, (size_t)1 << 40, &memory));
    FAILS(KILN_ERROR_UNSUPPORTED, "function constants", demo_specialized(device, &one));
    FAILS(KILN_ERROR_NO_DEVICE, "reports 2", kiln_device_open("metal:2", &other));
    config = (kiln_launch_config){{1, 1, 1}, {1, 1, 1}, METAL_SHARED, NULL, &cooperative, 0};
    FAILS(KILN_ERROR_ARGUMENT, "31744 bytes",
          demo_mixed(device, &config, (demo_Shape){0}, NULL, NULL, NULL, NULL));
    config.option_count = 1;
    FAILS(KILN_ERROR_UNSUPPORTED, "cooperative", demo_fault(device, &config));
    OK(demo_kiln_kernel("mixed", &kernel));
    OK(kiln_kernel_occupancy(device, kernel, 64, METAL_SHARED - METAL_STATIC, &blocks));
    EXPECT(blocks == 1);
    OK(kiln_kernel_occupancy(device, kernel, 64, METAL_SHARED, &blocks));
    OK(kiln_sync(device, NULL));
    EXPECT(blocks == 0 && metal->runs == 0);
}

static void a_fault_is_reported_once_however_much_follows(void) {
    kiln_launch_config one = shape(1, 1);
    OK(kiln_device_open("metal", &device));
    float *x = filled(device, 0);
    OK(demo_fault(device, &one));
    for (int i = 0; i < 1000; i++)
        OK(demo_saxpy(device, &one, 1, 1, x, x));
    EXPECT(metal->objects < 100); /* what has completed is let go without a sync */
    FAILS(KILN_ERROR_DRIVER, "GPU Address Fault", kiln_sync(device, NULL));
    OK(kiln_sync(device, NULL));
}

static void *work(void *context) {
    kiln_launch_config one = shape(1, 1);
    float *x = filled(device, 1), *y = filled(device, 0), sum;
    for (int i = 0; i < LAUNCHES; i++)
        OK(demo_saxpy(device, &one, 1, 1, x, y));
    OK(kiln_copy_to_host(device, &sum, y, sizeof sum));
    EXPECT(sum == LAUNCHES);
    OK(kiln_free(device, x));
    return context;
}

static void threads_share_a_device(void) {
    pthread_t threads[THREADS];
    OK(kiln_device_open("metal", &device));
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    EXPECT(metal->pipelines == 1 && metal->runs == THREADS * LAUNCHES);
}

static void each_creation_may_fail_and_leaks_nothing(void) {
    kiln_launch_config one = shape(1, 1);
    metal->fail_in = 1;
    FAILS(KILN_ERROR_DRIVER, "newCommandQueue failed", kiln_device_open("metal", &device));
    OK(kiln_device_open("metal", &device));
    int before = metal->objects, call = 0;
    for (kiln_status status = KILN_ERROR_DRIVER; status != KILN_OK;) {
        void *memory = NULL;
        metal->fail_in = ++call;
        status = kiln_alloc(device, 4, &memory);
        status = status ? status : demo_saxpy(device, &one, 1, 1, memory, memory);
        EXPECT(!status || strstr(kiln_last_error(), "failed"));
        OK(kiln_sync(device, NULL));
        OK(kiln_free(device, memory));
        demo_kiln_unload();
        EXPECT(metal->objects == before);
    }
    EXPECT(call == 6);
}

static void streams_and_events(void) {
    OK(kiln_device_open(NULL, &device));
    int before = metal->objects;
    check_streams(device);
    EXPECT(metal->objects == before);
}

int main(int argc, char **argv) {
    static const scenario all[] = {SCENARIO(saxpy_gives_the_right_values),
                                   SCENARIO(every_kind_of_parameter_is_bound),
                                   SCENARIO(mistakes_are_errors_and_not_crashes),
                                   SCENARIO(a_fault_is_reported_once_however_much_follows),
                                   SCENARIO(threads_share_a_device),
                                   SCENARIO(streams_and_events),
                                   SCENARIO(each_creation_may_fail_and_leaks_nothing)};
    metal = dlsym(dlopen(getenv("KILN_METAL_LIBRARY"), RTLD_NOW), "metal_state");
    return argc == 2 && metal ? RUN_SCENARIOS(all) : 2; /* each needs a process of its own */
}
