/* With -DLIBRARY, a library that launches an empty kernel. Without, a program that opens two such
 * libraries, times them in turn, and prints the median microseconds of a launch in each: one line
 * for <<<>>>, and one for cudaLaunchKernel, which is how CUDA 12 compiles <<<>>>. */
#include "clock.h"

#include <dlfcn.h>
#include <stdio.h>

enum { LAUNCHES = 500, ROUNDS = 301 };

#ifdef LIBRARY

static __global__ void nothing() {}

extern "C" double time_launches(bool by_address) {
    double start = microseconds();
    for (int i = 0; i < LAUNCHES; i++) {
        if (by_address)
            cudaLaunchKernel((const void *)nothing, 1, 1, nullptr, 0, nullptr);
        else
            nothing<<<1, 1>>>();
    }
    double elapsed = microseconds() - start;
    if (cudaGetLastError() != cudaSuccess || cudaDeviceSynchronize() != cudaSuccess)
        exit(1);
    return elapsed / LAUNCHES;
}

#else

/* The shrunk library comes first, or else the shim would follow the other's calls too. */
int main(int, char **argv) {
    double (*time_launches[2])(bool);
    for (int i = 0; i < 2; i++) {
        void *library = dlopen(argv[1 + i], RTLD_NOW);
        if (!library)
            return fprintf(stderr, "%s\n", dlerror());
        time_launches[i] = (double (*)(bool))dlsym(library, "time_launches");
    }
    for (int by_address = 0; by_address < 2; by_address++) {
        double times[2][ROUNDS];
        for (int round = 0; round < ROUNDS; round++)
            for (int turn = 0; turn < 2; turn++)
                times[(round + turn) % 2][round] = time_launches[(round + turn) % 2](by_address);
        printf("%f %f\n", median(times[0], ROUNDS), median(times[1], ROUNDS));
    }
}

#endif
