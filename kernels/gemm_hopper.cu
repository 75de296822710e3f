// A GEMM on Hopper's warpgroup tensor cores (wgmma, which only sm_90a has; inputs count as TF32),
// and in plain float everywhere else. A block of 128 threads computes 64 rows by 32 columns.
#include "gemm.cuh"

#include <stdint.h>

constexpr int ROWS = 64, COLUMNS = 32, DEPTH = 32, THREADS = 128, SUMS = ROWS * COLUMNS / THREADS;

// wgmma reads "core matrices" of 8 rows by 4 floats, each contiguous.
__device__ inline int place(int row, int i) {
    return row / 8 * (8 * DEPTH) + i / 4 * 32 + row % 8 * 4 + i % 4;
}

// Which element of the tile a thread's n-th sum is. This is wgmma's layout.
__device__ inline int row_of(int n) {
    return threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4 + n / 2 % 2 * 8;
}

__device__ inline int column_of(int n) {
    return n / 4 * 8 + threadIdx.x % 4 * 2 + n % 2;
}

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

__device__ int gemm_hopper_uses_wgmma = 1;

// The address, and the steps between core matrices along k and along the rows, in 16-byte units.
__device__ inline uint64_t describe(const float *tile) {
    return __cvta_generic_to_shared(tile) % (1 << 18) / 16 | 8ULL << 16 | (2ULL * DEPTH) << 32;
}

__device__ inline void accumulate(const float *a, const float *b, float (&d)[SUMS]) {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncthreads();
#pragma unroll
    for (int i = 0; i < DEPTH; i += 8) {
        // clang-format off
        asm volatile(
            "wgmma.fence.sync.aligned;\n"
            "wgmma.mma_async.sync.aligned.m64n32k8.f32.tf32.tf32 {%0, %1, %2, %3, %4, %5, %6, %7, "
            "%8, %9, %10, %11, %12, %13, %14, %15}, %16, %17, 1, 1, 1;\n"
            "wgmma.commit_group.sync.aligned;\n"
            "wgmma.wait_group.sync.aligned 0;"
            : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]), "+f"(d[4]), "+f"(d[5]), "+f"(d[6]),
              "+f"(d[7]), "+f"(d[8]), "+f"(d[9]), "+f"(d[10]), "+f"(d[11]), "+f"(d[12]),
              "+f"(d[13]), "+f"(d[14]), "+f"(d[15])
            : "l"(describe(a + place(0, i))), "l"(describe(b + place(0, i)))
            : "memory");
        // clang-format on
    }
}

#else

__device__ int gemm_hopper_uses_wgmma = 0;

__device__ inline void accumulate(const float *a, const float *b, float (&d)[SUMS]) {
    __syncthreads();
#pragma unroll 1
    for (int i = 0; i < DEPTH; i++)
#pragma unroll
        for (int n = 0; n < SUMS; n++)
            d[n] += a[place(row_of(n), i)] * b[place(column_of(n), i)];
}

#endif

__global__ void __launch_bounds__(THREADS) gemm_hopper(const __grid_constant__ Gemm problem) {
    __shared__ __align__(128) float a[ROWS * DEPTH];
    __shared__ __align__(128) float b[COLUMNS * DEPTH];
    int top = blockIdx.y * ROWS, left = blockIdx.x * COLUMNS;
    float sums[SUMS] = {};
    for (int start = 0; start < problem.k; start += DEPTH) {
        for (int i = threadIdx.x; i < ROWS * DEPTH; i += THREADS)
            a[place(i / DEPTH, i % DEPTH)] = problem.a_at(top + i / DEPTH, start + i % DEPTH);
        for (int i = threadIdx.x; i < COLUMNS * DEPTH; i += THREADS)
            b[place(i % COLUMNS, i / COLUMNS)] =
                problem.b_at(start + i / COLUMNS, left + i % COLUMNS);
        accumulate(a, b, sums);
        __syncthreads();
    }
#pragma unroll
    for (int n = 0; n < SUMS; n++)
        problem.store(top + row_of(n), left + column_of(n), sums[n]);
}
