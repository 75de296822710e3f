"""The `host` target."""

import pytest

from harness import NO_DRIVERS, ROOT, TESTS, bindings, conformance_library, fill, need, run, runtime_includes, scenarios

CONFORMANCE = scenarios(TESTS / "programs/conformance.c")


@pytest.mark.parametrize("targets", ["host", "sm_90 host", "gfx90a host", "gfx1100 host"])
def test_conformance_with_each_compilers_types(project, targets):
    """The header comes from the first vendor's compiler, and must suit the kernels all the same."""
    program = conformance_library(project, targets)
    assert run(program, env=NO_DRIVERS).splitlines() == [f"ok {name}" for name in CONFORMANCE]


def test_clang_builds_host_images(project):
    project.library({"k.cu": fill("k", 7)}, "host", f"CXX := {need('clang++-19')}").make()
    run(project.program("int x = 0; OK(demo_k(device, &one, &x)); EXPECT(x == 7);"))


@pytest.mark.parametrize("source, words", [
    ('__global__ void k(int *p) { asm("mov.u32 %0, %%laneid;" : "=r"(*p)); }', "k.cu:1: error: inline assembly"),
    ("__global__ void __cluster_dims__(2) k() {}", "k.cu:1: error: clusters"),
    ("template <class F> __global__ void k(F f) { f(); } void f() { k<<<1, 1>>>([] {}); }", "takes a lambda"),
    ("int made(); __device__ int value = made();", "k.cu:1"),
    ("__global__ void a() {}\n__global__ void b() { a<<<1, 1>>>(); }", "kiln_host_has_no_launch_from_a_kernel"),
    ("__device__ int elsewhere(); __global__ void k(int *p) { *p = elsewhere(); }", "<name>.relocatable"),
])
def test_a_missing_feature_fails_the_build(project, source, words):
    assert words in project.library({"k.cu": source}, "host").make(status=2)


def test_faults_fail_the_launch_and_not_the_process(project):
    project.library({"k.cu": """#include <assert.h>
        __global__ void asserts(int n) { __syncthreads(); assert(threadIdx.x < n); }
        __global__ void traps() { __trap(); }
        __global__ void stuck() { if (threadIdx.x) __syncthreads(); else __syncwarp(); }"""}, "host").make()
    assert run(project.program("""kiln_launch_config many = shape(4, 64), huge = shape(1, 1025);
        kiln_launch_option together = {KILN_LAUNCH_COOPERATIVE, {.number = 1}};
        FAILS(KILN_ERROR_DRIVER, "k.cu:2: assertion", demo_asserts(device, &many, 10));
        FAILS(KILN_ERROR_DRIVER, "__trap", demo_traps(device, &many));
        FAILS(KILN_ERROR_DRIVER, "deadlock", demo_stuck(device, &many));
        FAILS(KILN_ERROR_ARGUMENT, "1024 threads", demo_traps(device, &huge));
        OK(demo_asserts(device, &many, 64));
        many.options = &together;
        many.option_count = 1;
        FAILS(KILN_ERROR_UNSUPPORTED, "cooperative", demo_traps(device, &many));""")) == ""


def test_a_spin_lock_within_a_block_makes_progress(project):
    project.library({"k.cu": """__global__ void k(int *flag) {
        if (threadIdx.x == 0) { while (atomicAdd(flag, 0) == 0) {} flag[1] = 5; } else atomicExch(flag, 1); }"""}, "host").make()
    run(project.program("int x[2] = {0}; one.block.x = 2; OK(demo_k(device, &one, x)); EXPECT(x[1] == 5);"), timeout=20)


def test_half_conversions_match_the_compilers(project):
    project.library({"k.cu": """#include <cuda_fp16.h>
        #include <cuda_bf16.h>
        __global__ void k(int *wrong) {
            for (unsigned bits = 0; bits < 0x7f800000; bits += 0x1000) {
                float x = -__uint_as_float(bits);
                *wrong += __half2float(__float2half(x)) != (float)(_Float16)x;
            }
            *wrong += __bfloat162float(__float2bfloat16(1.01171875f)) != 1.015625f;
            *wrong += (float)(__half(1.5f) * __half(2)) != 3;
        }"""}, "host").make()
    run(project.program("int wrong = 0; OK(demo_k(device, &one, &wrong)); EXPECT(wrong == 0);"))


def test_the_portable_fibers_work_too(project, prefix):
    """Other processors than x86-64 switch stacks with ucontext."""
    run("cp", "-a", prefix, project / "kiln")
    project.run("cc", "-c", "-O2", "-fPIC", "-fvisibility=hidden", "-D_GNU_SOURCE", "-DKILN_PORTABLE_FIBERS",
                *runtime_includes(), *ROOT.glob("runtime/driver/host/executor/*.c"))
    project.run("ar", "rcs", "kiln/lib/libkiln-host.a", "executor.o", "fiber.o")
    project.library({TESTS / "programs/kernels/semantics.cu": None}, "host", "KILN := kiln/bin/kiln").make()
    project.run("kiln", "extract", "build/embed/demo.kiln", "-o", "out")
    assert any(name.startswith("swapcontext") for name in bindings(project / "out/semantics.host.so"))
    run(project.program("""int x[] = {1, 2, 3}; one.block.x = 3; one.shared_bytes = sizeof x;
        OK(demo_reverse(device, &one, x, 3)); EXPECT(x[0] == 3 && x[2] == 1);"""))


def test_an_everyday_source_builds_for_every_vendor(project):
    sources = {"everyday.cu": (TESTS / "data/everyday.cu").read_bytes(), "nothing.cu": "// no kernel yet\n"}
    project.library(sources, "sm_80 compute_80 gfx90a gfx1100 host").make()
    assert run(project.program("""float x[] = {1, 4};
        one.block.x = 2; one.shared_bytes = sizeof x;
        OK(demo_everyday(device, &one, x)); EXPECT(x[0] == 9 && x[1] == 4);""")) == "from the kernel\n"
