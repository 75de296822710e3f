"""Shrunk binaries on an NVIDIA GPU, with a shared and with a static cudart."""

import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import cuda_root, cuda_tool, need, run
from shim_programs import SOURCES, Runtime, link_library, shrink, steps_program
from stub_programs import flags

pytestmark = pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs an NVIDIA GPU, and this machine has none")

# Each scenario's values. A damaged or missing image would give an error in their place.
VALUES = {"chevrons": [100], "address": [100], "copy_to_symbol": [107], "occupancy": [1], "graph_node": [100],
          "capture": [100], "threads": [100] * 16, "reset": [100, 100], "forked": [100, 100], "handle": [100],
          "managed": [2], "beside_a_busy_thread": [100, 200], "other_module repeated": [200, 1], "attribute": [200, 100, 60000]}


def architecture():
    return run("nvidia-smi", "--query-gpu=compute_cap", "--format=csv,noheader").split()[0].replace(".", "")


def at_once(function, items):
    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(function, items))


@pytest.fixture(scope="module")
def libraries(module_project):
    """For each form of cudart, the untouched library and the shrunk one."""
    runtime, own = Runtime("cuda13"), architecture()
    targets = ["-gencode=arch=compute_75,code=[sm_75,compute_75]", f"-gencode=arch=compute_{own},code=sm_{own}"]
    objects = at_once(lambda number: runtime.module(module_project, number, *targets), (1, 2, "managed"))
    objects.append(runtime.scenarios(module_project))
    steps_program(module_project)
    found = {}
    for form, name in ("shared", "libcudart.so.13"), ("static", "libcudart_static.a"):
        cudart = need(*cuda_root().glob(f"lib*/{name}"), cuda_root() / "lib" / name)
        untouched = link_library(module_project, f"{form}/lib.so", objects, cudart, static=form == "static")
        found[form] = untouched, shrink(untouched)
    return found


def outcome(project, library, steps, *before, **env):
    output = project.run(*before, "./steps", f"open={library}", *steps.format(library).split(), env=env, timeout=50)
    return [tuple(map(int, found)) for found in re.findall(r"^error (\d+), value (\d+)", output, re.M)], output


@pytest.mark.parametrize("form", ["shared", "static"])
def test_each_first_use_gives_the_right_value(module_project, libraries, form):
    found = at_once(lambda steps: outcome(module_project, libraries[form][1], steps)[0], VALUES)
    assert dict(zip(VALUES, found)) == {steps: [(0, value) for value in values] for steps, values in VALUES.items()}


@pytest.mark.parametrize("form", ["shared", "static"])
def test_the_corners_are_as_in_the_untouched_library(module_project, libraries, form):
    cases = ["no_kernel", "destructor", "other_module repeated attribute", "chevrons close open={} chevrons"]
    settings = ["CUDA_FORCE_PTX_JIT=1 chevrons", "CUDA_MODULE_LOADING=EAGER attribute", "CUDA_VISIBLE_DEVICES=-1 chevrons"]
    jobs = [(library, steps) for steps in cases + settings for library in libraries[form]]
    found = at_once(lambda job: outcome(module_project, *job)[0], jobs)
    print(dict(zip(cases + settings, found[1::2])))
    assert found[1::2] == found[::2] and all(found)


def test_a_gpu_with_no_image_gets_cudarts_own_error(module_project, libraries):
    pruned = shrink(libraries["shared"][0], "--targets", "sm_75", folder="pruned")
    assert outcome(module_project, pruned, "chevrons address")[0] == [(209, 0)] * 2
    split = shrink(libraries["shared"][0], "--targets", f"sm_{architecture()}", "--beside", f"sm_{architecture()}", folder="split")
    assert outcome(module_project, split, "chevrons")[0] == [(0, 100)]
    for side_file in split.parent.glob("**/*.kiln"):
        side_file.unlink()
    assert outcome(module_project, split, "chevrons address")[0] == [(209, 0)] * 2


def test_a_profiler_and_the_sanitizer_name_the_kernels(module_project, libraries):
    profile = outcome(module_project, libraries["shared"][1], "chevrons", need("ncu"), "--clock-control", "none",
                      "--metrics", "launch__grid_size")[1]
    assert "own_1(int *)" in profile
    module_project.write("wild.cu", "__global__ void wild(int *out) { *out = 1; }\n"
                         "int main() { wild<<<1, 1>>>((int *)16); cudaDeviceSynchronize(); }")
    module_project.run(cuda_tool("nvcc"), "-arch=native", "-lineinfo", "wild.cu", *flags("kiln-shrink"), "-o", "wild")
    report = run(cuda_tool("compute-sanitizer"), shrink(module_project / "wild"), status=None)
    assert re.search(r"at wild\(int \*\).* in .*wild\.cu:1", report), report


@pytest.mark.parametrize("cudart", ["shared", "static"])
def test_a_kernel_launches_another_under_rdc(project, cudart):
    project.run(cuda_tool("nvcc"), "-arch=native", "-rdc=true", "-cudart", cudart, SOURCES / "nested.cu", "-o", "nested",
                "-Xlinker", f"-rpath={cuda_root()}/lib:{cuda_root()}/lib64", *(flags("kiln-shrink") if cudart == "static" else []))
    output = run(shrink(project / "nested"), env={"KILN_LOG": 1})
    assert "decoded sm_" in output and output.endswith("error 0, value 42\n")
