"""The interface fingerprint, the layout check between compilations, and which kernels share a launcher."""

import re

import pytest

VENDORS = ["sm_80", "gfx90a", "host"]


def launchers(project):
    return re.findall(r"^static inline kiln_status demo_(\w+)\(kiln_device \*kiln_dev", (project / "build/embed/demo.h").read_text(), re.M)


def interface(project, source):
    project.library(source if isinstance(source, dict) else {"k.cu": source}, "host").make()
    return project.pack()["interface"]


@pytest.mark.parametrize("bodies", [
    ["int n; float x; unsigned f : 1;", "float x; int n; unsigned f : 1;", "int n; float x; unsigned f : 2;",
     "int n; float x; unsigned g : 1;", "int n; float x; int f : 1;", "int n; float x; unsigned : 1, f : 1;"],
    ["virtual __device__ void f() {} int a, b;", "virtual __device__ void f() {} int b, a;"],
    ["int n; float tail[];", "int n; int tail[];"],
    ["struct In { int a : 4, b; } *in;", "struct In { int b, a : 4; } *in;"],
], ids=["bit-fields", "virtual", "flexible", "pointee"])
def test_the_fingerprint_covers_every_field(project, bodies):
    assert len({interface(project, f"struct P {{ {body} }};\n__global__ void k(P *p) {{}}") for body in bodies}) == len(bodies)


def test_the_fingerprint_tells_pointees_of_one_name_apart(project):
    def sources(third):
        return {f"{name}.cu": f"struct P {{ {fields}; }};\n__global__ void {name}(P *p) {{}}"
                for name, fields in zip("abc", ["int i", "float f", third])}

    assert interface(project, sources("int i")) != interface(project, sources("float f"))


def test_an_ordinary_librarys_fingerprint_is_that_of_stored_packs(project):
    source = "enum E { A, B };\nstruct P { E e; float4 v; P *next; int a[2]; };\n__global__ void k(P p, const double *x, size_t n) {}"
    assert interface(project, source) == "e562881aea08eb42171b84c7d87a352c"


ODD = """
struct A { int x; };
struct B : A { int x; };
struct Bits { int n; unsigned flag : 1; int : 2; long long big : 40; short s : 3; };
struct MoreBits : A, Bits { bool last : 1; };
#pragma pack(push, 1)
struct Packed { char c; int a : 31; int b : 9; };
#pragma pack(pop)
struct Shared : virtual A { int w; };
struct Members { int A::*data; void (A::*method)(); void (*function)(int); union { int i; float f; }; dim3 d; };
struct Tail { int n; float rest[]; };
enum class Sign : signed char { Minus = -1, Plus = 1 };
enum class Handle : long {};
__global__ void k(Handle h, B b, MoreBits m, Packed p, Shared *s, Members e, Tail *t, Sign g, __int128 w) { t->n = s->w + s->x; }
"""


def test_compilers_that_agree_are_not_said_to_disagree(project):
    project.library({"k.cu": ODD}, " ".join(VENDORS)).make()
    assert launchers(project) == ["k"]
    project.run(project.program(""))


DIFFERENCES = [
    ("struct P { int a : 3, b : 5; };", "struct P { int a : 5, b : 3; };", "P p", "P::"),
    ("struct P { int a; };", "struct P { float a; };", "P p", "the type of P::a"),
    ("struct P { int a; };", "struct P { int b; };", "P p", "whether there is a field P::"),
    ("union P { int a; char b; };", "union P { int a; short b; };", "P p", "the type of P::b"),
    ("struct Q { int a, b; }; struct P { Q **q; };", "struct Q { int b, a; }; struct P { Q **q; };", "P *p", "the offset of Q::"),
    ("enum P { A, B };", "enum P { B, A };", "P p", "the value of P::"),
    ("typedef int P;", "typedef float P;", "P *p", "the type of parameter 'p'"),
]


def either(condition, first, second, parameter):
    return f'#if {condition}\n{first}\n#else\n{second}\n#endif\nextern "C" __global__ void k({parameter}) {{}}\n'


@pytest.mark.parametrize("first, second, parameter, words", DIFFERENCES)
def test_variants_must_agree(project, first, second, parameter, words):
    project.library({"k.cu": either("WAY == 1", first, second, parameter)}, "host", "demo.variants := WAY=1,2")
    output = project.make(status=2)
    assert "differ between variants" in output and words in output


@pytest.mark.parametrize("gpu", VENDORS[:2])
def test_vendors_must_agree(project, gpu):
    output = project.library({"k.cu": either("defined(KILN_HOST)", *DIFFERENCES[0][:3])}, f"{gpu} host").make(status=2)
    assert "disagree on" in output and "P::" in output


