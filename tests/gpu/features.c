/* kiln beside cudart and the driver API, on a real GPU. */
#include "demo.h"
#include "expect.h"

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <sys/wait.h>
#include <unistd.h>

#define CUDA(call) EXPECT((int)(call) == 0)

enum { WORDS = 64 };

static kiln_device *device;
static kiln_launch_config one;
static int *data;

static void allocate(void) {
    static const int zeros[WORDS];
    OK(kiln_alloc(device, sizeof zeros, (void **)&data));
    OK(kiln_copy_to_device(device, data, zeros, sizeof zeros));
}

static void begin(void) {
    OK(demo_check());
    OK(kiln_device_open("cuda:0", &device));
    one = shape(1, 1);
    allocate();
}

static int word(int index) {
    int value;
    OK(kiln_sync(device, one.stream));
    OK(kiln_copy_to_host(device, &value, data + index, sizeof value));
    return value;
}

static void *new_stream(void) {
    cudaStream_t stream;
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    return stream;
}

static CUcontext current(void) {
    CUcontext context;
    CUDA(cuCtxGetCurrent(&context));
    return context;
}

static void device_queries_match_cudart(void) {
    kiln_device_info list[9];
    struct cudaDeviceProp properties;
    size_t count;
    char architecture[32];
    OK(kiln_device_list(list, 9, &count));
    CUDA(cudaGetDeviceProperties(&properties, 0));
    snprintf(architecture, sizeof architecture, "sm_%d%d", properties.major, properties.minor);
    EXPECT(count >= 2 && strcmp(list[0].id, "cuda:0") == 0);
    EXPECT(strcmp(list[0].name, properties.name) == 0 &&
           strcmp(list[0].architecture, architecture) == 0);
    EXPECT(list[0].warp_size == 32 &&
           (int)list[0].multiprocessors == properties.multiProcessorCount);
    printf("%s, %s, driver for CUDA %u\n", list[0].name, list[0].architecture,
           list[0].driver_version);
}

static void no_current_context_is_left_behind(void) {
    begin();
    OK(demo_add(device, &one, data, 3));
    EXPECT(word(0) == 3 && current() == NULL);
}

static void cudart_memory_and_streams(void) {
    begin();
    CUDA(cudaMalloc((void **)&data, WORDS * sizeof(int)));
    void *streams[] = {new_stream(), cudaStreamPerThread, cudaStreamLegacy};
    for (int i = 0; i < 3; i++) {
        one.stream = streams[i];
        CUDA(cudaMemsetAsync(data, 0, sizeof(int), one.stream));
        OK(demo_add(device, &one, data, i + 1));
        EXPECT(word(0) == i + 1);
    }
}

static void first_launch_inside_a_graph_capture(void) {
    cudaGraph_t graph;
    cudaGraphExec_t replay;
    begin();
    one.stream = new_stream();
    CUDA(cudaStreamBeginCapture(one.stream, cudaStreamCaptureModeGlobal));
    OK(demo_add(device, &one, data, 10));
    one.shared_bytes = 100000;
    OK(demo_stage(device, &one, data));
    CUDA(cudaStreamEndCapture(one.stream, &graph));
    EXPECT(word(0) == 0);
    CUDA(cudaGraphInstantiate(&replay, graph, 0));
    for (int i = 0; i < 3; i++)
        CUDA(cudaGraphLaunch(replay, one.stream));
    EXPECT(word(0) == 33);
}

static void the_callers_own_context(void) {
    CUcontext own, owner;
    CUstream stream;
    begin();
    OK(demo_add(device, &one, data, 1));
    for (int round = 0; round < 2; round++) {
#if CUDA_VERSION >= 13000
        CUDA(cuCtxCreate(&own, NULL, 0, 0));
#else
        CUDA(cuCtxCreate(&own, 0, 0));
#endif
        one.stream = NULL;
        allocate();
        CUDA(cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, (CUdeviceptr)data));
        OK(demo_add(device, &one, data, 5));
        EXPECT(owner == own && word(0) == 5 && current() == own);
        /* With no context current, the stream says where the launch runs. */
        CUDA(cuStreamCreate(&stream, 0));
        CUDA(cuCtxPopCurrent(&owner));
        one.stream = stream;
        OK(demo_add(device, &one, data, 2));
        OK(kiln_sync(device, stream));
        EXPECT(current() == NULL);
        CUDA(cuCtxPushCurrent(own));
        EXPECT(word(0) == 7);
        CUDA(cuCtxDestroy(own));
    }
}

static void device_reset(void) {
    begin();
    one.shared_bytes = 100000;
    for (int round = 0; round < 4; round++) {
        OK(demo_stage(device, &one, data));
        EXPECT(word(0) == 1);
        OK(demo_kiln_check_device(device));
        if (round < 2)
            CUDA(cuDevicePrimaryCtxReset(0));
        else
            CUDA(cudaFree(NULL) || cudaDeviceReset());
        allocate();
    }
}

