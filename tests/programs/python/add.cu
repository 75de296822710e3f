// The kernel that launch_cost.py launches in every way.
extern "C" __global__ void add(const float *x, const float *y, float *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = x[i] + y[i];
}

template <class T> __global__ void add_any(const T *x, const T *y, T *out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = x[i] + y[i];
}
template __global__ void add_any(const float *, const float *, float *, int);
template __global__ void add_any(const double *, const double *, double *, int);

#ifdef WITH_LAUNCH
void launch_add(const float *x, const float *y, float *out, int n, cudaStream_t stream) {
    add<<<1, n, 0, stream>>>(x, y, out, n);
}
#endif
