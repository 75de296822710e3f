/* CUDA's vector types, with CUDA's alignments. */
#pragma once
#pragma GCC system_header

#define KILN_VECTORS(name, T)                                    \
    struct name##1 {                                             \
        T x;                                                     \
    };                                                           \
    struct alignas(2 * sizeof(T)) name##2 {                      \
        T x, y;                                                  \
    };                                                           \
    struct name##3 {                                             \
        T x, y, z;                                               \
    };                                                           \
    struct alignas(sizeof(T) > 4 ? 16 : 4 * sizeof(T)) name##4 { \
        T x, y, z, w;                                            \
    };                                                           \
    constexpr name##1 make_##name##1(T x) {                      \
        return {x};                                              \
    }                                                            \
    constexpr name##2 make_##name##2(T x, T y) {                 \
        return {x, y};                                           \
    }                                                            \
    constexpr name##3 make_##name##3(T x, T y, T z) {            \
        return {x, y, z};                                        \
    }                                                            \
    constexpr name##4 make_##name##4(T x, T y, T z, T w) {       \
        return {x, y, z, w};                                     \
    }

KILN_VECTORS(char, signed char)
KILN_VECTORS(uchar, unsigned char)
KILN_VECTORS(short, short)
KILN_VECTORS(ushort, unsigned short)
KILN_VECTORS(int, int)
KILN_VECTORS(uint, unsigned int)
KILN_VECTORS(long, long)
KILN_VECTORS(ulong, unsigned long)
KILN_VECTORS(longlong, long long)
KILN_VECTORS(ulonglong, unsigned long long)
KILN_VECTORS(float, float)
KILN_VECTORS(double, double)
#undef KILN_VECTORS

/* The dim3 of HIP's headers: see hip/hip_runtime_api.h. */
struct kiln_hip_dim3;

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    constexpr dim3(uint3 from) : x(from.x), y(from.y), z(from.z) {}
    constexpr operator uint3() const { return {x, y, z}; }
    operator const kiln_hip_dim3 &() const;
};
