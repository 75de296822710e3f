"""Every function of kiln's CUDA headers gives NVIDIA's answers on `host`, and compiles for AMD."""

import re

import pytest

import intrinsics
from harness import TOOLS, cuda_root, need


@pytest.mark.parametrize("compiler, headers", [("g++", "toolkit"), ("clang++-19", "none")])
def test_host_gives_nvidias_answers(project, compiler, headers):
    folder = cuda_root() / "include" if headers == "toolkit" else "none"
    cases = intrinsics.all_cases()
    found = intrinsics.answers(project, cases, "host", "host", f"CXX := {need(compiler)}\ndemo.cuda_headers := {folder}")
    assert intrinsics.differences(cases, found) == []


@pytest.mark.parametrize("compiler", ["g++", "clang++-19"])
def test_rounding_intrinsics_ignore_the_compilers_flags(project, compiler):
    cases = intrinsics.rounding_cases()
    settings = f"CXX := {need(compiler)}\ndemo.host_flags := -O3 -march=native -ffast-math -ffp-contract=fast"
    assert intrinsics.differences(cases, intrinsics.answers(project, cases, "host", "host", settings)) == []


def test_the_comparison_notices_one_wrong_bit():
    case = next(case for case in intrinsics.all_cases() if case.expression == "__fadd_rd(a, b)")
    found = intrinsics.read_recording()
    found[case.key][200] ^= 1
    assert len(intrinsics.differences([case], found)) == 1


def test_the_cases_call_every_function_of_the_headers(project, prefix):
    headers = prefix / "share/kiln/include"
    project.write("all.cu", intrinsics.PROLOGUE)
    text = project.run("g++", "-E", "-x", "c++", f"-I{headers}/host", f"-I{headers}/portable", "-include", "kiln_host.h", "all.cu")
    own = "".join(re.findall(rf'^# \d+ "{re.escape(str(headers))}.*\n((?:(?!# ).*\n)*)', text, re.M))
    offered = set(re.findall(r"\binline\b(?:(?!operator)[^(){};=])*?\b(\w+)\s*\(", outside_kilns_namespaces(own)))
    called = set(re.findall(r"\w+", intrinsics.source(intrinsics.all_cases())))
    assert len(offered) > 600
    assert offered - called == {"__trap", "join"}  # one ends the launch, and the other is a private member


def outside_kilns_namespaces(text):
    while match := re.search(r"namespace kiln_\w+ \{", text):
        end, depth = match.end(), 1
        while depth:
            depth += {"{": 1, "}": -1}.get(text[end], 0)
            end += 1
        text = text[:match.start()] + text[end:]
    return text


def rocm_7():
    home = need(TOOLS / "rocm7/include/hip/hip_bf16.h").parents[2]
    return f"export HIP_PATH := {home}\nexport HIP_DEVICE_LIB_PATH := {TOOLS}/rocm/lib/amdgcn/bitcode\nKILN_CLANG := clang-19"


@pytest.mark.parametrize("rocm", ["5", "7"])
def test_the_cases_compile_for_amd(project, rocm):
    target, settings = ("gfx90a", "demo.cuda_headers := none") if rocm == "5" else ("gfx942", rocm_7())
    cases, ir = intrinsics.all_cases(), f"build/kiln/demo/{target}/k.cu.ll"
    project.library({"k.cu": intrinsics.source(cases)}, target, f"{settings}\ndemo.hip_flags := -O0").make(ir)
    assert len(re.findall(r"^define .*@_ZL\d+case", (project / ir).read_text(), re.M)) == len(cases)


@pytest.mark.parametrize("first, second", [("cuda_bf16.h", "hip/hip_bf16.h"), ("hip/hip_bf16.h", "cuda_bf16.h")])
def test_rocm_7s_bfloat16_header_and_cudas_go_together(project, first, second):
    project.library({"k.cu": f"""#include <{first}>
        #include <{second}>
        __global__ void k(__nv_bfloat16 *p, __hip_bfloat162 *q) {{ *p = __shfl_xor_sync(~0U, __hadd2(*q, *q).x, 1); }}"""},
                    "gfx942", rocm_7()).make()
