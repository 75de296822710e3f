/* For -rdc=true: a kernel that launches another. */
#include <cstdio>

__global__ void child(int *out) {
    *out = 42;
}

__global__ void parent(int *out) {
    child<<<1, 1>>>(out);
}

int main() {
    int *out = nullptr, value = 0;
    cudaMalloc(&out, sizeof value);
    parent<<<1, 1>>>(out);
    cudaMemcpy(&value, out, sizeof value, cudaMemcpyDeviceToHost);
    std::printf("error %d, value %d\n", cudaGetLastError(), value);
}
