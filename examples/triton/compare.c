/* What compare.py calls. */
#include "ops.h"

const char *launch(char kernel, void *const *tensors, const int32_t *sizes, float factor,
                   int times);

/* Queues the kernel with that initial `times` times. Returns the error, or NULL. */
const char *launch(char kernel, void *const *tensors, const int32_t *sizes, float factor,
                   int times) {
    static kiln_device *device;
    uint32_t block = kernel == 'm' ? 128 : 64, rows = (uint32_t)sizes[0],
             columns = (uint32_t)sizes[1];
    kiln_launch_config tiles = {
        .grid = {(rows + block - 1) / block, (columns + block - 1) / block, 1}};
    kiln_launch_config each_row = {.grid = {rows, 1, 1}};
    kiln_status status = device ? KILN_OK : kiln_device_open(NULL, &device);
    for (int i = 0; i < times && status == KILN_OK; i++)
        status = kernel == 'm'   ? ops_matmul(device, &tiles, tensors[0], tensors[1], tensors[2],
                                              sizes[0], sizes[1], sizes[2])
                 : kernel == 't' ? ops_scale_tiles(device, &tiles, tensors[0], tensors[1], sizes[0],
                                                   sizes[1], factor)
                                 : ops_softmax(device, &each_row, tensors[0], tensors[1], sizes[1]);
    return status == KILN_OK ? NULL : kiln_last_error();
}
