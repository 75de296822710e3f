/* compare MxNxK...: times tuned dispatch, the table's look-up included, beside every variant. It
 * uses the host's clock, so it owes nothing to the tuner's timing. Each line is: shape, choice,
 * microseconds. */
#define _POSIX_C_SOURCE 200809L // NOLINT(bugprone-reserved-identifier,cert-dcl*)
#include "blas.h"
#include "problem.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { ROUNDS = 21, MOST_VARIANTS = 64 };

static kiln_device *device;
static kiln_kernel *gemm;

static void require(kiln_status status) {
    if (status != KILN_OK) {
        fprintf(stderr, "compare: failed with status %d: %s\n", status, kiln_last_error());
        exit(1);
    }
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

/* A NULL variant is the table's choice. */
static double time_of(void *state, const uint64_t *shape, kiln_kernel *variant, int count) {
    double start = now();
    for (int i = 0; i < count; i++) {
        kiln_kernel *chosen = variant;
        if (!chosen)
            require(kiln_variant_tuned(device, gemm, shape, 3, &chosen));
        require(gemm_problem.launch(device, state, chosen));
    }
    require(kiln_sync(device, NULL));
    return (now() - start) / count;
}

static int by_value(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static void compare(char *text) {
    kiln_kernel *variants[MOST_VARIANTS + 1] = {NULL};
    double times[MOST_VARIANTS + 1][ROUNDS];
    int batches[MOST_VARIANTS + 1];
    uint64_t shape[3];
    size_t count = 1;
    void *state;
    char *at = text;
    for (int i = 0; i < 3; i++)
        shape[i] = strtoull(at + (*at == 'x'), &at, 10);
    require(gemm_problem.setup(device, shape, 3, &state));
    while (count <= MOST_VARIANTS && kiln_variant_at(gemm, count - 1, &variants[count]) == KILN_OK)
        count++;
    for (size_t v = 0; v < count; v++) {
        require(gemm_problem.reset(device, state));
        time_of(state, shape, variants[v], 1);
        require(gemm_problem.check(device, state) ? KILN_OK : KILN_ERROR_MISMATCH);
        batches[v] = 1 + (int)(4000 / time_of(state, shape, variants[v], 2));
    }
    for (int round = 0; round < ROUNDS; round++)
        for (size_t v = 0; v < count; v++)
            times[v][round] = time_of(state, shape, variants[v], batches[v]);
    for (size_t v = 0; v < count; v++) {
        qsort(times[v], ROUNDS, sizeof(double), by_value);
        printf("%s %s %.3f\n", text, v ? kiln_variant_keys(variants[v]) : "tuned",
               times[v][ROUNDS / 2]);
    }
    gemm_problem.teardown(device, state);
}

int main(int argc, char **argv) {
    require(blas_check());
    require(kiln_device_open(NULL, &device));
    require(blas_kiln_kernel("gemm", &gemm));
    for (int i = 1; i < argc; i++)
        compare(argv[i]);
    return 0;
}
