"""CUDA and HIP sources, as people write them, on AMD and `host`."""

import re

import pytest

from harness import cuda_root, need, run

COMPILERS = ["g++", "clang++-19"]


def launch(project, source, checks, name="k.cu", settings="", threads=64, before=""):
    """Runs k(int *x) on one block, with x zeroed, and then `checks`."""
    project.library({name: source}, "host", settings).make()
    return run(project.program(f"""static int x[256]; one.block.x = {threads}; one.shared_bytes = 1024;
        OK(demo_k(device, &one, x)); {checks}""", before), timeout=60)


def amd_ir(project, source, settings=""):
    project.library({"k.cu": source}, "gfx90a", settings).make()
    return (project / "build/kiln/demo/gfx90a/k.cu.ll").read_text()


def stored(ir):
    return [int(value) for value in re.findall(r"store volatile i32 (-?\d+)", ir)]


HOST_HALF = """#include <cuda_profiler_api.h>
    #include <cuda_runtime_api.h>
    #include <omp.h>
    #if !defined(__DRIVER_TYPES_H__) || !defined(__CUDACC__)
    #error helper_cuda.h and helper_math.h look for these
    #endif
    __global__ void k(int *x) { x[0] = 1; }
    cudaError_t start(int *x, cudaStream_t stream) {
        cudaDeviceProp properties;
        cudaGetDeviceProperties(&properties, omp_get_thread_num());
        cudaProfilerStart();
        k<<<1, properties.warpSize, 0, stream>>>(x);
        return x ? cudaGetLastError() : cudaErrorInvalidValue;
    }
"""


def test_a_host_half_parses_without_a_toolkit(project):
    project.library({"k.cu": HOST_HALF}, "host gfx90a", "demo.cuda_headers := none").make()


def test_a_host_half_gets_the_toolkits_declarations(project):
    cuda_root()
    project.library({"k.cu": HOST_HALF + """#include <cuda.h>
        #include <math_constants.h>
        CUresult more(cudaGraph_t graph, cudaGraphExec_t *runnable, int *blocks) {
            cudaOccupancyMaxPotentialBlockSize(blocks, blocks, k);
            cudaGraphInstantiateWithFlags(runnable, graph, CUDART_PI_F > 3);
            return cuInit(0);
        }"""}, "host gfx90a").make()


def test_no_host_code_runs_or_links(project):
    assert launch(project, """#include <iostream>
        int nowhere();
        static int linked = nowhere(), printed = puts("a constructor ran");
        __attribute__((constructor(200))) static void early() { puts("an early constructor ran"); }
        __attribute__((destructor)) static void late() { puts("a destructor ran"); }
        __global__ void k(int *x) { x[0] = 1; }""", "EXPECT(x[0] == 1); kiln_device_close(device);") == ""


@pytest.mark.parametrize("compiler", COMPILERS)
def test_parameters_are_copied_as_bytes(project, compiler):
    project.library({"k.cu": """struct Counted { int *p; __device__ Counted(const Counted &o) : p(o.p) { p[1]++; }
                                                 __device__ ~Counted() { p[2]++; } };
        __global__ void k(int before, Counted c, int after) { c.p[0] = before + after; }"""}, "host", f"CXX := {need(compiler)}").make()
    run(project.program("int x[3] = {0}; OK(demo_k(device, &one, 3, (demo_Counted){x}, 4)); EXPECT(x[0] == 7 && !x[1] && !x[2]);"))


def test_the_floating_point_mode_crosses_in_neither_direction(project):
    project.library({"k.cu": "__global__ void k(float *x) { x[0] = __fadd_rn(x[0], x[1]); }"}, "host",
                    "demo.host_flags := -ffast-math").make()
    run(project.program("""float x[] = {1, 1e-10f}; volatile float tiny = 1e-38f;
        fesetround(FE_UPWARD);
        OK(demo_k(device, &one, x));
        tiny = tiny / 16;
        EXPECT(x[0] == 1 && fegetround() == FE_UPWARD && tiny * 1e30f > 0);""", "#include <fenv.h>"))


