/* Global memory for each block, laid out when the library is built and provided by the launcher.
 *
 *     kiln::scratch<float, 1024> partial;   // in a kernel, or in any function that one calls
 *     partial[threadIdx.x] = ...;
 *
 * The block's threads all see the same bytes, which start with no value and last to the end of the
 * variable's scope. A later request may get them, so a request is also a __syncthreads(): every
 * thread of the block that is still running must make it. */
#pragma once

namespace kiln {
namespace detail {

typedef decltype(sizeof 0) size;

#ifdef KILN_HOST

/* The planner reserves the room, and each thread walks through it as through a stack. */
struct host_arena {
    char *base;
    unsigned bytes, top[KILN_HOST_MAX_THREADS];
};

inline host_arena &arena() {
    static thread_local host_arena own;
    return own;
}

inline unsigned &top() {
    return arena().top[(threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x];
}

inline void enter_kernel(void *argument, unsigned bytes) {
    size block = ((size)blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    arena().base = *(char **)argument + block * bytes;
    arena().bytes = bytes;
    top() = 0;
}

/* The planner finds the requests by the calls of this function. */
template <size Bytes, size Align> void *request(unsigned *out_mark) {
    size offset = (top() + Align - 1) / Align * Align;
    if (offset + Bytes > arena().bytes)
        kiln_host_trap(
            "a scratch request is outside the plan: it is behind a pointer or in another "
            "file, or outlives its function");
    *out_mark = top();
    top() = (unsigned)(offset + Bytes);
    return arena().base + offset;
}

inline void release(unsigned mark) {
    top() = mark;
}

#define KILN_SCRATCH_INLINE inline __attribute__((always_inline))

#else

/* No assembler knows these two instructions. kiln replaces them, except in the compilation that
 * only learns the kernels' types. nvcc has ptxas check its PTX first, so there they hide in
 * comments. */
#ifdef KILN_SCRATCH_UNPLANNED
#define KILN_SCRATCH_PREFIX "; "
#else
#define KILN_SCRATCH_PREFIX ""
#endif
#define KILN_SCRATCH_INLINE __device__ inline __attribute__((always_inline))

template <size Bytes, size Align> KILN_SCRATCH_INLINE void *request(unsigned *) {
    unsigned long long address = 0;
#if defined(__HIP_DEVICE_COMPILE__)
    asm volatile(KILN_SCRATCH_PREFIX "kiln.scratch %0, %1, %2"
                 : "=v"(address)
                 : "n"(Bytes), "n"(Align)
                 : "memory");
    return (void *)(__attribute__((address_space(1))) char *)address;
#elif defined(__CUDA_ARCH__)
    asm volatile("trap; /*kiln.scratch %0, %1, %2; kiln*/"
                 : "=l"(address)
                 : "n"(Bytes), "n"(Align)
                 : "memory");
    return __cvta_global_to_generic(address);
#else
    return (void *)address;
#endif
}

KILN_SCRATCH_INLINE void release(unsigned) {
#if defined(__HIP_DEVICE_COMPILE__)
    asm volatile(KILN_SCRATCH_PREFIX "kiln.release" : : : "memory");
#elif defined(__CUDA_ARCH__)
    asm volatile("trap; /*kiln.release; kiln*/" : : : "memory");
#endif
}

#endif

} // namespace detail

/* `Count` objects of type T, which are neither constructed nor destroyed. Use it as a local
 * variable. */
template <class T, detail::size Count = 1, detail::size Align = alignof(T)> class scratch {
    static_assert(Count > 0 && Count <= (1U << 30) / sizeof(T),
                  "a request holds from 1 byte to 1 GiB");
    static_assert(Align >= alignof(T) && Align <= 256 && (Align & (Align - 1)) == 0,
                  "the alignment is a power of two, from the type's own up to 256");

  public:
    KILN_SCRATCH_INLINE scratch() {
        __syncthreads();
        items = (T *)detail::request<sizeof(T) * Count, Align>(&mark);
    }
    KILN_SCRATCH_INLINE ~scratch() { detail::release(mark); }
    scratch(const scratch &) = delete;
    scratch &operator=(const scratch &) = delete;

    KILN_SCRATCH_INLINE T *data() const { return items; }
    KILN_SCRATCH_INLINE T &operator[](detail::size index) const { return items[index]; }

  private:
    T *items;
    unsigned mark = 0;
};

#undef KILN_SCRATCH_INLINE

} // namespace kiln
