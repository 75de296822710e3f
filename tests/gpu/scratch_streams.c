/* Scratch memory with the caller's own streams and graphs, on tests/programs/kernels/scratch. */
#include <cuda_runtime_api.h>

#include "demo.h"
#include "scratch_check.h"

#include <unistd.h>

#define CUDA(call) EXPECT((call) == cudaSuccess)

enum { STREAMS = 8, LONG = 3001 };

static kiln_device *device;
static cudaStream_t streams[STREAMS];
static long long *outs[STREAMS];

static void mix_on(int i, int seed) {
    kiln_launch_config config = mix_shape(streams[i]);
    OK(demo_mix(device, &config, outs[i], seed, LONG));
}

static void *where_on(cudaStream_t stream) {
    void *found = NULL;
    kiln_launch_config config = shape(1, 1);
    config.stream = stream;
    OK(demo_where(device, &config, (void **)outs[0]));
    OK(kiln_sync(device, stream));
    OK(kiln_copy_to_host(device, &found, outs[0], sizeof found));
    return found;
}

/* Each kernel holds its own numbers in scratch for a millisecond or so, while the others run. */
static void concurrent_streams(void) {
    for (int round = 0; round < 5; round++) {
        for (int i = 0; i < 3 * STREAMS; i++)
            mix_on(i % STREAMS, round + 10000 * i);
        CUDA(cudaDeviceSynchronize());
        for (int i = 0; i < STREAMS; i++)
            expect_mixed(device, outs[i], round + 10000 * (2 * STREAMS + i), LONG);
    }
}

static void graphs_beside_eager_launches(void) {
    cudaGraph_t graphs[2];
    cudaGraphExec_t instances[2];
    OK(demo_kiln_preload(device));
    OK(kiln_scratch_trim(device));
    for (int i = 0; i < 2; i++) {
        CUDA(cudaStreamBeginCapture(streams[i], cudaStreamCaptureModeGlobal));
        mix_on(i, 1);
        mix_on(2 + i, 2);
        mix_on(i, 50000 * (i + 1));
        CUDA(cudaStreamEndCapture(streams[i], &graphs[i]));
        CUDA(cudaGraphInstantiate(&instances[i], graphs[i], 0));
        CUDA(cudaGraphDestroy(graphs[i]));
    }
    CUDA(cudaDeviceSynchronize());
    OK(kiln_scratch_trim(device));
    for (int round = 0; round < 5; round++) {
        for (int i = 0; i < 2; i++)
            CUDA(cudaGraphLaunch(instances[i], streams[i]));
        for (int i = 2; i < STREAMS; i++)
            mix_on(i, round + i);
        CUDA(cudaDeviceSynchronize());
        for (int i = 0; i < STREAMS; i++)
            expect_mixed(device, outs[i], i < 2 ? 50000 * (i + 1) : round + i, LONG);
    }
    for (int i = 0; i < 2; i++)
        CUDA(cudaGraphExecDestroy(instances[i]));
}

static void a_graphs_buffer_comes_back(void) {
    cudaGraph_t graph;
    OK(kiln_scratch_trim(device));
    void *only = where_on(streams[0]);
    CUDA(cudaStreamBeginCapture(streams[1], cudaStreamCaptureModeGlobal));
    mix_on(1, 0);
    CUDA(cudaStreamEndCapture(streams[1], &graph));
    EXPECT(where_on(streams[0]) != only);
    CUDA(cudaGraphDestroy(graph));
    usleep(300000); /* the driver says so from a thread of its own */
    EXPECT(where_on(streams[1]) == only);
}

static void after_a_device_reset(void) {
    long long *out;
    kiln_launch_config config = mix_shape(NULL);
    where_on(NULL);
    CUDA(cudaDeviceReset());
    OK(kiln_alloc(device, MIX_BYTES, (void **)&out));
    OK(demo_mix(device, &config, out, 5, 2));
    expect_mixed(device, out, 5, 2);
}

int main(int argc, char **argv) {
    static const scenario all[] = {
        SCENARIO(a_graphs_buffer_comes_back), SCENARIO(concurrent_streams),
        SCENARIO(graphs_beside_eager_launches), SCENARIO(after_a_device_reset)};
    OK(kiln_device_open("cuda:0", &device));
    for (int i = 0; i < STREAMS; i++) {
        CUDA(cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking));
        CUDA(cudaMalloc((void **)&outs[i], MIX_BYTES));
    }
    return RUN_SCENARIOS(all);
}
