"""kiln doctor, select --why, and the loader's log, against the driver doubles."""

import re

import pytest

from harness import NO_DRIVERS, TESTS, cuda_root, cuda_tool, fill, run

PROGRAM = """#include "demo.h"
#include <stdio.h>
static void listen(void *context, const char *line) { printf("%s %s\\n", (const char *)context, line); }
int main(int argc, char **argv) {
    kiln_device *device;
    kiln_launch_config one = {{1, 1, 1}, {1, 1, 1}, 0, NULL, NULL, 0};
    int out;
    if (argc > 1)
        kiln_set_log(listen, argv[1]);
    return kiln_device_open(NULL, &device) || demo_k(device, &one, &out) || demo_k(device, &one, &out);
}
"""
# Doctor looks for compilers first, and finding none is quick.
NO_TOOLS = dict.fromkeys(("NVCC", "PTXAS", "HIPCC", "KILN_CLANG", "CXX", "KILN_PYTHON"), "/absent/tool")


@pytest.fixture(scope="module")
def built(module_project):
    project = module_project.library({"k.cu": fill("k")}, "sm_80 sm_86 sm_90a compute_90 gfx90a:xnack- host")
    project.make()
    double = ["cc", "-std=c11", "-shared", "-fPIC"]
    project.run(*double, "-isystem", cuda_root() / "include", TESTS / "doubles/cuda.c", "-o", "cuda.so")
    project.run(*double, "-D__HIP_PLATFORM_AMD__", "-DDOUBLE_ROCM6", TESTS / "doubles/hip.c", "-o", "hip.so")
    project.link(project.write("app.c", PROGRAM))
    return project


def machine(built, devices, **more):
    vendor = "hip" if devices.startswith("gfx") else "cuda"
    return {**NO_DRIVERS, **NO_TOOLS, f"KILN_{vendor.upper()}_LIBRARY": built / f"{vendor}.so", "DOUBLE_DEVICES": devices, **more}


def squeezed(text):
    return re.sub(r" +", " ", text)


def test_doctor_names_the_tools_that_make_runs(built):
    text = run("kiln", "doctor", env=NO_DRIVERS)
    commands = built.make("V=1", "KILN_BUILD=again", "kernels")
    for label in ("NVIDIA front end", "NVIDIA assembler", "AMD gfx90a", "host"):
        assert re.search(rf"^  {label} +(/\S+)", text, re.M)[1] in commands
    assert "CUDA " + re.search(r"release (\S+),", run(cuda_tool("nvcc"), "--version"))[1] in text


def test_a_bare_machine_is_explained_and_is_no_failure():
    text = run("kiln", "doctor", env={**NO_DRIVERS, **NO_TOOLS})
    assert text.count("not usable") == 7 and "NVCC is '/absent/tool'" in text and "make KILN_SKIP=hip" in text
    assert "KILN_CUDA_LIBRARY=/absent/libcuda.so.1" in text and re.search(r"cuda +no driver: tried /absent/libcuda.so.1", text)
    assert re.search(r"devices:\n  host ", text)


def test_each_device_gets_its_reasons(built):
    text = squeezed(built.run("kiln", "doctor", "app", env=machine(built, "sm_89 sm_120 sm_75")))
    assert f"cuda {built / 'cuda.so'}: for CUDA 13.0" in text and "cuda:1 sm_120 Double 1" in text
    assert """library demo on cuda:0 (sm_89): runs natively
 k sm_80 would run, but another fits better
 sm_86 chosen
 sm_90a an 'a' target runs on its own architecture only
 compute_90 built for a newer GPU
""" in text
    assert "cuda:1 (sm_120): runs by JIT" in text and "add sm_120 to demo.targets" in text
    assert "cuda:2 (sm_75): cannot run" in text and "Add sm_75 to demo.targets" in text
    assert text.endswith("A program that names no device runs demo on cuda:0.\n")


@pytest.mark.parametrize("devices, more, words", [
    ("sm_75 sm_80", {}, "it can with KILN_DEVICE=cuda:1"),
    ("sm_90", {"DOUBLE_VERSION": 12040}, "sm_90a needs a newer driver (13.0 or later)"),
    ("gfx90a:sramecc+:xnack+", {}, "gfx90a:xnack- the device's xnack setting differs"),
    ("sm_80", {"KILN_DEVICE": "cuda:3"}, "no device 3"),
])
def test_doctor_fails_where_the_program_would(built, devices, more, words):
    assert words in squeezed(built.run("kiln", "doctor", "app", env=machine(built, devices, **more), status=1))
    built.run("./app", env=machine(built, devices, **more), status=1)


def test_doctor_checks_the_bytes_that_the_device_would_get(built, project):
    data = bytearray((built / "build/embed/demo.kiln").read_bytes())
    data[built.pack()["images"][-1]["offset"] + 20] ^= 1
    assert "is damaged" in run("kiln", "doctor", project.write("p.kiln", bytes(data)), env={**NO_DRIVERS, **NO_TOOLS}, status=1)


def test_select_gives_the_reasons_for_any_device(built):
    text = squeezed(built.run("kiln", "select", "--why", "app", "sm_100"))
    assert "k sm_80 a cubin runs within its major version only\n" in text and " compute_90 chosen; the driver compiles" in text


@pytest.mark.parametrize("value", [None, "", "0"])
def test_nothing_is_printed_unless_asked(built, value):
    assert built.run("./app", env=machine(built, "sm_89", **({} if value is None else {"KILN_LOG": value}))) == ""


def test_the_log_tells_each_choice_once_on_stderr(built):
    assert built.run("sh", "-c", "./app 2>log", env=machine(built, "sm_89", KILN_LOG=1)) == ""
    assert (built / "log").read_text() == f"""kiln: opened {built / 'cuda.so'}
kiln: cuda:0: using Double 0 (sm_89)
kiln: cuda:0: library 'demo', module 'k', sm_80: would run, but another fits better
kiln: cuda:0: library 'demo', module 'k', sm_86: chosen
kiln: cuda:0: library 'demo', module 'k', sm_90a: an 'a' target runs on its own architecture only
kiln: cuda:0: library 'demo', module 'k', compute_90: built for a newer GPU
kiln: cuda:0: first use of 'k'
"""


def test_the_log_tells_of_a_fallback_and_of_a_refusal(built):
    text = built.run("./app", env={**NO_DRIVERS, "KILN_LOG": 1})
    assert "kiln: passed over cuda: no driver" in text and "kiln: host: using CPU" in text
    assert "Add sm_75 to demo.targets" in built.run("./app", env=machine(built, "sm_75", KILN_LOG=1), status=1)


@pytest.mark.parametrize("variable", ["0", "1"])
def test_a_callback_takes_the_place_of_stderr(built, variable):
    logged = built.run("./app", env=machine(built, "sm_89", KILN_LOG=1))
    assert built.run("./app", "heard:", env=machine(built, "sm_89", KILN_LOG=variable)) == logged.replace("kiln: ", "heard: ")
