"""NVIDIA's tools name a kernel that kiln loaded, and its source line. Doctor and inspect agree with the driver."""

import ctypes
import re

import pytest

from harness import TESTS, TOOLS, Project, cuda_home, cuda_tool, need
from test_gpu import pytestmark  # noqa: F401

NAME = r"ns::poke<float>\s*\(float ?\*, ?int\)"
MAIN = """float *x;
    OK(kiln_device_open("cuda", &device));
    OK(kiln_alloc(device, sizeof *x, (void **)&x));
    OK(demo_ns_poke_float(device, &one, x, getenv("OVERRUN") ? 1 : 0));
    kiln_sync(device, NULL);"""


def build(folder, flags):
    project = Project(folder / "project")
    project.library({"poke.cu": (TESTS / "data/poke.cu").read_text()}, "sm_80 sm_90", f"demo.cuda_flags := {flags}").make()
    project.program(MAIN)
    return project


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    return build(tmp_path_factory.mktemp("lines"), "-lineinfo")


def tool(name):
    return need(name, cuda_home() / "bin" / name, TOOLS / name / "bin" / name)


def observe(project, *command, **options):
    text = project.run("timeout", "-k", "1", "10", *command, status=(0, 1, 124, 137), **options)
    print(f"\n{text[-1500:]}")
    return text


def test_compute_sanitizer(built):
    text = observe(built, cuda_tool("compute-sanitizer"), "--show-backtrace=device", "./app", env={"OVERRUN": 1})
    assert "Invalid __global__ write" in text and re.search(r"ns::poke<float>.* in .*poke.cu:5", text)


def test_nsight_compute(built):
    text = observe(built, tool("ncu"), "--section=SourceCounters", "--page=source", "--print-source=cuda,sass", "./app")
    if "ERR_NVGPUCTRPERM" in text:
        pytest.skip("this user may not read the GPU's counters")
    assert "poke" in text and "p[i] = 1;" in text


def test_nsight_systems(built):
    assert re.search(NAME, observe(built, tool("nsys"), "profile", "--trace=cuda", "--sample=none", "--stats=true", "./app"))


def test_the_profiling_interface_that_nsight_systems_reads(built):
    """PyTorch's profiler gets its kernel records from CUPTI."""
    torch = pytest.importorskip("torch")
    library = ctypes.CDLL(str(built.link("app.c", "-shared", "-fPIC", "-Dmain=poke", output="libpoke.so")))
    torch.zeros(1, device="cuda")
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        library.poke()
    names = [event.name for event in profile.events()]
    print(names)
    if not names:
        pytest.skip("CUPTI records nothing on this machine")
    assert any(re.search(NAME, name) for name in names)


def test_cuda_gdb(built):
    text = observe(built, tool("cuda-gdb"), "-nx", "-batch", "-ex", "set breakpoint pending on", "-ex", "break poke.cu:5", "-ex", "run", "./app")
    if re.search("ptrace|shared libraries|libcudadebugger|could not initialize|[Ii]ncompatible", text):
        pytest.skip("this machine does not let cuda-gdb debug its GPU")
    assert re.search(r"ns::poke<float>\s*<<<.*poke.cu:5", text, re.S)


def test_doctor_and_the_log_name_the_image_that_runs(built):
    text = observe(built, "kiln", "doctor", "app")
    assert "library demo on cuda:0 (sm_90): runs natively" in text and re.search(r"cuda +/\S+libcuda\S+: for CUDA", text)
    assert "module 'poke', sm_90: chosen" in observe(built, "./app", env={"KILN_LOG": 1})


def test_the_figures_are_the_drivers(project):
    project.library({TESTS / "data/usage.cu": None}, "sm_90").make()
    program = project.program("""kiln_pack *pack;
        int (*attribute)(int *, int, void *);
        OK(kiln_device_open("cuda", &device));
        OK(kiln_pack_open("build/embed/demo.kiln", &pack));
        *(void **)&attribute = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuFuncGetAttribute");
        const char *names[] = {"calls", "plain", "shares", "spills", "stacks"};
        for (int i = 0; i < 5; i++) {
            kiln_kernel *kernel;
            void *function;
            int shared, local, registers;
            OK(kiln_kernel_find(pack, names[i], &kernel));
            OK(kiln_kernel_native(device, kernel, &function));
            EXPECT(!attribute(&shared, 1, function) && !attribute(&local, 3, function) && !attribute(&registers, 4, function));
            printf("%s %d %d %d\\n", names[i], shared, local, registers);
        }""", "#include <dlfcn.h>")
    assert observe(project, program).splitlines() == [
        "{name} {shared_bytes} {stack_bytes} {registers}".format(name=kernel["name"], **kernel["usage"][0]) for kernel in project.pack()["kernels"]]
