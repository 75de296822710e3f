#include "modules.h"

__managed__ int counter;

__global__ void add_one() {
    counter++;
}

int count_managed() {
    counter++;
    add_one<<<1, 1>>>();
    (void)GPU(DeviceSynchronize)();
    return counter;
}
