__global__ void put(int value, int *out) {
    __syncthreads();
    *out = value;
}
