/* The loader through a process's life: fork, dlclose and exit, on any device. */
#include "../doubles/streams.h"
#include "round_trip.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_TO_A_HANG = 20 };

static kiln_device *device;

static void in_a_child(void (*body)(void)) {
    int status;
    pid_t child = fork();
    if (child == 0) {
        alarm(SECONDS_TO_A_HANG);
        body();
        _exit(0);
    }
    EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

static void use_what_the_parent_opened(void) {
    kiln_device_info info;
    OK(kiln_device_describe(device, &info));
    if (strcmp(info.id, "host") == 0)
        OK(round_trip(device, 2));
    else
        FAILS(KILN_ERROR_DRIVER, "before this process was forked", round_trip(device, 2));
    demo_kiln_unload();
    kiln_device_close(device);
}

static void a_child_works_or_is_told_why_not(void) {
    OK(kiln_device_open(NULL, &device));
    OK(round_trip(device, 1));
    in_a_child(use_what_the_parent_opened);
    OK(round_trip(device, 3));
}

static sem_t loading, forked;

/* It runs under the pack's lock. */
static kiln_status pause_the_parent(void *parent, const kiln_module_info *loaded) {
    (void)loaded;
    if (getpid() == *(pid_t *)parent) {
        sem_post(&loading);
        sem_wait(&forked);
    }
    return KILN_OK;
}

static void *first_launch(void *unused) {
    OK(round_trip(device, 1));
    return unused;
}

static void a_child_forked_in_the_middle_of_a_load(void) {
    pid_t parent = getpid();
    pthread_t thread;
    kiln_pack *pack;
    sem_init(&loading, 0, 0);
    sem_init(&forked, 0, 0);
    OK(kiln_device_open(NULL, &device));
    OK(demo_kiln_pack(&pack));
    OK(kiln_pack_set_hooks(pack, &(kiln_module_hooks){pause_the_parent, NULL, &parent}));
    pthread_create(&thread, NULL, first_launch, NULL);
    sem_wait(&loading);
    in_a_child(use_what_the_parent_opened);
    sem_post(&forked);
    pthread_join(thread, NULL);
}

static void *opened_plugin;

static void *run_the_plugin(void *value) {
    kiln_status (*run)(int);
    *(void **)&run = dlsym(opened_plugin, "plugin_run");
    EXPECT(run && run(*(int *)value) == KILN_OK);
    return NULL;
}

static void nothing(void) {}

static void a_library_with_a_pack_is_closed_and_opened_again(void) {
    for (int round = 1; round <= 3; round++) {
        pthread_t thread;
        opened_plugin = dlopen("./plugin.so", RTLD_NOW);
        EXPECT(opened_plugin);
        pthread_create(&thread, NULL, run_the_plugin, &round);
        pthread_join(thread, NULL);
        run_the_plugin(&round);
        EXPECT(dlclose(opened_plugin) == 0 && !dlopen("./plugin.so", RTLD_NOW | RTLD_NOLOAD));
        in_a_child(nothing); /* the library's fork handler has gone with it */
    }
}

/* The driver calls into the loader when the graph goes. */
static void a_doubles_graph_outlives_the_library(void) {
    double_stream capturing = {.capture = 1};
    kiln_status (*launch_on)(void *);
    opened_plugin = dlopen("./plugin.so", RTLD_NOW);
    *(void **)&launch_on = dlsym(opened_plugin, "plugin_launch_on");
    EXPECT(launch_on && launch_on(&capturing) == KILN_OK && dlclose(opened_plugin) == 0);
    EXPECT(capturing.destructor);
    capturing.destructor(capturing.object);
}

static int launches_late;

static void launch_late(const char *from) {
    kiln_status status = round_trip(device, 4);
    printf("%s: %s\n", from, status ? kiln_last_error() : "launched");
    if (status && !strstr(kiln_last_error(), "the driver has shut down"))
        _exit(fflush(stdout) + 1);
}

static void from_atexit(void) {
    launch_late("atexit");
}

__attribute__((destructor)) static void from_a_destructor(void) {
    if (launches_late) {
        launch_late("destructor");
        demo_kiln_unload();
        kiln_device_close(device);
    }
}

/* One handler runs before the driver's own, and one after it. */
static void launches_as_the_process_exits(void) {
    atexit(from_atexit);
    OK(kiln_device_open(NULL, &device));
    OK(round_trip(device, 1));
    atexit(from_atexit);
    launches_late = 1;
}

static void a_host_launch_with_no_memory_left(void) {
    struct rlimit usual;
    kiln_launch_config config = shape(4, 1024);
    int got = 0;
    OK(kiln_device_open("host", &device));
    OK(demo_kiln_preload(device));
    getrlimit(RLIMIT_AS, &usual);
    setrlimit(RLIMIT_AS, &(struct rlimit){1, usual.rlim_max});
    kiln_status status = demo_put(device, &config, 5, &got);
    setrlimit(RLIMIT_AS, &usual);
    EXPECT(status != KILN_OK && strstr(kiln_last_error(), "memory"));
    OK(demo_put(device, &config, 5, &got));
    EXPECT(got == 5);
}

int main(int argc, char **argv) {
    static const scenario all[] = {SCENARIO(a_child_works_or_is_told_why_not),
                                   SCENARIO(a_child_forked_in_the_middle_of_a_load),
                                   SCENARIO(a_library_with_a_pack_is_closed_and_opened_again),
                                   SCENARIO(a_doubles_graph_outlives_the_library),
                                   SCENARIO(launches_as_the_process_exits),
                                   SCENARIO(a_host_launch_with_no_memory_left)};
    return argc == 2 ? RUN_SCENARIOS(all) : 2; /* each needs a process of its own */
}
