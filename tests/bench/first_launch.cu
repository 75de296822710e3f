// Prints the microseconds from a process's first launch to that kernel's end. The context exists
// already. With an argument, the runtime has also started, and that is not timed: cudart has
// registered its fatbins, or kiln has checked the pack's index and opened the device.
#include "clock.h"

#include <cuda.h>
#include <stdio.h>

#ifdef WITH_KILN
#include "k.h"
#else
__global__ void k1_3(int n, float a, const float *x, float *y);
#endif

int main(int argc, char **) {
    bool started = argc > 1;
    float *y;
    CUcontext context;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxSetCurrent(context) ||
        cuMemAlloc((CUdeviceptr *)&y, sizeof *y) || cuCtxSynchronize())
        return 1;
#ifdef WITH_KILN
    kiln_device *device;
    kiln_launch_config config = {{1, 1, 1}, {32, 1, 1}, 0, NULL, NULL, 0};
    double start = microseconds();
    if (k_check() || k_kiln_device_open(&device))
        return 1;
    if (started)
        start = microseconds();
    int failed = k_k1_3(device, &config, 0, 1, y, y);
#else
    if (started && (cudaFree(NULL) || cuCtxSynchronize()))
        return 1;
    double start = microseconds();
    k1_3<<<1, 32>>>(0, 1, y, y);
    int failed = cudaGetLastError();
#endif
    failed = failed || cuCtxSynchronize();
    printf("%f\n", microseconds() - start);
    return failed;
}
