/* Ways to use a module for the first time. Each prints what it got, which must be the same before
 * and after shrinking, on a GPU and on the doubles. */
#include "modules.h"

#include <cstdio>
#include <cstdlib>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#define SCENARIO(name) extern "C" void name()

static int *new_int() {
    void *out = nullptr;
    GPU(Malloc)(&out, sizeof(int));
    return static_cast<int *>(out);
}

static void report(const int *out) {
    int error = GPU(GetLastError)(), value = 0;
    GPU(DeviceSynchronize)();
    if (!error)
        GPU(Memcpy)(&value, out, sizeof value, GPU(MemcpyDeviceToHost));
    dprintf(1, "error %d, value %d\n", error, value);
}

static void launch_address(const void *kernel) {
    int *out = new_int();
    void *arguments[] = {&out};
    GPU(LaunchKernel)(kernel, dim3(1), dim3(1), arguments, 0, nullptr);
    report(out);
}

static void run_graph(GPU(Graph_t) graph, const int *out) {
    GPU(GraphExec_t) runnable = nullptr;
    GPU(GraphInstantiateWithFlags)(&runnable, graph, 0);
    GPU(GraphLaunch)(runnable, nullptr);
    report(out);
}

SCENARIO(chevrons) {
    int *out = new_int();
    module_1().launch_own(out, nullptr);
    report(out);
}

SCENARIO(address) {
    launch_address(module_1().own);
}

SCENARIO(other_module) {
    launch_address(module_2().own);
}

SCENARIO(no_kernel) {
    launch_address(reinterpret_cast<const void *>(new_int));
}

SCENARIO(copy_to_symbol) {
    int seven = 7;
    GPU(MemcpyToSymbol)(module_1().addend, &seven, sizeof seven, 0, GPU(MemcpyHostToDevice));
    chevrons();
}

SCENARIO(occupancy) {
    int blocks = 0;
    int error = GPU(OccupancyMaxActiveBlocksPerMultiprocessor)(&blocks, module_1().own, 32, 0);
    dprintf(1, "error %d, value %d\n", error, blocks > 0);
}

SCENARIO(graph_node) {
    int *out = new_int();
    void *arguments[] = {&out};
    GPU(Graph_t) graph = nullptr;
    GPU(GraphNode_t) node = nullptr;
    GPU(KernelNodeParams) parameters = {};
    parameters.func = const_cast<void *>(module_1().own);
    parameters.gridDim = parameters.blockDim = dim3(1);
    parameters.kernelParams = arguments;
    GPU(GraphCreate)(&graph, 0);
    GPU(GraphAddKernelNode)(&node, graph, nullptr, 0, &parameters);
    run_graph(graph, out);
}

SCENARIO(capture) {
    int *out = new_int();
    GPU(Stream_t) stream = nullptr;
    GPU(Graph_t) graph = nullptr;
    GPU(StreamCreate)(&stream);
    GPU(StreamBeginCapture)(stream, GPU(StreamCaptureModeGlobal));
    module_1().launch_own(out, stream);
    GPU(StreamEndCapture)(stream, &graph);
    run_graph(graph, out);
}

static void *launch_together(void *barrier) {
    new_int();
    pthread_barrier_wait(static_cast<pthread_barrier_t *>(barrier));
    address();
    return nullptr;
}

SCENARIO(threads) {
    pthread_t all[16];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, nullptr, 16);
    for (pthread_t &thread : all)
        pthread_create(&thread, nullptr, launch_together, &barrier);
    for (pthread_t thread : all)
        pthread_join(thread, nullptr);
}

static void *keep_launching(void *out) {
    for (int i = 0; i < 100; i++)
        module_1().launch_own(static_cast<int *>(out), nullptr);
    return nullptr;
}

SCENARIO(beside_a_busy_thread) {
    pthread_t busy;
    address();
    pthread_create(&busy, nullptr, keep_launching, new_int());
    usleep(2000);
    other_module();
    pthread_join(busy, nullptr);
}

SCENARIO(reset) {
    new_int();
    GPU(DeviceReset)();
    chevrons();
    GPU(DeviceReset)();
    chevrons();
}

SCENARIO(forked) {
    if (fork() == 0) {
        chevrons();
        _exit(0);
    }
    wait(nullptr);
    chevrons();
}

SCENARIO(handle) {
#ifdef __HIP_PLATFORM_AMD__
    address();
#else
    cudaKernel_t kernel = nullptr;
    cudaGetKernel(&kernel, module_1().own);
    launch_address(kernel);
#endif
}

SCENARIO(repeated) {
    int *out = new_int();
    module_2().launch_repeated(out);
    report(out);
}

SCENARIO(attribute) {
    GPU(FuncAttributes) attributes = {};
    GPU(FuncSetAttribute)(module_2().repeated, GPU(FuncAttributeMaxDynamicSharedMemorySize), 60000);
    other_module();
    address();
    int error = GPU(FuncGetAttributes)(&attributes, module_1().repeated);
    dprintf(1, "error %d, value %d\n", error, attributes.maxDynamicSharedSizeBytes);
}

SCENARIO(managed) {
    dprintf(1, "error 0, value %d\n", count_managed());
}

SCENARIO(each_device) {
    int count = 0;
    GPU(GetDeviceCount)(&count);
    for (int device = 0; device < count; device++) {
        GPU(SetDevice)(device);
        chevrons();
    }
}

/* As a static object's destructor would. */
SCENARIO(destructor) {
    new_int();
    atexit(address);
}
