"""Imported, exported and split images, on the real driver."""

import shutil
import sys

import pytest

from harness import cuda_tool, inspect, run
from test_gpu import ON_GPU, architecture

pytestmark = pytest.mark.skipif(architecture() != "9.0", reason="needs an sm_90 GPU, and this machine has none")

SOURCE = """extern "C" __global__ void which(int *out) {
#ifdef __CUDA_ARCH__
    *out = __CUDA_ARCH__;
#endif
}
"""
# Loads each file with the driver alone, and prints what its kernel stores.
DRIVER_ONLY = """
import ctypes, os, sys
from ctypes import byref, c_int, c_size_t, c_void_p
cuda = ctypes.CDLL(os.environ.get("KILN_CUDA_LIBRARY", "libcuda.so.1"))
def call(name, *arguments):
    status = getattr(cuda, name)(*arguments)
    assert status == 0, f"{name} gave {status}"
context, module, kernel, out, stored = c_void_p(), c_void_p(), c_void_p(), c_void_p(), c_int()
call("cuInit", 0)
call("cuDevicePrimaryCtxRetain", byref(context), 0)
call("cuCtxSetCurrent", context)
call("cuMemAlloc_v2", byref(out), c_size_t(4))
for path in sys.argv[1:]:
    call("cuModuleLoad", byref(module), path.encode())
    call("cuModuleGetFunction", byref(kernel), module, b"which")
    call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, None, (c_void_p * 1)(ctypes.addressof(out)), None)
    call("cuMemcpyDtoH_v2", byref(stored), out, c_size_t(4))
    print(stored.value)
"""
APP = """#include "demo.h"
#include "expect.h"
int main(void) {
    kiln_device *device;
    kiln_launch_config one = shape(1, 1);
    void *out;
    int stored;
    OK(demo_check());
    OK(kiln_device_open(NULL, &device));
    OK(kiln_alloc(device, sizeof stored, &out));
    OK(demo_which(device, &one, KILN_ARG(out)));
    OK(kiln_copy_to_host(device, &stored, out, sizeof stored));
    printf("%d\\n", stored);
    return 0;
}
"""


@pytest.fixture(scope="module")
def built(module_project):
    """A library made of one object from nvcc, with each of its images in a file beside it."""
    project = module_project
    project.run(cuda_tool("nvcc"), "-c", "-Xfatbin=-compress-all", project.write("k.cu", SOURCE), "-o", "k.o",
                "-gencode=arch=compute_80,code=[sm_80,compute_80]", "-gencode=arch=compute_90a,code=sm_90a",
                "-gencode=arch=compute_100,code=sm_100")
    project.library({"k.o": None}, "", "demo.beside := all").make()
    assert len(inspect(project / "build/embed/demo.kiln")[0]["images"]) == 4
    project.link(project.write("app.c", APP))
    project.run("kiln", "export", "build/embed/demo.kiln", "-o", "all.fatbin")
    project.run("kiln", "export", "build/embed/demo.compute_80.kiln", "-o", "ptx.fatbin")
    return project


def test_the_driver_loads_an_exported_fatbin(built):
    assert built.run(sys.executable, "-c", DRIVER_ONLY, "all.fatbin", "ptx.fatbin").split() == ["900", "800"]


def test_imported_images_run_from_files_beside_the_program(built):
    assert f"needs the file {(built / 'demo.sm_90a.kiln').resolve()}" in run(built / "app", env=ON_GPU, status=1)
    for target, stored in (("compute_80", "800\n"), ("sm_90a", "900\n")):
        shutil.copy(built / f"build/embed/demo.{target}.kiln", built.path)
        assert run(built / "app", env=ON_GPU) == stored
