/* A tuning program for tests/programs/kernels/tuned. A variant has 10 + 30 |n - WAY| threads for
 * the shape (n, any), which is what the doubles' events measure. WAY 9 has more threads than any
 * device. */
#include "demo.h"

#include <kiln_tune.h>
#include <stdlib.h>

static int n;

static kiln_status setup(kiln_device *device, const uint64_t *shape, size_t rank,
                         void **out_state) {
    n = (int)shape[0];
    return rank == 2 && n ? kiln_alloc(device, 2 * sizeof n, out_state) : KILN_ERROR_ARGUMENT;
}

static kiln_status reset(kiln_device *device, void *state) {
    return kiln_copy_to_device(device, state, (int[]){0, 0}, 2 * sizeof n);
}

static kiln_status launch(kiln_device *device, void *state, kiln_kernel *variant) {
    int64_t way = 0;
    kiln_variant_value(variant, "WAY", &way);
    kiln_launch_option choice = {KILN_LAUNCH_VARIANT, {.pointer = variant}};
    kiln_launch_config config = {
        {1, 1, 1}, {way == 9 ? 5000 : 10 + 30 * (uint32_t)abs(n - (int)way), 1, 1},
        0,         NULL,
        &choice,   1};
    return demo_work(device, &config, state, n);
}

/* A double runs no kernel. */
static bool check(kiln_device *device, void *state) {
    int found = 0;
    return getenv("DOUBLE") ||
           (kiln_copy_to_host(device, &found, state, sizeof found) == KILN_OK && found == n);
}

int main(int argc, char **argv) {
    static const kiln_tune_problem problem = {"work", setup, reset, launch, check, NULL};
    return kiln_tune_main(argc, argv, demo_kiln_pack, &problem, 1);
}
