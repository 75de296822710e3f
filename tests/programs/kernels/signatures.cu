// Every way of declaring a kernel. Each writes what it was given to out[].
#include "shared_types.h"

#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <stdint.h>

extern "C" __global__ void scalars(double *out, char c, bool b, unsigned short s, long long l,
                                   float f, size_t z, int8_t i) {
    double all[] = {(double)c, (double)b, (double)s, (double)l, f, (double)z, (double)i};
    for (int n = 0; n < 7; n++)
        out[n] = all[n];
}

__global__ void overloaded(double *out, int value) {
    *out = value + 1;
}
__global__ void overloaded(double *out, const float *values) {
    *out = values[0] + 2;
}
__global__ void check(double *out) {
    *out = 3;
}
static __global__ void file_local(double *out) {
    *out = 4;
}

namespace {
__global__ void anonymous(double *out) {
    *out = 5;
}
} // namespace

namespace outer::inner {
enum class Mode : unsigned char { Plain, Doubled = 200 };

template <class T> struct Pair { T first, second; };

__global__ void nested(double *out, Mode mode, Pair<short> pair) {
    *out = (mode == Mode::Doubled ? 2 : 1) * (pair.first - pair.second);
}
} // namespace outer::inner

template <class T, int N> __global__ void scaled(double *out, T value) {
    *out = value * N;
}
template __global__ void scaled<float, 4>(double *, float);
template __global__ void scaled<int, -2>(double *, int);

template <class... T> __global__ void summed(double *out, T... terms) {
    *out = (terms + ...);
}

__global__ void by_value(double *out, const __grid_constant__ Recipe recipe, Rounding rounding) {
    *out = recipe.range.first + recipe.range.step * recipe.weights[1][2] + *recipe.extra + rounding;
}

struct alignas(64) Aligned {
    char tag;
    alignas(16) float value;
};

#pragma pack(push, 1)
struct Packed {
    char tag;
    int value;
};
#pragma pack(pop)

struct Base {
    int base;
};
struct Empty {};

struct Derived : Base, Empty {
    union {
        int whole;
        float real;
    } number;
};

__global__ void layouts(double *out, char pad, Aligned aligned, Packed packed, Empty,
                        Derived derived) {
    *out = pad + aligned.value + packed.value + derived.base + derived.number.real;
}

struct Flags {
    unsigned low : 3, high : 5;
};

__global__ void bit_fields(double *out, Flags flags) {
    *out = flags.low * 100 + flags.high;
}

__global__ void vectors(double *out, float4 v, __half h, const int2 *pairs) {
    *out = v.x + v.w + __half2float(h) + pairs->y;
}

// With `out`, the parameters come to 4,096, 4,100 and 32,764 bytes.
template <int N> struct Bulk { int words[N]; };

template <int N> __global__ void bulk(double *out, const __grid_constant__ Bulk<N> block) {
    *out = block.words[0] + block.words[N - 1];
}
template __global__ void bulk<1022>(double *, const __grid_constant__ Bulk<1022>);
template __global__ void bulk<1023>(double *, const __grid_constant__ Bulk<1023>);
template __global__ void bulk<8189>(double *, const __grid_constant__ Bulk<8189>);

// Host code, as an unmodified source has it. It is never built, but it instantiates `summed`.
int main() {
    double *out;
    dim3 blockDim(1);
    cudaStream_t stream;
    if (cudaMalloc(&out, sizeof *out) != cudaSuccess || cudaStreamCreate(&stream) != cudaSuccess)
        return 1;
    file_local<<<1, blockDim, 0, stream>>>(out);
    anonymous<<<dim3(1, 1), 1>>>(out);
    summed<int, float><<<1, 1>>>(out, 1, 2.0F);
    return cudaDeviceSynchronize();
}
