/* Prints the microseconds of a launch through the generated function and through cuLaunchKernel:
 * on a stream, then on the default stream. Batches alternate, and are too short to fill the queue.
 */
#include "clock.h"
#include "k.h"

#include <cuda.h>
#include <stdio.h>

enum { ROUNDS = 2001, BATCH = 100 };

int main(void) {
    static double times[2][ROUNDS];
    kiln_device *device;
    kiln_kernel *kernel;
    void *function;
    CUcontext context;
    CUstream streams[2] = {NULL, NULL};
    int n = 0, failed = 0;
    float a = 1, *y = NULL;
    if (kiln_device_open("cuda", &device) || cuDevicePrimaryCtxRetain(&context, 0) ||
        cuCtxSetCurrent(context) || cuStreamCreate(&streams[0], CU_STREAM_NON_BLOCKING) ||
        kiln_alloc(device, 4, (void **)&y) || k_kiln_kernel("k0_0", &kernel) ||
        kiln_kernel_native(device, kernel, &function))
        return 1;
    for (int s = 0; s < 2; s++) {
        kiln_launch_config config = {{1, 1, 1}, {32, 1, 1}, 0, streams[s], NULL, 0};
        void *args[] = {&n, &a, &y, &y};
        for (int batch = 0; batch < 2 * ROUNDS; batch++) {
            double start = microseconds();
            for (int i = 0; i < BATCH; i++)
                failed |= batch % 2 ? (int)cuLaunchKernel(function, 1, 1, 1, 32, 1, 1, 0,
                                                          streams[s], args, NULL)
                                    : (int)k_k0_0(device, &config, n, a, y, y);
            times[batch % 2][batch / 2] = (microseconds() - start) / BATCH;
            failed |= (int)cuStreamSynchronize(streams[s]);
        }
        printf("%f %f\n", median(times[0], ROUNDS), median(times[1], ROUNDS));
    }
    return failed;
}
