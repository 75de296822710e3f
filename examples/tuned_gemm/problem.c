#include "problem.h"

#include "blas.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_SIDE = 1 << 15, ROW_PERIOD = 7, COLUMN_PERIOD = 5 };

typedef struct {
    size_t m, n, k;
    void *a, *b, *c;
    float *staging;
    float expected[ROW_PERIOD][COLUMN_PERIOD];
} problem;

/* Small whole numbers sum exactly in any order, and repeating rows and columns keep the reference
 * cheap. */
static float a_at(size_t row, size_t i) {
    return (float)((row % ROW_PERIOD * 3 + i * i) % 11) - 5;
}

static float b_at(size_t i, size_t column) {
    return (float)((column % COLUMN_PERIOD * 5 + i) % 13) - 6;
}

static kiln_status upload(kiln_device *device, problem *p, size_t rows, size_t columns,
                          float (*at)(size_t, size_t), void **out) {
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns; column++)
            p->staging[row * columns + column] = at(row, column);
    kiln_status status = kiln_alloc(device, rows * columns * sizeof(float), out);
    return status ? status
                  : kiln_copy_to_device(device, *out, p->staging, rows * columns * sizeof(float));
}

static kiln_status setup(kiln_device *device, const uint64_t *shape, size_t rank,
                         void **out_state) {
    if (rank != 3 || shape[0] - 1 >= LONGEST_SIDE || shape[1] - 1 >= LONGEST_SIDE ||
        shape[2] - 1 >= LONGEST_SIDE)
        return KILN_ERROR_ARGUMENT;
    problem *p = *out_state = calloc(1, sizeof *p);
    if (!p)
        return KILN_ERROR_MEMORY;
    *p = (problem){.m = shape[0], .n = shape[1], .k = shape[2]};
    p->staging = malloc((p->m * p->k + p->k * p->n + p->m * p->n) * sizeof(float));
    for (size_t row = 0; row < ROW_PERIOD; row++)
        for (size_t column = 0; column < COLUMN_PERIOD; column++)
            for (size_t i = 0; i < p->k; i++)
                p->expected[row][column] += a_at(row, i) * b_at(i, column);
    kiln_status status =
        p->staging ? upload(device, p, p->m, p->k, a_at, &p->a) : KILN_ERROR_MEMORY;
    status = status ? status : upload(device, p, p->k, p->n, b_at, &p->b);
    return status ? status : kiln_alloc(device, p->m * p->n * sizeof(float), &p->c);
}

static kiln_status reset(kiln_device *device, void *state) {
    problem *p = state;
    memset(p->staging, 0xff, p->m * p->n * sizeof(float)); /* not a number */
    return kiln_copy_to_device(device, p->c, p->staging, p->m * p->n * sizeof(float));
}

static kiln_status launch(kiln_device *device, void *state, kiln_kernel *variant) {
    const problem *p = state;
    int64_t tile, work;
    if (kiln_variant_value(variant, "TILE", &tile) || kiln_variant_value(variant, "WORK", &work))
        return KILN_ERROR_NOT_FOUND;
    uint32_t side = (uint32_t)(tile / work);
    kiln_launch_option choice = {KILN_LAUNCH_VARIANT, {.pointer = variant}};
    kiln_launch_config config = {.grid = {(uint32_t)((p->n - 1) / (size_t)tile + 1),
                                          (uint32_t)((p->m - 1) / (size_t)tile + 1), 1},
                                 .block = {side, side, 1},
                                 .options = &choice,
                                 .option_count = 1};
    return blas_gemm(device, &config, (int)p->m, (int)p->n, (int)p->k, p->a, p->b, p->c);
}

static bool check(kiln_device *device, void *state) {
    problem *p = state;
    bool right =
        kiln_copy_to_host(device, p->staging, p->c, p->m * p->n * sizeof(float)) == KILN_OK;
    for (size_t row = 0; row < p->m; row++)
        for (size_t column = 0; column < p->n; column++)
            right = right && p->staging[row * p->n + column] ==
                                 p->expected[row % ROW_PERIOD][column % COLUMN_PERIOD];
    return right;
}

static void teardown(kiln_device *device, void *state) {
    problem *p = state;
    kiln_free(device, p->a);
    kiln_free(device, p->b);
    kiln_free(device, p->c);
    free(p->staging);
    free(p);
}

const kiln_tune_problem gemm_problem = {"gemm", setup, reset, launch, check, teardown};
