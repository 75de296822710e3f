__global__ void texels(cudaSurfaceObject_t surface) {
    unsigned x = threadIdx.x, y = blockIdx.x;
    surf2Dwrite(y << 16 | x, surface, (int)(x * sizeof x), (int)y);
}
