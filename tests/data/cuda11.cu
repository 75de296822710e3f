// cuda11.sm_*.cubin are this file as NVRTC 11.8 compiles it with -arch=sm_NN (nvrtcGetCUBIN). They
// are stored because conda-forge has that compiler only inside the whole cudatoolkit package.
struct Pair {
    double a, b;
};
__device__ int calls;
__global__ void mix(char c, Pair pair, double *out) {
    *out = c + pair.a + pair.b + calls++;
}
