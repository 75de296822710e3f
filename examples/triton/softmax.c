/* Runs a Triton kernel with no Python. The launch gives the grid, and the pack all the rest. */
#include "ops.h"

#include <stdio.h>

enum { ROWS = 4, COLUMNS = 32 };

int main(void) {
    float numbers[ROWS][COLUMNS] = {{0}};
    void *x;
    kiln_device *device;
    kiln_launch_config launch = {.grid = {ROWS, 1, 1}};
    if (ops_check() || kiln_device_open(NULL, &device) || kiln_alloc(device, sizeof numbers, &x) ||
        kiln_copy_to_device(device, x, numbers, sizeof numbers) ||
        ops_softmax(device, &launch, x, x, COLUMNS) ||
        kiln_copy_to_host(device, numbers, x, sizeof numbers)) {
        fprintf(stderr, "%s\n", kiln_last_error());
        return 1;
    }
    printf("%g\n", numbers[ROWS - 1][COLUMNS - 1]);
    return 0;
}
