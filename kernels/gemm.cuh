#pragma once

// c[m][n] = a[m][k] * b[k][n], all row-major.
struct Gemm {
    int m, n, k;
    const float *a, *b;
    float *c;

    __device__ float a_at(int row, int i) const { return row < m && i < k ? a[row * k + i] : 0; }
    __device__ float b_at(int i, int column) const {
        return i < k && column < n ? b[i * n + column] : 0;
    }
    __device__ void store(int row, int column, float value) const {
        if (row < m && column < n)
            c[row * n + column] = value;
    }
};
