"""Registers, spills, stack and shared memory, against ptxas -v, cuobjdump and llvm-readelf."""

import re

import pytest

from harness import TESTS, TOOLS, inspect, need, run

SOURCE = TESTS / "data/usage.cu"
KERNELS = ["calls", "plain", "shares", "spills", "stacks"]


def usage(path):
    return {kernel["name"]: kernel["usage"] for kernel in inspect(path)[0]["kernels"]}


def ptxas_report(text):
    """Each function's figures. A kernel's callees follow it, and their spills count as its own."""
    found = {}
    for part in text.split("Compiling entry function")[1:]:
        shared, stack = re.search(r"(\d+) bytes smem", part), re.search(r"(\d+) bytes stack frame", part)
        found[part.split("'")[1]] = {
            "registers": int(re.search(r"Used (\d+) registers", part)[1]),
            "spill_bytes": sum(map(int, re.findall(r"(\d+) bytes spill stores", part))),
            "stack_bytes": int(stack[1]),
            "shared_bytes": int(shared[1]) if shared else 0,
        }
    return found


@pytest.fixture(scope="module")
def ptx(module_project):
    module_project.run(need(TOOLS / "cuda12/bin/nvcc"), "-ptx", "-arch=sm_70", "-Wno-deprecated-gpu-targets", SOURCE, "-o", "k.ptx")
    return module_project / "k.ptx"


@pytest.mark.parametrize("toolkit, target", [("cuda12", "sm_70"), ("cuda12", "sm_90a"), ("cuda13", "sm_75"), ("cuda13", "sm_89"),
                                             ("cuda13", "sm_90"), ("cuda13", "sm_100"), ("cuda13", "sm_120")])
def test_a_cubin_gives_the_figures_of_ptxas_and_cuobjdump(project, ptx, toolkit, target):
    tools = need(TOOLS / toolkit / "bin/ptxas").parent
    theirs = ptxas_report(project.run(tools / "ptxas", "-v", f"-arch={target}", ptx, "-o", "k.cubin"))
    project.run("kiln", "pack", "-o", "p.kiln", "k.cubin")
    ours = {name: sites[0] for name, sites in usage(project / "p.kiln").items()}
    assert {name: {key: ours[name][key] for key in theirs[name]} for name in KERNELS} == theirs
    assert ours["spills"]["spill_bytes"] > 0 and ours["calls"]["spill_bytes"] > 0 and ours["shares"]["shared_bytes"] == 1200
    assert (ours["stacks"]["spill_bytes"], ours["stacks"]["stack_bytes"]) == (0, 256)
    dump = re.findall(r"Function (\w+):\s+REG:(\d+) STACK:(\d+)", project.run(tools / "cuobjdump", "-res-usage", "k.cubin"))
    assert sorted(dump) == [(name, str(ours[name]["registers"]), str(ours[name]["stack_bytes"])) for name in KERNELS]
    sections = re.findall(r"\] \.text\.(\w+) +PROGBITS +\w+ \w+ (\w+)", project.run("readelf", "-SW", "k.cubin"))
    assert {name: int(size, 16) for name, size in sections} == {name: ours[name]["code_bytes"] for name in KERNELS}


def test_linked_code_counts_its_callees_and_admits_an_unknown_stack(project):
    project.write("k.cu", f"""#include "{SOURCE}"
        __device__ int fib(int n) {{ return n < 2 ? n : fib(n - 1) + fib(n - 2); }}
        extern "C" __global__ void recurses(int *n) {{ *n = fib(*n); }}""")
    log = project.run(need(TOOLS / "cuda13/bin/nvcc"), "-rdc=true", "-dlink", "-cubin", "-arch=sm_90", "-maxrregcount=64",
                      "-Xptxas=-v", "k.cu", "-o", "k.cubin")
    project.run("kiln", "pack", "-o", "p.kiln", "k.cubin")
    ours = usage(project / "p.kiln")
    in_callee = [int(size) for size in re.findall(r"for _Z6callee\S+\s+\d+ bytes stack frame, (\d+) bytes spill stores", log)]
    assert 0 < ours["calls"][0]["spill_bytes"] <= max(in_callee)
    assert ours["recurses"][0]["stack_bytes"] is None and ours["plain"][0]["spill_bytes"] == 0


@pytest.mark.parametrize("toolkit, target", [("ptxas12.4", "sm_90"), ("cuda12", "sm_61")])
def test_spills_that_a_cubin_does_not_tell_are_unknown_and_fail_a_cap(project, ptx, toolkit, target):
    older = re.sub(r"\.version .*\n\.target .*", ".version 8.0\n.target sm_61", ptx.read_text())
    project.run(need(TOOLS / toolkit / "bin/ptxas"), f"-arch={target}", project.write("k.ptx", older), "-o", "k.cubin")
    project.library({"k.cubin": None}, "sm_90", "demo.max_spills := plain=0").make()
    ours = usage(project / "build/embed/demo.kiln")
    assert ours["spills"][0]["spill_bytes"] is None and ours["spills"][0]["stack_bytes"] > 0 and ours["plain"][0]["spill_bytes"] == 0
    assert "'spills' has an unknown number of bytes of spills" in project.make("kernels", "demo.max_spills=9999", status=2)


def test_code_objects_give_the_figures_of_llvm_readelf(project):
    project.library({SOURCE: None}, "gfx90a gfx1201").make()
    project.run("kiln", "extract", "build/embed/demo.kiln", "-o", "out")
    ours = usage(project / "build/embed/demo.kiln")
    for column, target in enumerate(["gfx90a", "gfx1201"]):
        notes = run(need("llvm-readelf-19"), "--notes", "--symbols", project / f"out/usage.{target}.hsaco")
        entries = [dict(re.findall(r"^(?:    )?\.(\w+): +(\S+)$", part, re.M)) for part in notes.split("\n  - ")[1:]]
        theirs = {entry["name"]: entry for entry in entries if "name" in entry}
        assert sorted(theirs) == KERNELS
        for name, entry in theirs.items():
            site = ours[name][column]
            assert [site[key] for key in ("target", "registers", "scalar_registers", "spill_bytes", "stack_bytes", "shared_bytes", "code_bytes")] == [
                target, int(entry["vgpr_count"]), int(entry["sgpr_count"]), 4 * int(entry["vgpr_spill_count"]),
                int(entry["private_segment_fixed_size"]), int(entry["group_segment_fixed_size"]),
                int(re.search(rf"(\d+) FUNC .* {name}$", notes, re.M)[1])]
    assert ours["spills"][0]["spill_bytes"] > 0 and ours["shares"][1]["shared_bytes"] == 1200


def test_an_amd_callees_spills_are_not_taken_for_none(project):
    project.library({"k.cu": SOURCE.read_text().replace("__noinline__", "__attribute__((noinline))")}, "gfx90a").make()
    ours = usage(project / "build/embed/demo.kiln")
    assert ours["calls"][0]["spill_bytes"] is None and ours["spills"][0]["spill_bytes"] > 0 and ours["plain"][0]["spill_bytes"] == 0
