// c[m][n] = a[m][k] * b[k][n], all row-major. A block makes a TILE x TILE piece of c, a thread
// makes WORK x WORK of its numbers, and DEPTH of k goes through shared memory at a time.
constexpr int side = TILE / WORK;

__global__ void __launch_bounds__(side *side)
    gemm(int m, int n, int k, const float *a, const float *b, float *c) {
    __shared__ float left[DEPTH][TILE + 1], right[DEPTH][TILE];
    int x = threadIdx.x, y = threadIdx.y, top = blockIdx.y * TILE, first = blockIdx.x * TILE;
    float sums[WORK][WORK] = {};
    for (int start = 0; start < k; start += DEPTH) {
        for (int i = y * side + x; i < TILE * DEPTH; i += side * side) {
            int row = top + i / DEPTH, across = start + i % DEPTH;
            int down = start + i / TILE, column = first + i % TILE;
            left[i % DEPTH][i / DEPTH] = row < m && across < k ? a[(size_t)row * k + across] : 0;
            right[i / TILE][i % TILE] = down < k && column < n ? b[(size_t)down * n + column] : 0;
        }
        __syncthreads();
        for (int d = 0; d < DEPTH; d++)
            for (int i = 0; i < WORK; i++)
                for (int j = 0; j < WORK; j++)
                    sums[i][j] += left[d][y + i * side] * right[d][x + j * side];
        __syncthreads();
    }
    for (int i = 0; i < WORK; i++) {
        for (int j = 0; j < WORK; j++) {
            int row = top + y + i * side, column = first + x + j * side;
            if (row < m && column < n)
                c[(size_t)row * n + column] = sums[i][j];
        }
    }
}
