// Kernels on arrays, for the tests of Python and of <name>.hpp.
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <stdint.h>

__global__ void saxpy(int n, float a, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}

__global__ void geometry(unsigned *out) {
    unsigned all[] = {gridDim.x, gridDim.y, gridDim.z, blockDim.x, blockDim.y, blockDim.z};
    for (int i = 0; i < 6; i++)
        out[i] = all[i];
}

__global__ void address(uint64_t *out, const void *any) {
    *out = (uint64_t)any;
}

__global__ void narrow(uint16_t *out, __half h, __nv_bfloat16 b) {
    memcpy(out, &h, 2);
    memcpy(out + 1, &b, 2);
}

__global__ void sum_lanes(float *out, const float4 *v) {
    *out = v->x + v->y + v->z + v->w;
}

struct Particle {
    double mass;
    int id;
};

__global__ void weigh(double *out, const Particle *all) {
    *out = all[1].mass * all[1].id;
}

// Runs until another thread sets flags[1].
__global__ void wait_for(volatile int *flags) {
    for (flags[0] = 1; !flags[1];) {
    }
}

__global__ void nothing() {}

namespace m {
template <class T, int N> __global__ void put(T *out) {
    out[threadIdx.x] = T((float)N);
}
template __global__ void put<float, 4>(float *);
template __global__ void put<float, -8>(float *);
template __global__ void put<int64_t, 4>(int64_t *);
template __global__ void put<__half, 4>(__half *);
template __global__ void put<__nv_bfloat16, 4>(__nv_bfloat16 *);

template <class T> __global__ void twice(int n, T *x) {
    x[n] *= 2;
}
template __global__ void twice<int>(int, int *);
template __global__ void twice<double>(int, double *);

enum class Way { Up = 1, Down = -1 };

template <Way way, bool again> __global__ void step(int *x) {
    *x += (int)way * (again ? 2 : 1);
}
template __global__ void step<Way::Up, false>(int *);
template __global__ void step<Way::Down, true>(int *);
} // namespace m

static __device__ int negate(int value) {
    return -value;
}
__device__ int square(int value) {
    return value * value;
}

template <int (*f)(int)> __global__ void map(int *x) {
    *x = f(*x);
}
template __global__ void map<negate>(int *);
template __global__ void map<square>(int *);