@pytest.mark.parametrize("targets, condition", [("sm_80 sm_90", "__CUDA_ARCH__ >= 900"), ("gfx908 gfx90a", "defined(__gfx90a__)")])
def test_one_vendors_targets_must_agree(project, targets, condition):
    project.write("real.h", f"// A {{ in a comment.\ninline void f() {{}}\n"
                            f"#if {condition}\ntypedef float real;\n#else\ntypedef int real;\n#endif\n")
    project.library({"k.cu": '#include "real.h"\nstruct P { real a; };\n__global__ void k(P p) {}'}, targets)
    assert "disagree on the type of P::a" in project.make(status=2)


def test_code_that_asks_for_its_target_costs_no_further_run_for_types(project):
    source = "struct P { int a; };\n__global__ void k(P *p) {\n#if __CUDA_ARCH__ >= 900\np->a = 1;\n#else\np->a = 2;\n#endif\n}"
    assert project.library({"k.cu": source}, "sm_80 sm_90").make("kernels", "V=1").count("--device-debug") == 1


def test_sources_for_different_targets_must_agree(project):
    sources = {name: f'extern "C" __global__ void k({parameter}) {{}}' for name, parameter in [("a.cu", "float *x"), ("b.cu", "int *x")]}
    project.library(sources, "sm_80 host", "demo.a.cu.targets := sm_80\ndemo.b.cu.targets := host")
    assert "disagree on the type of parameter 'x'" in project.make(status=2)


@pytest.mark.parametrize("target", VENDORS)
def test_static_instances_are_apart_and_others_shared(project, target):
    source = """template <class T> static __global__ void fill(T *o) { *o = %d; }
        template <class T> __global__ void zero(T *o) { *o = 0; }
        void run(int *o) { fill<<<1, 1>>>(o); zero<<<1, 1>>>(o); }"""
    project.library({"a.cu": source % 1, "b.cu": source % 2}, target).make()
    assert launchers(project) == ["fill_int_a", "fill_int_b", "zero_int"]
    if target == "host":
        project.run(project.program("int x[3]; OK(demo_fill_int_a(device, &one, x)); OK(demo_fill_int_b(device, &one, x + 1));"
                                    "OK(demo_fill_int(device, &one, x + 2)); EXPECT(x[0] == 1 && x[1] == 2 && x[2] == 1);"))


def test_a_large_static_template_keeps_its_types(project):
    """nvcc leaves a large parameter out of DWARF if it is unused, as it is once kiln has emptied the body."""
    project.library({"k.cu": """struct Op { struct Params { volatile float *x; char more[360]; }; };
        template <class O> static __global__ void k(typename O::Params params) {
        #pragma unroll
            for (int i = 0; i < 1000; i++) params.x[i] += i;
        }
        template __global__ void k<Op>(Op::Params);"""}, "sm_80").make()
    assert "demo_Op_Params params)" in (project / "build/embed/demo.h").read_text()


def test_a_static_kernel_of_relocatable_code_has_its_types(project):
    source = "struct P { int a; };\nstatic __global__ void k(P p, int *o) { *o = p.a; }\nvoid run() { k<<<1, 1>>>(P{}, 0); }"
    project.library({"k.cu": source}, "sm_80", "demo.relocatable := k.cu").make()
    assert "demo_P p," in (project / "build/embed/demo.h").read_text()


def test_a_static_function_as_template_argument_gives_one_launcher(project):
    project.library({"k.cu": """static __device__ float twice(float v) { return 2 * v; }
        template <float (*f)(float)> __global__ void apply(float *x) { *x = f(*x); }
        template __global__ void apply<twice>(float *);"""}, "sm_80 gfx90a").make()
    assert launchers(project) == ["apply_twice"] and project.pack()["kernels"][0]["targets"] == ["sm_80", "gfx90a"]
    assert "float *x)" in (project / "build/embed/demo.h").read_text()


@pytest.mark.parametrize("target", VENDORS)
def test_the_programs_own_template_and_nested_types(project, target):
    project.write("types.h", """#ifndef TYPES_H
#define TYPES_H
namespace ns {
struct P { int x; };
template <class T, int N = 2> struct View { T *data; struct It { int i; }; };
struct Op { struct Params { int n; }; enum Kind { X }; };
class Closed { struct Secret { int s; }; public: Secret secret; };
}
#endif
""")
    project.library({"k.cu": """#include "types.h"
        struct Local { int l; };
        __global__ void k(ns::View<float> a, const ns::View<ns::P> *b, ns::View<unsigned long, 3>::It c,
                          ns::Op::Params d, ns::Op::Kind e) { a.data[0] = b->data->x; }
        __global__ void unnameable(ns::View<Local> a, ns::Closed b) {}"""}, target).make()
    project.write("app.cpp", """#include "types.h"
        #include "demo.h"
        int main() {
            const ns::View<ns::P> b{};
            return !demo_k(0, 0, ns::View<float>{}, &b, ns::View<unsigned long, 3>::It{}, ns::Op::Params{}, ns::Op::X);
        }""")
    project.run(project.link("app.cpp", compiler="c++"))
