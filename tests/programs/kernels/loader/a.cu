__global__ void first(int) {}
__global__ void second(int) {}
