// The source of format-1.kiln, which kiln 0.1.0 built with the ABI tag "golden" and the config
// STEP=3, for sm_80, sm_86, compute_80, gfx90a and host (x86-64). format-1-smallest.kiln has the
// same images under LZMA. Never rebuild either.
struct Span {
    int *data;
    int count;
};

__device__ int base = 100;

__global__ void fill(Span span) {
    if ((int)threadIdx.x < span.count)
        span.data[threadIdx.x] = base + STEP * threadIdx.x;
}
