/* The launch and the right result of `mix` in tests/programs/kernels/scratch. */
#ifndef SCRATCH_CHECK_H
#define SCRATCH_CHECK_H

#include "expect.h"

enum {
    MIX_BLOCKS = 5 * 3 * 2,
    MIX_THREADS = 16 * 4,
    MIX_BYTES = MIX_BLOCKS * MIX_THREADS * sizeof(long long)
};

static inline kiln_launch_config mix_shape(void *stream) {
    kiln_launch_config config = {{5, 3, 2}, {16, 4, 1}, 0, stream, NULL, 0};
    return config;
}

static inline void expect_mixed(kiln_device *device, const long long *out, int seed, int times) {
    long long found[MIX_BLOCKS][MIX_THREADS];
    const int n = MIX_THREADS;
    OK(kiln_copy_to_host(device, found, out, MIX_BYTES));
    for (int b = 0; b < MIX_BLOCKS; b++)
        for (int t = 0; t < n; t++)
            EXPECT(found[b][t] == (n + 3LL) * (seed + 100 * b) + (n - 1 - t) + (t + times) % n +
                                      (t + 1) % n + n * (n - 1) / 2);
}

#endif