@pytest.mark.parametrize("compiler", COMPILERS)
def test_every_spelling_of_shared_memory(project, compiler):
    launch(project, """extern __shared__ int outer[];
        extern __shared__ int outer[];
        namespace n { extern __shared__ int outer[]; }
        namespace n { extern __shared__ int outer[]; }
        extern "C" __shared__ int plain[];
        template <class T> __device__ T *typed() { extern __shared__ __align__(sizeof(T)) unsigned char raw[]; return (T *)raw; }
        struct Tile { int v[64]; };
        __global__ void k(int *x) {
            extern __shared__ int a[], b[];
            int extern __shared__ after_the_type[];
            __shared__ extern volatile int rows[][8];
            extern __shared__ Tile whole;
            __shared__ char odd;
            __shared__ alignas(256) char aligned[3];
            static int __shared__ first, second[2];
            __device__ __shared__ struct { int v; } unnamed;
            a[threadIdx.x] = threadIdx.x;
            if (threadIdx.x == 9) { odd = 1; first = second[1] = unnamed.v = 9; }
            __syncthreads();
            if (threadIdx.x) return;
            int seen[] = {b[9], outer[9], n::outer[9], plain[9], after_the_type[9], rows[1][1], whole.v[9], typed<int>()[9],
                          ((int *)&a)[9], reinterpret_cast<Tile &>(a).v[9], [] { return a[9]; }(), first, second[1], unnamed.v,
                          (size_t)aligned % 256 == 0 ? 8 + odd : 0};
            memcpy(x, seen, sizeof seen);
        }""", "for (int i = 0; i < 15; i++) EXPECT(x[i] == 9);", settings=f"CXX := {need(compiler)}")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_barriers_hold_for_restricted_pointers(project, compiler):
    launch(project, """typedef int *__restrict__ pointer;
        __device__ __noinline__ int read_twice(pointer p) {
            int before = p[100];
            __syncthreads();
            if (threadIdx.x == 5) p[100] = 7;
            __syncthreads();
            return p[100] + before;
        }
        __global__ void k(int *__restrict x) { x[threadIdx.x] = read_twice(x); }""",
           "for (int i = 0; i < 64; i++) EXPECT(x[i] == 7);", settings=f"CXX := {need(compiler)}")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_functions_as_template_arguments(project, compiler):
    project.library({"k.cu": """__device__ inline __forceinline__ int twice(int v) { return 2 * v; }
        template <class T> __device__ T thrice(T v) { return 3 * v; }
        template <int (*f)(int)> __global__ void apply(int *x) { *x = f(*x); }
        template __global__ void apply<twice>(int *);
        void host() { apply<thrice<int>><<<1, 1>>>(nullptr); }"""}, "host", f"CXX := {need(compiler)}").make()
    launchers = sorted(set(re.findall(r"\b(demo_apply\w*)\(kiln_device", (project / "build/embed/demo.h").read_text())))
    assert len(launchers) == 2
    run(project.program("int x = 1;" + "".join(f"OK({name}(device, &one, &x));" for name in launchers) + "EXPECT(x == 6);"))


def test_lanes_in_a_branch_are_active_together(project):
    launch(project, """#include <cooperative_groups.h>
        __global__ void k(int *x) {
            if (threadIdx.x % 4 == 1) {
                atomicMax(x + 200, 0);
                x[threadIdx.x] = __activemask();
                x[64 + threadIdx.x] = cooperative_groups::coalesced_threads().thread_rank();
            }
            x[128 + threadIdx.x] = __activemask();
            __syncthreads();
        }""", "EXPECT(x[1] == 0x22222222 && x[37] == 0x22222222 && x[64 + 41] == 2 && x[128] == -1 && x[129] == -1);")


def test_a_hip_source_runs_on_host(project):
    launch(project, """#include <hip/hip_runtime.h>
        #include <hip/hip_fp16.h>
        __global__ void k(int *x) {
            HIP_DYNAMIC_SHARED(int, staged)
            int2 pair = make_int2(hipThreadIdx_x, 1) * 2 + make_int2(1, 1);
            staged[threadIdx.x] = __shfl_down(pair.x, 1);
            if (threadIdx.x < 4)
                x[100] = (int)__ballot(threadIdx.x & 1);
            __syncthreads();
            x[threadIdx.x] = staged[threadIdx.x] + (int)__half(pair.y);
        }
        hipError_t start(int *x, hipStream_t stream) {
            hipLaunchKernelGGL(HIP_KERNEL_NAME(k), dim3(1), dim3(64), 0, stream, x);
            return hipLaunchKernel((const void *)k, dim3(1), dim3(64), nullptr, 0, stream);
        }""", "EXPECT(x[0] == 6 && x[31] == 66 && x[100] == 10);", name="k.hip")


def test_a_sources_own_definitions_win(project):
    source = """#include <cuda_fp16.h>
        __device__ double atomicAdd(double *, double) { return 5; }
        __device__ __half __hmax_nan(__half, __half) { return 6; }
        namespace m { __device__ float rsqrt(float v) { return ::rsqrtf(v); } }
        __global__ void k(int *x) {
            volatile int *out = x;
            out[0] = atomicAdd((double *)x, 1.0);
            out[1] = (int)__hmax_nan(__half(1), __half(2));
            out[2] = m::rsqrt(0.25f + x[9]) + 0.5f;
        }"""
    launch(project, source, "EXPECT(x[0] == 5 && x[1] == 6 && x[2] == 2);")
    assert stored(amd_ir(project, source)) == [5, 6]


