/* The loader against a driver double. $VENDOR is "cuda" or "hip", and $DOUBLE the double's path.
 * The library has `first(int)` and `second(int)` in one module, and `other(int)` in another. */
#include "../doubles/streams.h"
#include "demo.h"
#include "stream_check.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 64 };
#ifdef _WIN32
enum { HOST_DEVICES = 0 };
#else
enum { HOST_DEVICES = 1 };
#endif

static kiln_device *device;
static kiln_launch_config one = {{1, 1, 1}, {1, 1, 1}, 0, NULL, NULL, 0};

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

static bool is_cuda(void) {
    return strcmp(setting("VENDOR"), "cuda") == 0;
}

static void *from_double(const char *symbol) {
    return dlsym(dlopen(setting("DOUBLE"), RTLD_NOW), symbol);
}

static double_counters *counters(void) {
    return from_double("double_state");
}

static kiln_device *open_device(int ordinal) {
    char name[16];
    kiln_device *opened;
    snprintf(name, sizeof name, "%s:%d", setting("VENDOR"), ordinal);
    OK(kiln_device_open(name, &opened));
    return opened;
}

static void loading_is_lazy_and_once(void) {
    device = open_device(0);
    EXPECT(counters()->loads == 0);
    OK(demo_first(device, &one, 11));
    OK(demo_second(device, &one, 12));
    kiln_device_close(device);
    device = open_device(0);
    OK(demo_first(device, &one, 13));
    EXPECT(counters()->starts == 1 && counters()->loads == 1 && counters()->launches == 3);
    EXPECT(counters()->last_first_argument == 13);
    OK(demo_kiln_preload(device));
    EXPECT(counters()->loads == 2 && counters()->resident == 3);
    demo_kiln_unload();
    kiln_device_close(device);
    EXPECT(counters()->unloads == 2 && counters()->retained == 0);
}

static void devices_are_listed_and_described(void) {
    kiln_device_info list[2], info;
    kiln_kernel *kernel;
    size_t count;
    uint32_t blocks;
    void *memory;
    OK(kiln_device_list(list, 2, &count));
    EXPECT(count == 2 + HOST_DEVICES && strcmp(list[1].name, "Double 1") == 0 &&
           list[1].multiprocessors == 7);
    EXPECT(strstr(setting("DOUBLE_DEVICES"), list[1].architecture) &&
           strlen(list[1].architecture) > 4);
    EXPECT(list[0].warp_size == (is_cuda() ? 32 : 64) &&
           list[0].driver_version == (is_cuda() ? 13000 : 6040));
    OK(kiln_device_open(NULL, &device));
    OK(kiln_device_describe(device, &info));
    EXPECT(strcmp(info.id, list[0].id) == 0);
    OK(demo_kiln_kernel("first", &kernel));
    OK(kiln_kernel_occupancy(device, kernel, 256, 0, &blocks));
    EXPECT(blocks == 8);
    FAILS(KILN_ERROR_MEMORY, "failed", kiln_alloc(device, (size_t)1 << 50, &memory));
    FAILS(KILN_ERROR_NO_DEVICE, "reports 2",
          kiln_device_open(is_cuda() ? "cuda:2" : "hip:2", &device));
    FAILS(KILN_ERROR_ARGUMENT, "names no device", kiln_device_open("cuda:-1", &device));
}

static void two_devices_and_a_reset(void) {
    kiln_device *devices[] = {open_device(0), open_device(1)};
    int (*reset)(int);
    *(void **)&reset = from_double("cuDevicePrimaryCtxReset_v2");
    one.shared_bytes = 60000;
    for (int i = 0; i < 6; i++) {
        OK(demo_first(devices[i % 2], &one, i));
        EXPECT(counters()->last_device == i % 2);
        if (is_cuda() && i == 2)
            reset(0), reset(1);
    }
    EXPECT(counters()->loads == 2);
    kiln_device_close(devices[0]);
    kiln_device_close(devices[1]);
    EXPECT(counters()->retained == 0);
}

static void use_own_context(int own_ordinal) {
    void *(*create)(int), *current;
    int (*push)(void *), (*pop)(void **);
    *(void **)&create = from_double("double_new_context");
    *(void **)&push = from_double("cuCtxPushCurrent_v2");
    *(void **)&pop = from_double("cuCtxPopCurrent_v2");
    void *own = create(own_ordinal);
    EXPECT(push(own) == 0);
    OK(demo_first(device, &one, 1));
    EXPECT((counters()->last_context == own) == (own_ordinal == 0) && counters()->last_device == 0);
    EXPECT(counters()->retained == own_ordinal);
    EXPECT(pop(&current) == 0 && current == own);
    free(own);
}

