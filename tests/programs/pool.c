/* The scratch pool against a driver double, which shows each launch's hidden pointer. */
#include "../doubles/streams.h"
#include "demo.h"
#include "expect.h"

#include <dlfcn.h>
#include <pthread.h>

static kiln_device *device;
static void *library;
static double_counters *driver;
static bool is_cuda;

static kiln_status try_on(double_stream *stream, uint32_t blocks) {
    kiln_launch_config config = shape(blocks, 1);
    config.stream = stream;
    return demo_where(device, &config, NULL);
}

static void *scratch_on(double_stream *stream, uint32_t blocks) {
    OK(try_on(stream, blocks));
    return driver->last_hidden[0];
}

static void a_stream_keeps_its_buffer(void) {
    static double_stream stream;
    void *first = scratch_on(&stream, 1);
    for (uint32_t blocks = 1; blocks <= 512; blocks++)
        EXPECT(scratch_on(&stream, blocks) == first);
    EXPECT(driver->allocations == 1);
    for (uint32_t blocks = 513; blocks <= 4096; blocks++)
        EXPECT(scratch_on(&stream, blocks) != first);
    EXPECT(driver->allocations == 4 && driver->frees == 0);
}

static void streams_share_only_what_is_finished(void) {
    static double_stream a, b, many[100];
    void *first = scratch_on(&a, 1), *second = scratch_on(&b, 1);
    EXPECT(first != second && scratch_on(&a, 1) == first && scratch_on(&b, 1) == second);
    OK(kiln_sync(device, &a));
    for (int i = 0; i < 100; i++) {
        EXPECT(scratch_on(&many[i], 1) == first && !many[i].waits_for_other_work);
        OK(kiln_sync(device, &many[i]));
    }
    EXPECT(driver->allocations == 2 && !a.waits_for_other_work && !b.waits_for_other_work);
}

static void *on_the_threads_stream(void *unused) {
    (void)unused;
    return scratch_on(DOUBLE_PER_THREAD, 1);
}

static void each_threads_own_stream_is_another(void) {
    pthread_t thread;
    void *ours = on_the_threads_stream(NULL), *theirs;
    EXPECT(pthread_create(&thread, NULL, on_the_threads_stream, NULL) == 0 &&
           pthread_join(thread, &theirs) == 0);
    EXPECT(theirs != ours && on_the_threads_stream(NULL) == ours);
}

/* Before ROCm 6.2 a graph's instances do not, so the pool must not wait for a destructor. */
static bool graphs_hold_objects(void) {
    return is_cuda ||
           (dlsym(library, "hipUserObjectCreate") && double_version(60400000) >= 60200000);
}

static void a_graph_owns_its_buffer(void) {
    static double_stream stream, other;
    void *eager = scratch_on(&stream, 1);
    driver->capturing = stream.capture = 1;
    void *captured = scratch_on(&stream, 1);
    EXPECT(captured != eager && scratch_on(&stream, 2) == captured &&
           stream.objects == graphs_hold_objects());
    EXPECT(scratch_on(&other, 1) != captured);
    driver->capturing = stream.capture = 0;
    OK(kiln_sync(device, &stream));
    OK(kiln_scratch_trim(device));
    EXPECT(driver->allocations == 3 && driver->frees == 2 && scratch_on(&stream, 1) != captured);
    if (graphs_hold_objects()) {
        stream.destructor(stream.object);
        EXPECT(scratch_on(&other, 1) == captured);
    }
}

static void a_pooled_buffer_is_never_overlapped(void) {
    char own[256] __attribute__((aligned(128)));
    kiln_launch_option options[] = {
        {KILN_LAUNCH_PROGRAMMATIC, {.number = 1}},
        {KILN_LAUNCH_SCRATCH, {.pointer = &(kiln_scratch){.memory = own, .bytes = sizeof own}}}};
    kiln_launch_config config = {{1, 1, 1}, {1, 1, 1}, 0, NULL, options, 1};
    OK(demo_where(device, &config, NULL));
    EXPECT(!driver->programmatic);
    config.option_count = 2;
    OK(demo_where(device, &config, NULL));
    EXPECT(driver->programmatic == is_cuda && driver->last_hidden[0] == own);
}

static void amd_kernels_are_told_the_grid(void) {
    kiln_launch_config config = {{7, 9, 2}, {1, 1, 1}, 0, NULL, NULL, 0};
    driver->watch_count = is_cuda ? 1 : 2;
    OK(demo_where(device, &config, NULL));
    EXPECT((uintptr_t)driver->last_hidden[1] == (is_cuda ? 0 : (UINT64_C(9) << 32) + 7));
}

static void a_reset_takes_the_buffers_along(void) {
    int (*reset)(int);
    int (*reset_current)(void);
    void *before = scratch_on(NULL, 1);
    *(void **)&reset = dlsym(library, "cuDevicePrimaryCtxReset_v2");
    *(void **)&reset_current = dlsym(library, "hipDeviceReset");
    EXPECT((is_cuda ? reset(0) : reset_current()) == 0);
    EXPECT(scratch_on(NULL, 1) != before);
    OK(kiln_scratch_trim(device));
    EXPECT(driver->frees == 1);
}

static void each_driver_call_may_fail(void) {
    int failures = 0;
    scratch_on(NULL, 1);
    for (int call = 1; call < 30; call++) {
        OK(kiln_scratch_trim(device));
        driver->fail_in = call;
        failures += try_on(NULL, 1) != KILN_OK;
        driver->fail_in = 0;
        scratch_on(NULL, 1);
    }
    kiln_device_close(device);
    EXPECT(failures >= 5 && driver->allocations == driver->frees);
    OK(kiln_device_open(NULL, &device));
}

static void *launch_often(void *stream) {
    for (int i = 0; i < 200; i++) {
        OK(try_on(stream, 1));
        if (i % 7 == 0)
            OK(kiln_sync(device, stream));
    }
    return NULL;
}

static void threads_race(void) {
    static double_stream streams[64];
    pthread_t threads[64];
    for (int i = 0; i < 64; i++)
        EXPECT(pthread_create(&threads[i], NULL, launch_often, &streams[i]) == 0);
    for (int i = 0; i < 64; i++)
        EXPECT(pthread_join(threads[i], NULL) == 0 && !streams[i].waits_for_other_work);
    EXPECT(driver->allocations <= 64);
}

int main(int argc, char **argv) {
    static const scenario all[] = {SCENARIO(a_stream_keeps_its_buffer),
                                   SCENARIO(streams_share_only_what_is_finished),
                                   SCENARIO(each_threads_own_stream_is_another),
                                   SCENARIO(a_graph_owns_its_buffer),
                                   SCENARIO(a_pooled_buffer_is_never_overlapped),
                                   SCENARIO(amd_kernels_are_told_the_grid),
                                   SCENARIO(a_reset_takes_the_buffers_along),
                                   SCENARIO(each_driver_call_may_fail),
                                   SCENARIO(threads_race)};
    kiln_device_info info;
    library = dlopen(getenv("DOUBLE"), RTLD_NOW);
    driver = dlsym(library, "double_state");
    driver->watched = driver->watch_count = 1;
    OK(kiln_device_open(NULL, &device));
    OK(kiln_device_describe(device, &info));
    is_cuda = info.id[0] == 'c';
    int status = RUN_SCENARIOS(all);
    kiln_device_close(device);
    return status;
}
