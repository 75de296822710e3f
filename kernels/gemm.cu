#include "gemm.cuh"

// Blocks of TILE x TILE threads, one for each element of a tile of c.
__global__ void gemm(Gemm problem) {
    __shared__ float a[TILE][TILE], b[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    float sum = 0;
    for (int start = 0; start < problem.k; start += TILE) {
        a[y][x] = problem.a_at(row, start + x);
        b[y][x] = problem.b_at(start + y, column);
        __syncthreads();
        for (int i = 0; i < TILE; i++)
            sum += a[y][i] * b[i][x];
        __syncthreads();
    }
    problem.store(row, column, sum);
}
