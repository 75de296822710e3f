__global__ void add(unsigned count, unsigned *values) {
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        values[i] += 3 * i;
}
