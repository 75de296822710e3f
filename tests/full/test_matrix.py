"""The demo for every architecture and two CUDA releases, with the vendors' tools as witnesses."""

import re

import pytest

from harness import NO_DRIVERS, ROOT, TESTS, TOOLS, cuda_tool, demo_make, inspect, need, need_targets, run

NVIDIA = "sm_75 sm_80 sm_86 sm_89 sm_90 sm_90a sm_100 sm_120 compute_75".split()
AMD = "gfx90a gfx942 gfx1100 gfx1201 gfx10-3-generic".split()
MODULES = 7


def build_matrix(project, prefix, *settings):
    demo_make(project, prefix, "kiln-matrix", *settings)
    (archive,) = (project / "build/matrix").glob("*/embed/libdemo.a")
    run("kiln", "extract", archive, "-o", project / "out")
    return inspect(archive)[0]


@pytest.mark.parametrize("toolkit", ["cuda12", "cuda13"])
def test_nvidia(project, prefix, toolkit):
    tools = need(TOOLS / toolkit / "bin/nvcc").parent
    pack = build_matrix(project, prefix, "KILN_SKIP=hip", f"KILN_MATRIX_NVCC={tools}/nvcc")
    assert [image["target"] for image in pack["images"]] == NVIDIA * MODULES
    for cubin in (project / "out").glob("*.cubin"):
        target = cubin.name.split(".")[1]
        code = run(tools / "cuobjdump", "-sass", cubin, env={"NVDISASM_PATH": tools})
        assert f"code for {target.rstrip('a')}" in code and "EXIT" in code
        assert ("HGMMA" in code) == (cubin.name == "gemm_hopper.sm_90a.cubin")
    for ptx in (project / "out").glob("*.ptx"):
        run(tools / "ptxas", "-arch=sm_120", ptx, "-o", "/dev/null")


def test_amd(project, prefix):
    need_targets(" ".join(AMD))
    comgr = need(TOOLS / "hip6/lib/libamd_comgr.so").parent
    pack = build_matrix(project, prefix, "KILN_SKIP=cuda")
    assert [image["target"] for image in pack["images"]] == AMD * MODULES
    project.run("cc", f"-I{comgr}/../include", TESTS / "programs/comgr_witness.c", f"-L{comgr}", f"-Wl,-rpath,{comgr}",
                "-lamd_comgr", "-Wl,--allow-shlib-undefined", "-o", "witness")
    for image in pack["images"]:
        path = project / f"out/{image['module']}.{image['target']}.hsaco"
        kernels = [kernel for kernel in pack["kernels"] if kernel["module"] == image["module"]]
        assert run(project / "witness", path) == f"amdgcn-amd-amdhsa--{image['target']} {len(kernels)}\n"
        assert "s_endpgm" in run(need("llvm-objdump-19"), "-d", path)
    run(project / "witness", TESTS / "data/sample.ll", status=1)


def test_a_barrier_keeps_its_fences_on_current_amd_parts(project):
    source = "__global__ void k(int *p) { __shared__ int s[64]; s[threadIdx.x] = *p; __syncthreads(); p[threadIdx.x] = __shfl_sync(~0U, s[63 - threadIdx.x], 0); }"
    project.library({"k.cu": source}, "gfx942").make()
    ir = (project / "build/kiln/demo/gfx942/k.cu.ll").read_text()
    assert re.search(r'fence syncscope\("workgroup"\) release.*s\.barrier.*fence syncscope\("workgroup"\) acquire', ir, re.S)
    assert re.search(r"and i32 %\d+, (-128|1073741792)\b", ir), "lane 0 of each half of the wavefront is the source"


@pytest.mark.parametrize("flags", ["", "--use_fast_math -maxrregcount=24 -Xptxas -O2"])
def test_the_code_is_what_nvcc_makes(project, flags):
    source = ROOT / "kernels/softmax.cu"
    project.library({source: None}, "sm_90", f"demo.flags := -DBLOCK=256\ndemo.cuda_flags := {flags}").make()
    project.run("kiln", "extract", "build/embed/demo.kiln", "-o", ".")
    project.run(cuda_tool("nvcc"), "-cubin", "-arch=sm_90", "-DBLOCK=256", *flags.split(), source, "-o", "theirs.cubin")
    tools = need(TOOLS / "cuda13/bin/cuobjdump").parent
    ours, theirs = (re.findall(r"/\* 0x\w{16} \*/", project.run(tools / "cuobjdump", "-sass", name, env={"NVDISASM_PATH": tools}))
                    for name in ("softmax.sm_90.cubin", "theirs.cubin"))
    assert len(ours) > 100 and ours == theirs


def test_the_demo_runs_on_host(project, prefix):
    output = demo_make(project, prefix, "demo.targets=host", project / "build/demo") + run(project / "build/demo", env=NO_DRIVERS)
    assert "host: CPU" in output and output.count(" ok ") == MODULES
