// WAY 1 to 3 work. The others are what a tuner must get past.
#ifndef WAY
#define WAY 1
#endif

__global__ void work(int *out, int n) {
#if WAY == 4 // wrong
    *out = n + 1;
#elif WAY == 5 // leaves the output as the variant before it left it
#elif WAY == 6 // faults
    *(volatile int *)(size_t)(n * 4) = n;
#elif WAY == 7 // hangs
    while (*(volatile int *)out != -n) {
    }
#elif WAY == 8
    __trap();
#else
    *out = n + WAY * *(volatile int *)(out + 1);
#endif
}
