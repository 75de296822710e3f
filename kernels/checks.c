#include "checks.h"

#include "demo.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The sizes are odd on purpose, so that every kernel has a ragged edge. */
enum { N = 50003, ROWS = 37, COLUMNS = 1001, GEMM_M = 130, GEMM_N = 75, GEMM_K = 101 };
enum { SORT_KEYS = 4 * DEMO_BLOCK, SORT_BLOCKS = 5 };

static float x[N], y[N], result[N];
static int integers[N], integer_result[N];
static double expected[N];

void must(kiln_status status) {
    if (status != KILN_OK) {
        fprintf(stderr, "demo: %s\n", kiln_last_error());
        exit(1);
    }
}

static uint32_t blocks_for(int items, int per_block) {
    return (uint32_t)((items + per_block - 1) / per_block);
}

static kiln_launch_config linear(uint32_t blocks) {
    return (kiln_launch_config){.grid = {blocks, 1, 1}, .block = {DEMO_BLOCK, 1, 1}};
}

/* The device's copies of the arrays above. */
typedef struct {
    kiln_device *device;
    float *x, *y, *result;
    int *integers, *totals;
} arrays;

static void *upload(kiln_device *device, const void *from, size_t bytes) {
    void *memory;
    must(kiln_alloc(device, bytes, &memory));
    must(kiln_copy_to_device(device, memory, from, bytes));
    return memory;
}

/* The norm of the difference over the norm of the reference. */
static double error_of(const arrays *on, const float *output, int count) {
    double difference = 0, norm = 0;
    must(kiln_sync(on->device, NULL));
    must(kiln_copy_to_host(on->device, result, output, (size_t)count * sizeof *result));
    for (int i = 0; i < count; i++) {
        difference += (result[i] - expected[i]) * (result[i] - expected[i]);
        norm += expected[i] * expected[i];
    }
    return sqrt(difference / norm);
}

/* How many of the first `count` integers differ from the reference. */
static double wrong_integers(const arrays *on, int count) {
    int wrong = 0;
    must(kiln_copy_to_host(on->device, integer_result, on->integers, sizeof integer_result));
    for (int i = 0; i < count; i++)
        wrong += integer_result[i] != integers[i];
    return wrong;
}

static double check_saxpy(const arrays *on) {
    kiln_launch_config config = linear(blocks_for(N, DEMO_BLOCK));
    must(demo_saxpy(on->device, &config, N, 2.5F, on->x, on->y));
    for (int i = 0; i < N; i++)
        expected[i] = 2.5 * x[i] + y[i];
    return error_of(on, on->y, N);
}

static double check_reduce(const arrays *on) {
    kiln_launch_config config = linear(24);
    must(demo_reduce(on->device, &config, N, on->x, on->y));
    expected[0] = y[0];
    for (int i = 0; i < N; i++)
        expected[0] += x[i];
    return error_of(on, on->y, 1);
}

static double check_scan(const arrays *on) {
    kiln_launch_config all = linear(blocks_for(N, DEMO_BLOCK)), one = linear(1);
    _Static_assert(N <= DEMO_BLOCK * DEMO_BLOCK, "one block scans the totals");
    must(demo_scan_blocks_int(on->device, &all, N, on->integers, on->integers, on->totals));
    must(demo_scan_blocks_int(on->device, &one, (int)all.grid.x, on->totals, on->totals, NULL));
    must(demo_scan_add_totals_int(on->device, &all, N, on->integers, on->totals));
    for (int i = 1; i < N; i++)
        integers[i] += integers[i - 1];
    return wrong_integers(on, N);
}

static double check_softmax(const arrays *on) {
    kiln_launch_config config = linear(ROWS);
    config.shared_bytes = COLUMNS * sizeof(float);
    must(demo_softmax(on->device, &config, COLUMNS, on->x, on->result));
    for (int start = 0; start < ROWS * COLUMNS; start += COLUMNS) {
        double sum = 0;
        for (int i = start; i < start + COLUMNS; i++)
            sum += exp((double)x[i]);
        for (int i = start; i < start + COLUMNS; i++)
            expected[i] = exp((double)x[i]) / sum;
    }
    return error_of(on, on->result, ROWS * COLUMNS);
}

