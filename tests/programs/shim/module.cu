/* Compiled once for each NUMBER. */
#include "modules.h"

#define PASTE(a, b) a##b
#define NUMBERED(name, number) PASTE(name, number)

static __constant__ int addend;

__global__ void NUMBERED(own_, NUMBER)(int *out) {
    *out = 100 * NUMBER + addend;
}

/* The modules' copies differ on purpose, to show whose runs. */
template <typename T> __global__ void repeated(T *out) {
    *out = NUMBER;
}

static void launch_own(int *out, GPU(Stream_t) stream) {
    NUMBERED(own_, NUMBER)<<<1, 1, 0, stream>>>(out);
}

static void launch_repeated(int *out) {
    repeated<<<1, 1>>>(out);
}

test_module NUMBERED(module_, NUMBER)() {
    return {(const void *)NUMBERED(own_, NUMBER), (const void *)repeated<int>, &addend, launch_own,
            launch_repeated};
}
