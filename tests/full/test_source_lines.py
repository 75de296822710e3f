"""The images that a driver gets keep their kernels' names and source lines, as the vendors' tools read them."""

import re

import pytest

from harness import TESTS, TOOLS, cuda_tool, need

NAME = "ns::poke<float>(float*, int)"
SOURCES = {"src/poke.cu": (TESTS / "data/poke.cu").read_text()}


def extracted(project, targets, more):
    project.library(SOURCES, targets, more).make()
    project.run("kiln", "extract", "build/embed/demo.kiln", "-o", "out")
    return [image["line_info"] for image in project.pack()["images"]]


def line_of_store(project, cubin):
    listing = project.run(cuda_tool("nvdisasm"), "--print-line-info", cubin)
    return re.findall(r'//## File "(.*)", line (\d+)', listing[: listing.index(" STG.")])[-1]


def test_lineinfo_reaches_the_cubin_and_the_ptx(project):
    assert extracted(project, "sm_90 compute_90", "demo.cuda_flags := -lineinfo") == [True, True]
    project.run(cuda_tool("ptxas"), "-lineinfo", "-arch=sm_120", "out/poke.compute_90.ptx", "-o", "jit.cubin")
    assert line_of_store(project, "out/poke.sm_90.cubin") == line_of_store(project, "jit.cubin") == ("src/poke.cu", "5")


def test_names_need_no_flag(project):
    assert extracted(project, "sm_90", "") == [False]
    (symbol,) = re.findall(r"STO_ENTRY +(\S+)", project.run(cuda_tool("cuobjdump"), "-symbols", "out/poke.sm_90.cubin"))
    assert project.run("c++filt", symbol) == f"void {NAME}\n"


def test_cuda_gdb_finds_the_kernel_and_its_source(project):
    debugger = need("cuda-gdb", TOOLS / "cuda-gdb/bin/cuda-gdb")
    assert extracted(project, "sm_90", "demo.cuda_flags := -G") == [True]
    text = project.run(debugger, "-nx", "-batch", "-ex", "info line poke.cu:5", "-ex", "list poke.cu:5,5", "-ex", "info functions poke", "out/poke.sm_90.cubin")
    assert re.search(r'Line 5 of ".*poke.cu" starts at address', text) and "p[i] = 1;" in text and NAME in text


def test_line_tables_reach_the_code_object(project):
    assert extracted(project, "gfx90a", "demo.hip_flags := -gline-tables-only") == [True]
    listing = project.run(need("llvm-objdump-19"), "-dlC", "out/poke.gfx90a.hsaco")
    assert NAME in listing and re.findall(r"^; (\S+:\d+)$", listing[: listing.index("global_store")], re.M)[-1].endswith("src/poke.cu:5")


def test_gdb_stops_in_a_host_kernel(project):
    debugger = need("gdb")
    assert extracted(project, "host", "demo.host_flags := -g -O0") == [True]
    program = project.program("float x[4]; OK(demo_ns_poke_float(device, &one, x, 3));")
    text = project.run(debugger, "-nx", "-batch", "-ex", "set breakpoint pending on", "-ex", "break poke.cu:5", "-ex", "run", "-ex", "print i", program)
    if "ptrace" in text:
        pytest.skip("this system does not let gdb trace a process")
    assert re.search(r"ns::poke<float> \(p=\w+, n=3\) at src/poke.cu:5", text) and "$1 = 3" in text