static void clusters(void) {
    begin();
    for (uint32_t size = 4; size <= 16; size *= 4) {
        kiln_launch_option cluster = {KILN_LAUNCH_CLUSTER, {.dims = {size, 1, 1}}};
        kiln_launch_config config = {
            .grid = {32, 1, 1}, .block = {1, 1, 1}, .options = &cluster, .option_count = 1};
        OK(demo_neighbours(device, &config, data));
        for (uint32_t block = 0; block < 32; block++)
            EXPECT(word((int)block) == (int)(block / size * size + (block + 1) % size));
    }
}

static void cooperative_launch_at_full_occupancy(void) {
    kiln_kernel *kernel;
    kiln_device_info info;
    uint32_t blocks;
    begin();
    OK(demo_kiln_kernel("count_blocks", &kernel));
    OK(kiln_kernel_occupancy(device, kernel, 256, 0, &blocks));
    OK(kiln_device_describe(device, &info));
    kiln_launch_option cooperative = {KILN_LAUNCH_COOPERATIVE, {.number = 1}};
    kiln_launch_config config = {.grid = {blocks * info.multiprocessors, 1, 1},
                                 .block = {256, 1, 1},
                                 .options = &cooperative,
                                 .option_count = 1};
    OK(demo_count_blocks(device, &config, data));
    EXPECT(blocks > 0 && word(1) == (int)config.grid.x);
}

/* The signal arrives in time only if the second kernel starts while the first still runs. */
static void programmatic_dependent_launch(void) {
    begin();
    OK(demo_kiln_preload(device));
    one.stream = new_stream();
    for (int overlap = 0; overlap < 2; overlap++) {
        kiln_launch_option programmatic = {KILN_LAUNCH_PROGRAMMATIC, {.number = (uint64_t)overlap}};
        kiln_launch_config early = one;
        early.options = &programmatic;
        early.option_count = 1;
        allocate();
        OK(demo_wait_for_signal(device, &one, data));
        OK(demo_send_signal(device, &early, data));
        EXPECT(word(1) == overlap);
    }
}

static void preloaded_kernel_starts_beside_a_persistent_one(void) {
    begin();
    OK(demo_kiln_preload(device));
    kiln_launch_config other = one;
    other.stream = new_stream();
    one.stream = new_stream();
    OK(demo_wait_for_signal(device, &one, data));
    OK(demo_send_signal(device, &other, data));
    EXPECT(word(1) == 1);
}

static void native_handle(void) {
    kiln_kernel *kernel;
    void *native;
    int amount = 9;
    begin();
    CUDA(cudaFree(NULL));
    OK(demo_kiln_kernel("add", &kernel));
    OK(kiln_kernel_native(device, kernel, &native));
    CUDA(cuLaunchKernel(native, 1, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&data, &amount}, NULL));
    EXPECT(word(0) == 9);
}

static void refused_launches_say_why(void) {
    begin();
    kiln_launch_config wide = shape(1, 2048), greedy = one;
    greedy.shared_bytes = 1 << 20;
    FAILS(KILN_ERROR_DRIVER, "block 2048 x 1 x 1", demo_add(device, &wide, data, 1));
    FAILS(KILN_ERROR_DRIVER, "1048576 bytes of dynamic shared memory",
          demo_stage(device, &greedy, data));
    one.shared_bytes = sizeof(int);
    OK(demo_stage(device, &one, data));
    EXPECT(word(0) == 1);
}

static void launch_in_a_child_after_the_check(void) {
    int status;
    OK(demo_check());
    if (fork() == 0) {
        no_current_context_is_left_behind();
        exit(0);
    }
    EXPECT(wait(&status) > 0 && status == 0);
}

__attribute__((destructor)) static void close_after_the_driver_has_shut_down(void) {
    demo_kiln_unload();
    kiln_device_close(device);
}

int main(int argc, char **argv) {
    static const scenario all[] = {SCENARIO(device_queries_match_cudart),
                                   SCENARIO(no_current_context_is_left_behind),
                                   SCENARIO(cudart_memory_and_streams),
                                   SCENARIO(first_launch_inside_a_graph_capture),
                                   SCENARIO(the_callers_own_context),
                                   SCENARIO(device_reset),
                                   SCENARIO(clusters),
                                   SCENARIO(cooperative_launch_at_full_occupancy),
                                   SCENARIO(programmatic_dependent_launch),
                                   SCENARIO(preloaded_kernel_starts_beside_a_persistent_one),
                                   SCENARIO(native_handle),
                                   SCENARIO(refused_launches_say_why),
                                   SCENARIO(launch_in_a_child_after_the_check)};
    return argc == 2 ? RUN_SCENARIOS(all) : 2; /* each needs a process of its own */
}