static demo_Gemm prepare_gemm(const arrays *on) {
    for (int i = 0; i < GEMM_M * GEMM_N; i++) {
        expected[i] = 0;
        for (int k = 0; k < GEMM_K; k++)
            expected[i] += (double)x[i / GEMM_N * GEMM_K + k] * y[k * GEMM_N + i % GEMM_N];
    }
    return (demo_Gemm){GEMM_M, GEMM_N, GEMM_K, on->x, on->y, on->result};
}

static double check_gemm(const arrays *on) {
    kiln_launch_config config = {
        .grid = {blocks_for(GEMM_N, DEMO_TILE), blocks_for(GEMM_M, DEMO_TILE), 1},
        .block = {DEMO_TILE, DEMO_TILE, 1}};
    must(demo_gemm(on->device, &config, prepare_gemm(on)));
    return error_of(on, on->result, GEMM_M * GEMM_N);
}

static double check_gemm_hopper(const arrays *on) {
    kiln_launch_config config = {.grid = {blocks_for(GEMM_N, 32), blocks_for(GEMM_M, 64), 1},
                                 .block = {128, 1, 1}};
    must(demo_gemm_hopper(on->device, &config, prepare_gemm(on)));
    return error_of(on, on->result, GEMM_M * GEMM_N);
}

static int by_value(const void *a, const void *b) {
    return *(const int *)a - *(const int *)b;
}

static double check_sort(const arrays *on) {
    kiln_launch_config config = linear(SORT_BLOCKS);
    must(demo_sort_blocks(on->device, &config, on->integers));
    for (size_t block = 0; block < SORT_BLOCKS; block++)
        qsort(integers + block * SORT_KEYS, SORT_KEYS, sizeof *integers, by_value);
    return wrong_integers(on, SORT_BLOCKS * SORT_KEYS);
}

static float next_random(void) {
    static uint32_t state = 1;
    state = state * 1664525U + 1013904223U;
    return (float)(state >> 8) / (1 << 24);
}

static double run(kiln_device *device, double (*check)(const arrays *)) {
    for (int i = 0; i < N; i++) {
        x[i] = 3 * next_random() - 1;
        y[i] = 2 * next_random() - 1;
        integers[i] = (int)(2000 * next_random()) - 1000;
        result[i] = NAN; /* an element that a kernel leaves unwritten can never pass */
    }
    arrays on = {device,
                 upload(device, x, sizeof x),
                 upload(device, y, sizeof y),
                 upload(device, result, sizeof result),
                 upload(device, integers, sizeof integers),
                 upload(device, integers, sizeof integers)};
    double error = check(&on);
    void *all[] = {on.x, on.y, on.result, on.integers, on.totals};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        must(kiln_free(device, all[i]));
    return error;
}

int check_kernels(kiln_device *device) {
    void *flag;
    int wgmma, wrong = 0;
    must(demo_kiln_global(device, "gemm_hopper_uses_wgmma", &flag, NULL));
    must(kiln_copy_to_host(device, &wgmma, flag, sizeof wgmma));
    const struct {
        const char *name;
        double (*check)(const arrays *);
        double tolerance;
    } kernels[] = {
        {"saxpy", check_saxpy, 1e-6},
        {"reduce", check_reduce, 1e-5},
        {"scan", check_scan, 0},
        {"softmax", check_softmax, 1e-5},
        {"gemm", check_gemm, 1e-5},
        {wgmma ? "gemm_hopper (wgmma)" : "gemm_hopper (fallback)", check_gemm_hopper,
         wgmma ? 2e-3 : 1e-5},
        {"sort_blocks", check_sort, 0},
    };
    for (size_t i = 0; i < sizeof kernels / sizeof *kernels; i++) {
        double error = run(device, kernels[i].check);
        bool right = error <= kernels[i].tolerance;
        printf("  %-24s %-5s error %.1e\n", kernels[i].name, right ? "ok" : "WRONG", error);
        wrong += !right;
    }
    return wrong;
}