/* A context on the launch's device is used. One on another device is put back afterwards. */
static void the_callers_context_or_device_is_kept(void) {
    device = open_device(0);
    if (is_cuda()) {
        use_own_context(0);
        use_own_context(0);
        use_own_context(1);
    } else {
        int (*select)(int), (*selected)(int *), current = 0;
        *(void **)&select = from_double("hipSetDevice");
        *(void **)&selected = from_double("hipGetDevice");
        select(1);
        OK(demo_first(device, &one, 1));
        EXPECT(counters()->last_device == 0 && selected(&current) == 0 && current == 1);
    }
    EXPECT(counters()->loads == 1);
}

static void *race(void *context) {
    static atomic_int arrived;
    kiln_launch_config config = one;
    config.shared_bytes = arrived++ % 2 ? 4 : 100000;
    pthread_barrier_wait(context);
    kiln_device *own[] = {open_device(0), open_device(1)};
    for (int i = 0; i < 100; i++)
        OK((i % 2 ? demo_first : demo_other)(own[i / 2 % 2], &config, i));
    return NULL;
}

static void threads_race_to_the_first_launch(void) {
    pthread_t threads[THREADS];
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, race, &start);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    /* Two modules on two devices. */
    EXPECT(counters()->starts == 1 && counters()->loads == 4 &&
           counters()->launches == 100 * THREADS);
}

static void the_check_starts_no_driver_so_a_child_can(void) {
    int status;
    OK(demo_check());
    EXPECT(!dlopen(setting("DOUBLE"), RTLD_NOW | RTLD_NOLOAD));
    if (fork() == 0)
        _exit(demo_first(open_device(0), &one, 1) != KILN_OK);
    EXPECT(wait(&status) > 0 && status == 0);
}

static void close_late(void) {
    counters()->shut_down = true;
    FAILS(KILN_ERROR_DRIVER, "kernel 'first'", demo_first(device, &one, 1));
    demo_kiln_unload();
    kiln_device_close(device);
}

static void closing_after_shutdown_is_silent(void) {
    device = open_device(0);
    OK(demo_first(device, &one, 1));
    kiln_device_close(device);
    EXPECT(dlopen(setting("DOUBLE"), RTLD_NOW | RTLD_NOLOAD));
    device = open_device(0);
    atexit(close_late);
}

static void launch_options(void) {
    kiln_launch_option options[] = {{KILN_LAUNCH_PROGRAMMATIC, {.number = 1}},
                                    {KILN_LAUNCH_COOPERATIVE, {.number = 1}},
                                    {KILN_LAUNCH_CLUSTER, {.dims = {2, 3, 1}}},
                                    {(kiln_launch_option_kind)99, {.number = 0}}};
    kiln_launch_config config = {{4, 3, 1}, {1, 1, 1}, 0, NULL, options, 2};
    device = open_device(0);
    if (is_cuda() || from_double("hipModuleLaunchCooperativeKernel")) {
        OK(demo_first(device, &config, 1));
        EXPECT(counters()->cooperative == 1 && counters()->programmatic == is_cuda());
    } else {
        FAILS(KILN_ERROR_UNSUPPORTED, "update ROCm", demo_first(device, &config, 1));
    }
    config.option_count = 3;
    FAILS(KILN_ERROR_UNSUPPORTED, "clusters", demo_first(open_device(1), &config, 1));
    EXPECT(!is_cuda() || (demo_first(device, &config, 1) == KILN_OK && counters()->cluster == 231));
    config.option_count = 4;
    FAILS(KILN_ERROR_UNSUPPORTED, "option 99", demo_first(device, &config, 1));
    config.grid.x = 5;
    FAILS(KILN_ERROR_ARGUMENT, "does not divide", demo_first(device, &config, 1));
}

static void streams_belong_to_their_device(void) {
    kiln_launch_config config = one;
    void *event;
    int done = 1;
    device = open_device(1);
    check_streams(device);
    OK(kiln_stream_create(device, &config.stream));
    OK(kiln_event_create(device, &event));
    OK(demo_first(device, &config, 1));
    OK(kiln_event_record(device, event, config.stream));
    OK(kiln_event_query(device, event, &done));
    EXPECT(counters()->last_device == 1 && done == 0);
    OK(kiln_event_destroy(device, event));
    OK(kiln_stream_destroy(device, config.stream));
    EXPECT(counters()->streams == 0 && counters()->pinned == 0);
}

