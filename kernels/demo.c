/* One executable with images for every vendor. It runs them on the best device there is. */
#include "demo.h"
#include "checks.h"

#include <stdio.h>

int main(int argc, char **argv) {
    kiln_device *device;
    kiln_device_info info;
    must(demo_check());
    must(kiln_device_open(argc > 1 ? argv[1] : NULL, &device));
    must(kiln_device_describe(device, &info));
    must(demo_kiln_check_device(device));
    printf("%s: %s (%s), %u multiprocessors\n", info.id, info.name, info.architecture,
           info.multiprocessors);
    int wrong = check_kernels(device);
    kiln_device_close(device);
    return wrong != 0;
}
