"""<name>.hpp: kernels under their own namespaces and template arguments."""

import pytest

from harness import STRICT, TESTS, cuda_root, kiln_flags, need

OWN = """#pragma once
namespace geo {
template <class T> struct View { T *data; unsigned long count; };
struct Shift { char tag; int by; };
struct Add {};
}
"""
MORE = """#include "own.h"
template <class Op, class T> __global__ void apply(geo::View<T> view, const geo::Shift *shift) { view.data[view.count - 1] += shift->by; }
template __global__ void apply<geo::Add, unsigned long>(geo::View<unsigned long>, const geo::Shift *);
template <class V> __global__ void last(V view, int *out) { *out = (int)view.count; }
template __global__ void last<geo::View<const unsigned short>>(geo::View<const unsigned short>, int *);
__global__ void same(int *x) {}
__global__ void same(int &x) {}
static __global__ void local(int *x) { *x = 1; }
"""


@pytest.fixture(scope="module")
def built(module_project):
    module_project.write("own.h", OWN)
    sources = {TESTS / "programs/kernels/arrays.cu": None, TESTS / "programs/kernels/signatures.cu": None, "more.cu": MORE,
               "other.cu": "static __global__ void local(int *x) { *x = 2; }"}
    module_project.library(sources, "host").make()
    return module_project


def syntax(built, source, *flags, status=0):
    built.write("probe.cpp", source)
    return built.run("c++", "-std=c++17", "-fsyntax-only", "-Wno-psabi", "-Ibuild/embed", kiln_flags()[0], *flags,
                     "probe.cpp", status=status)


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_kernels_are_called_by_their_own_names(built, compiler):
    program = built.link(TESTS / "programs/cxx_header.cpp", "-I.", "-Wshadow", "-Wconversion", "-Wno-psabi", compiler=need(compiler))
    assert built.run(program) == "ok\n"


@pytest.mark.parametrize("call, words", [
    ("demo::m::put<double, 4>(0, 0, (double *)0)",
     ["add this line to arrays.cu", "template __global__ void m::put<T, N>(T*);", "T = double"]),
    ("demo::m::twice<float>(0, 0, 1, (float *)0)", ["template __global__ void m::twice<T>(int, T*);"]),
    ("demo::m::put<float>(0, 0, (float *)0)", ["several instances fit"]),
    ("demo::m::put<float, 4>(0, 0, (int *)0)", ["no matching function"]),
    ("demo::m::twice<int, int>(0, 0, 1, (int *)0)", ["no matching function"]),
    ("demo::same(0, 0, (int *)0)", ["same"]),
])
def test_a_call_that_fits_no_kernel_does_not_compile(built, call, words):
    output = syntax(built, f'#include "demo.hpp"\nint main() {{ return {call}; }}', status=1)
    assert all(word in output for word in words), output


def test_the_programs_own_type_is_held_to_the_devices_layout(built):
    source = f"""{OWN.replace("char tag; int by;", "int by; char tag;").removeprefix("#pragma once")}#include "demo.hpp"
        int main() {{ geo::Shift s{{}}; return demo::apply<geo::Add, unsigned long>(0, 0, geo::View<unsigned long>{{}}, &s); }}"""
    assert "the offset of geo::Shift::tag differs" in syntax(built, source, status=1)


def test_cudas_own_types(built):
    source = """#include <cuda_fp16.h>
        #include <vector_types.h>
        #include "demo.hpp"
        kiln_status f(__half *x, dim3 grid, kiln_launch_config *config) {
            config->grid = grid;
            return demo::m::put<__half, 4>(0, kiln::launch(grid, dim3(32)), x);
        }"""
    assert syntax(built, source, *STRICT, "-isystem", cuda_root() / "include") == ""
