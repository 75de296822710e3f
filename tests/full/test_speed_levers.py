"""What makes packs small and builds quick must not change what they mean."""

import re

import pytest

from harness import NO_DRIVERS, TOOLS, bindings, fill, need, run

ARCH = fill("arch", "__CUDA_ARCH__")
TARGETS = "sm_86 sm_80 sm_90 sm_90a sm_100 compute_86"


def compiled_for(project, *settings):
    """The targets that ran a front end, and the __CUDA_ARCH__ that each image's code stores."""
    output = project.make("kernels", *settings)
    seen = {}
    for path in project.path.glob("build/kiln/demo/*/k.cu.image.ptx"):
        seen[path.parent.name] = int(re.search(r"mov\.\w+\s+%r\d+, (\d+);", path.read_text())[1])
    return sorted(re.findall(r"COMPILE +k.cu (\S+)", output)), seen


def test_sharing_is_exact_unless_the_user_widens_it(project):
    project.library({"k.cu": ARCH}, TARGETS)
    exact = {"sm_80": 800, "sm_86": 860, "sm_90": 900, "sm_90a": 900, "sm_100": 1000, "compute_86": 860}
    assert compiled_for(project) == (["sm_100", "sm_80", "sm_86", "sm_90", "sm_90a"], exact)
    before = project.pack()
    assert compiled_for(project, "demo.share=family") == ([], {**exact, "sm_86": 800})
    assert compiled_for(project, "demo.share=all") == ([], {**exact, "sm_86": 800, "sm_90": 800, "sm_100": 800})
    assert [image["target"] for image in project.pack()["images"]] == [image["target"] for image in before["images"]]
    assert compiled_for(project) == ([], exact) and project.pack() == before
    assert compiled_for(project, "demo.share=all", "KILN_BUILD=fresh")[0] == ["sm_80", "sm_86", "sm_90a"]
    assert "use exact, family or all" in project.make("kernels", "demo.share=most", status=2)


@pytest.mark.parametrize("source, quick", [
    ("""#include <cstdint>
        typedef float real;
        extern "C" __global__ void a(long long, unsigned long b, signed char c, const real *const *p, std::size_t z, uint32_t u,
                                     int &r, bool t, const int k, char h, unsigned q, void *__restrict__ v, volatile short *s) {}
        template <class T> __global__ void __launch_bounds__(64) b(T *x, T y) {}
        template __global__ void b<double>(double *, double);
        namespace { __global__ void c() {} }
        void host() { c<<<1, 1>>>(); }""", True),
    ('enum class E : char { A }; extern "C" __global__ void a(E e) {}', False),
    ("enum class E : char { A }; __global__ void a(E *e) {}", False),
    ("template <class... T> __global__ void a(T... x) {} template __global__ void a(int, int);", False),
    ("struct P { int x; }; __global__ void a(int n) {} __global__ void b(P p) {}", False),
], ids=["simple", "enum", "enum pointer", "pack", "struct"])
@pytest.mark.parametrize("toolkit", ["cuda12", "cuda13"])
def test_types_from_the_first_run_are_those_from_dwarf(project, toolkit, source, quick):
    project.library({"k.cu": source}, "sm_80", f"NVCC := {need(TOOLS / toolkit / 'bin/nvcc')}")
    assert (" --device-debug " not in project.make("kernels", "V=1")) == quick
    assert " --device-debug " in project.make("kernels", "V=1", "KILN_LAUNCHER=env", "KILN_BUILD=dwarf")
    assert (project / "build/embed/demo.h").read_text() == (project / "dwarf/embed/demo.h").read_text()


def many(count=40):
    return "".join(fill(f"k{n:02}", n) for n in range(count))


def test_many_stateless_kernels_are_split(project):
    project.library({"k.cu": many() + '__global__ void says() { printf("hello"); }\n'}, "sm_80 sm_90 host", "demo.flags := -include stdio.h").make()
    pack = project.pack()
    assert [f"{i['module']} {i['target']}" for i in pack["images"]] == [
        "k sm_80", "k sm_90", "k host", "k-part2 sm_80", "k-part2 sm_90", "k-part3 sm_80", "k-part3 sm_90"]
    assert len(pack["kernels"]) == 41 and all(sorted(k["targets"]) == ["host", "sm_80", "sm_90"] for k in pack["kernels"])
    project.run("kiln", "extract", "build/embed/demo.kiln", "-o", "out")
    held = [name for name in bindings(project / "out/k-part2.sm_90.cubin") if name.startswith("_Z")]
    assert sorted(held) == [f"_Z3k{n}Pi" for n in range(16, 32)]
    run(project.program("int x; OK(demo_k39(device, &one, &x)); EXPECT(x == 39); OK(demo_kiln_check_device(device));"))
    project.make("kernels", "demo.split=0")
    assert len(project.pack()["images"]) == 3 and project.pack()["interface"] == pack["interface"]


@pytest.mark.parametrize("state", [
    "__device__ int n; __global__ void up() { n++; }", "__constant__ int table[2];",
    "__global__ void up(int *p) { static int n; *p = n++; }", "__global__ void address(void **p) { *p = (void *)k00; }",
])
def test_kernels_that_may_share_state_stay_together(project, state):
    project.library({"k.cu": many() + state}, "sm_80").make()
    assert [image["module"] for image in project.pack()["images"]] == ["k"]


def test_nvrtc_as_the_front_end(project):
    nvcc = need(TOOLS / "cuda13/lib/libnvrtc.so.13").parent.parent / "bin/nvcc"
    project.write("p.h", "#ifndef P_H\n#define P_H\nstruct P { int a; float *b; };\n#endif\n")
    project.write("hopper.h", "")
    source = '#include "p.h"\n#ifdef __CUDA_ARCH_FEAT_SM90_ALL\n#include "hopper.h"\n#endif\n__global__ void k(P p) { *p.b = p.a * N; }\n'
    project.library({"k.cu": source}, "sm_80 sm_90a", f"NVCC := {nvcc}\ndemo.config := N=3").make()
    header = (project / "build/embed/demo.h").read_text()
    assert " rtc " in project.make("kernels", "V=1", "demo.front_end=nvrtc")
    assert (project / "build/embed/demo.h").read_text() == header
    project.write("hopper.h", "\n#error here\n")
    output = project.make("kernels", "demo.front_end=nvrtc", status=2)
    assert re.findall(r"COMPILE +k.cu (\S+)", output) == ["sm_90a"] and "hopper.h(2)" in output
    assert "no NVRTC at /absent" in project.make("kernels", "demo.front_end=nvrtc", "NVRTC=/absent", status=2)
