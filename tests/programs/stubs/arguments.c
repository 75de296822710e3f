/* A call that fills every argument register and spills to the stack, made first through the binder
 * and then straight. With VENDOR, this is the library that receives it. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>

typedef struct {
    long integers;
    double reals;
    long padding[2]; /* so that it is returned through a hidden pointer */
} sums;

#define TEN(type, x)                                                                        \
    type x##0, type x##1, type x##2, type x##3, type x##4, type x##5, type x##6, type x##7, \
        type x##8, type x##9
#define DIGITS(x) \
    (x##0 + 10 * (x##1 + 10 * (x##2 + 10 * (x##3 + 10 * (x##4 + 10 * HIGH_DIGITS(x))))))
#define HIGH_DIGITS(x) (x##5 + 10 * (x##6 + 10 * (x##7 + 10 * (x##8 + 10 * x##9))))

sums cuLaunchKernel(TEN(long, i), TEN(double, r));

#ifdef VENDOR
int cuInit(void) {
    return 0;
}

sums cuLaunchKernel(TEN(long, i), TEN(double, r)) {
    return (sums){DIGITS(i), DIGITS(r), {0}};
}

/* Runs inside the first call, and spoils the floating-point registers. */
__attribute__((constructor)) static void spoil(void) {
    char text[512];
    snprintf(text, sizeof text, "%f%f%f%f%f%f%f%f", .1, .2, .3, .4, .5, .6, .7, .8);
    errno = EDOM;
}
#else
enum { THREADS = 8 };
static pthread_barrier_t start;

static void *call_twice(void *unused) {
    pthread_barrier_wait(&start);
    for (int i = 0; i < 2; i++) {
        errno = 0;
        sums got = cuLaunchKernel(1, 2, 3, 4, 5, 6, 7, 8, 9, 1, 9, 8, 7, 6, 5, 4, 3, 2, 1, 9);
        int error = errno;
        printf("%ld %.0f %d\n", got.integers, got.reals, error);
    }
    return unused;
}

int main(void) {
    pthread_t threads[THREADS];
    pthread_barrier_init(&start, NULL, THREADS);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, call_twice, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
#endif
