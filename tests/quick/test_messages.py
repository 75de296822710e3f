"""What a build prints: one short line a step, and errors at the user's own file and line."""

import re

import pytest

from harness import fill

ASM = '\n\n__global__ void k(int *p) {\n    *p = 1;\n    asm volatile("bogus.u32 x;");\n}\n'
WRONG = {
    "syntax": "\n\n__global__ void k(int *p) {\n\n    oops;\n}\n",
    "assembly": ASM,
    "call": "\n__device__ int f(int);\n__global__ void k(int *p) {\n    p[1] = 0;\n    *p = f(1);\n}\n",
    "size": "\n\n\n\n__global__ void k(int *p) { __shared__ int s[100000]; s[*p] = 1; __syncthreads(); *p = s[p[1]]; }\n",
}


def test_each_step_prints_one_short_line(project):
    lines = project.library({"src/a.cu": fill("a")}, "sm_80 gfx90a host").make().splitlines()
    assert all(re.fullmatch(r"  [A-Z]+ +(src/a\.cu( \w+)?|demo)", line) for line in lines), lines
    assert len(set(lines)) == len(lines) and sum("COMPILE" in line for line in lines) == 3


@pytest.mark.parametrize("kind, target", [
    *((kind, target) for kind in ("syntax", "assembly") for target in ("sm_80", "gfx90a", "gfx942", "host")),
    ("call", "sm_80"), ("size", "sm_80")])
def test_an_error_names_the_users_line(project, kind, target):
    output = project.library({"src/k.cu": WRONG[kind]}, target).make(status=2)
    assert re.search(r"^src/k\.cu(:5:|\(5\)).*error", output, re.M | re.I), output


def test_an_instruction_of_another_gpu_is_traced_through_a_header(project):
    project.write("fence.cuh", '\n__device__ inline void fence() { asm volatile("wgmma.fence.sync.aligned;"); }\n')
    source = '#include "fence.cuh"\n__global__ void k() {\n    fence();\n}\n'
    output = project.library({"k.cu": source}, "sm_80 sm_86", "demo.share := all").make("-k", "kernels", status=2)
    assert len(re.findall(r"^fence\.cuh:2: error: .*wgmma.*'sm_8[06]'.*\nk\.cu:3: note: inlined here$", output, re.M)) >= 2, output


@pytest.mark.parametrize("name, target, text", [
    ("k.ptx", "sm_80", ".version 8.0\n.target sm_80\n.address_size 64\n.entry k() {\n bogus;\n ret;\n}\n"),
    ("k.ll", "gfx90a", 'target triple = "amdgcn-amd-amdhsa"\n\n\ndefine amdgpu_kernel void @k() {\n bogus\n ret void\n}\n')], ids=["ptx", "llvm"])
def test_an_error_in_ir_names_the_users_file(project, name, target, text):
    output = project.library({name: text}, target).make(status=2)
    assert re.search(rf"^{name}:5:.*error", output, re.M), output