def test_amd_takes_cudas_meaning_where_hips_differs(project):
    """No AMD GPU is needed for answers that the compiler works out."""
    assert stored(amd_ir(project, """#include <cuda_fp16.h>
        __global__ void k(volatile int *x) {
            x[0] = sizeof __ballot_sync(~0U, 1) + sizeof __activemask();
            x[1] = __float_as_int(__int2float_ru(16777217)) & 15;
            x[2] = __float_as_int(__fadd_rd(1, -1e-20f)) & 15;
            x[3] = __hadd(0x7fffffff, 0x7fffffff) & 15;
            x[4] = min(-1, 3U);
            x[5] = (float)__floats2half2_rn(1, 9).y;
            x[6] = __dp4a(0x01ff0203, 0x04040404, 1);
        }
        #include <hip/hip_runtime.h>
        __global__ void native(volatile int *x) { x[0] = warpSize + sizeof __ballot_sync(~0ULL, 1);
            x[1] = sizeof __match_any_sync(~0ULL, 1); x[2] = __reduce_add_sync(~0ULL, (int)threadIdx.x);
        }""")) == [8, 1, 15, 15, 3, 9, 21, 72, 8]


GUARDED = """__global__ void k(int *x) {
    #ifdef __NVCC__
    #if __CUDA_ARCH__ >= 900
    #endif
    #endif
    #if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__) || defined(KILN_HOST)
    #endif
    #include "body.h"
    }"""


@pytest.mark.parametrize("target", ["host", "gfx90a"])
def test_code_that_vanishes_gets_a_warning(project, target):
    project.write("body.h", "\n#if 1 && \\\n    __CUDA_ARCH__ >= 530\nx[0] = 42;\n#endif\n")
    output = project.library({"k.cu": GUARDED}, target).make()
    assert f"body.h:2: warning: __CUDA_ARCH__ is undefined for {target}, so the code that depends on it is left out. " in output
    assert "warning" not in project.make("kernels", "demo.cuda_arch=0")
    assert "such as 800" in project.make("kernels", "demo.cuda_arch=sm_80", status=2)


def test_hips_device_branches_on_host(project):
    source = "__global__ void k(int *x) {\n#ifdef __HIP_DEVICE_COMPILE__\n*x = 4;\n#endif\n}"
    assert "k.hip:2: warning: __HIP_DEVICE_COMPILE__ is undefined for host" in project.library({"k.hip": source}, "host").make()
    launch(project, source, "EXPECT(x[0] == 4);", name="k.hip", settings="demo.cuda_arch := 800")


def test_a_setting_gives_cuda_arch_a_value(project):
    source = "#include <cuda_fp8.h>\n__global__ void k(int *x) { *(volatile int *)x = __CUDA_ARCH__ + (int)__nv_fp8_e4m3(2.0f); }"
    launch(project, source, "EXPECT(x[0] == 892);", settings="demo.cuda_arch := 890")
    assert stored(amd_ir(project, source, "demo.cuda_arch := 890")) == [892]


@pytest.mark.parametrize("target", ["host", "gfx90a"])
@pytest.mark.parametrize("source, words", [
    ('\n__global__ void k(int *p) { asm("mov.u32 %0, %%laneid;" : "=r"(*p)); }', "k.cu:2: error: inline assembly"),
    ("__global__ void k(float *p, unsigned long long t) { *p = tex2D<float>(t, 0, 0); }", "textures and surfaces (tex2D)"),
    ("#include <mma.h>\n__global__ void k() { nvcuda::wmma::fragment<void> f; }", "k.cu:2: error: tensor cores"),
    ("#include <cuda/barrier>\n__global__ void k() { cuda::barrier<0> b; }", "barriers (cuda::barrier)"),
    ("#include <cutlass/absent.h>", "template libraries (CUB, Thrust, CUTLASS, libcu++) (cutlass/absent.h)"),
    ("#include <absent.h>", "not installed (absent.h)"),
])
def test_a_refusal_names_the_construct_and_a_remedy(project, target, source, words):
    output = project.library({"k.cu": source}, target).make(status=2)
    assert words in output and "#ifdef __NVCC__" in output


@pytest.mark.parametrize("target, compiler", [("gfx90a", "g++"), *(("host", compiler) for compiler in COMPILERS)])
def test_what_nvcc_only_warns_of_is_no_error(project, target, compiler):
    source = """#include <cinttypes>
#include <string>
__global__ void k(float *out, int n, long wide) {
    register int twice = 2 * n;
    float narrowed[] = {twice, wide};
    printf("%"PRId64, wide);
    *out = narrowed[0] + narrowed[1];
}
void log_it(const char *, ...);
void host_half(std::string name) { log_it("%s", name); }
"""
    project.library({"k.cu": source}, f"sm_90 {target}", f"CXX := {need(compiler)}").make()
    assert [image["target"] for image in project.pack()["images"]] == ["sm_90", target]


def test_the_headers_bear_strict_warnings_and_short_macro_names(project):
    source = "".join(f"#include <{name}.h>\n" for name in ("cuda_fp8", "cooperative_groups", "cooperative_groups/reduce"))
    settings = "demo.cuda_headers := none\ndemo.config := T=float N=4 V=2\n"
    settings += "".join(f"demo.{vendor}_flags := -Wall -Wextra -Wconversion -Wshadow -Werror\n" for vendor in ("host", "hip"))
    project.library({"k.cu": source + "__global__ void k(T *x) { x[N] = __hadd(__half(V), __half(*x)); }"}, "host gfx90a", settings).make()