static void later_launches_use_the_contexts_own_function(void) {
    device = open_device(0);
    int (*reset)(int), (*push)(void *), (*retain)(void **, int);
    void *context;
    *(void **)&reset = from_double("cuDevicePrimaryCtxReset_v2");
    *(void **)&push = from_double("cuCtxPushCurrent_v2");
    *(void **)&retain = from_double("cuDevicePrimaryCtxRetain");
    EXPECT(!is_cuda() || (retain(&context, 0) == 0 && push(context) == 0));
    for (int i = 0; i < 6; i++) {
        OK(demo_first(device, &one, i));
        if (is_cuda() && i == 3)
            reset(0);
    }
    EXPECT(counters()->launches == 6 && counters()->by_function == (is_cuda() ? 3 : 0));

    /* One handle, which is first a stream of that context and then another context's. */
    static double_stream stream;
    one.stream = &stream;
    if (!is_cuda())
        return;
    EXPECT(retain(&context, 1) == 0);
    for (int i = 0; i < 3; i++)
        OK(demo_other(device, &one, i));
    EXPECT(counters()->by_function == 5);
    stream.device = 1;
    /* The driver's verdict is on the image, which that GPU cannot run, and not on a stale handle.
     */
    FAILS(KILN_ERROR_DRIVER, "(209)", demo_other(device, &one, 3));
}

static void a_success_leaves_the_last_error_alone(void) {
    size_t count;
    FAILS(KILN_ERROR_ARGUMENT, "kiln_alloc", kiln_alloc(NULL, 1, NULL));
    OK(kiln_device_open(NULL, &device));
    OK(kiln_device_list(NULL, 0, &count));
    OK(demo_first(device, &one, 1));
    EXPECT(strstr(kiln_last_error(), "kiln_alloc"));
}

static void open_the_other_device(void) {
    kiln_device_close(open_device(1));
}

/* Under the lock, this open would never return. */
static void a_close_that_waits_holds_no_lock(void) {
    device = open_device(0);
    OK(demo_first(device, &one, 1));
    counters()->while_waiting = open_the_other_device;
    kiln_device_close(device);
    EXPECT((counters()->while_waiting == NULL) == is_cuda() && counters()->retained == 0);
}

static kiln_status whole_life(void) {
    void *memory = NULL;
    kiln_launch_config config = one;
    config.shared_bytes = 60000;
    kiln_status status = kiln_device_open(setting("VENDOR"), &device);
    status = status ? status : demo_first(device, &config, 1);
    status = status ? status : demo_kiln_preload(device);
    status = status ? status : kiln_alloc(device, 64, &memory);
    status = status ? status : kiln_copy_to_device(device, memory, &config, sizeof config);
    counters()->fail_in = 0;
    EXPECT(!memory || kiln_free(device, memory) == KILN_OK);
    kiln_device_close(device);
    return status;
}

static void each_driver_call_may_fail_and_a_retry_works(void) {
    int status = 0, call = 1;
    for (; WEXITSTATUS(status) == 0; call++) {
        if (fork() == 0) {
            counters()->fail_in = call;
            bool failed = whole_life() != KILN_OK;
            EXPECT(!failed || strstr(kiln_last_error(), "failed"));
            OK(whole_life());
            demo_kiln_unload();
            EXPECT(counters()->loads == counters()->unloads && counters()->retained == 0);
            exit(failed ? 0 : 42);
        }
        EXPECT(wait(&status) > 0 && WIFEXITED(status));
    }
    EXPECT(WEXITSTATUS(status) == 42 && call > 12);
}

/* These two print their outcome, for the test to judge. */
static void report_launch(void) {
    kiln_status status = kiln_device_open(NULL, &device);
    status = status ? status : demo_first(device, &one, 1);
    printf("%d %s\n", status, kiln_last_error());
}

static void report_stamp(void) {
    for (size_t i = 0; i < sizeof counters()->stamp; i++)
        counters()->stamp[i] = (unsigned char)strtoul(
            (char[]){setting("STAMP")[2 * i], setting("STAMP")[2 * i + 1], 0}, NULL, 16);
    kiln_status status = demo_kiln_check_device(open_device(0));
    printf("%d %s\n", status, kiln_last_error());
}

int main(int argc, char **argv) {
    static const scenario all[] = {SCENARIO(loading_is_lazy_and_once),
                                   SCENARIO(devices_are_listed_and_described),
                                   SCENARIO(two_devices_and_a_reset),
                                   SCENARIO(the_callers_context_or_device_is_kept),
                                   SCENARIO(threads_race_to_the_first_launch),
                                   SCENARIO(the_check_starts_no_driver_so_a_child_can),
                                   SCENARIO(closing_after_shutdown_is_silent),
                                   SCENARIO(launch_options),
                                   SCENARIO(streams_belong_to_their_device),
                                   SCENARIO(later_launches_use_the_contexts_own_function),
                                   SCENARIO(a_success_leaves_the_last_error_alone),
                                   SCENARIO(a_close_that_waits_holds_no_lock),
                                   SCENARIO(each_driver_call_may_fail_and_a_retry_works),
                                   SCENARIO(report_launch),
                                   SCENARIO(report_stamp)};
    return argc == 2 ? RUN_SCENARIOS(all) : 2; /* each needs a process of its own */
}
