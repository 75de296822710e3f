"""Which device a library takes, and the launch rules that follow from the image that it gets."""

import pytest

from harness import NO_DRIVERS, TESTS, TOOLS, cuda_tool, fill, need

ROCM7 = TOOLS / "rocm7"
CHOOSE = r"""
#include "demo.h"
#include <stdio.h>
int main(void) {
    kiln_device *device;
    kiln_device_info info;
    kiln_status status = demo_kiln_device_open(&device);
    if (status == KILN_OK)
        status = kiln_device_describe(device, &info);
    printf("%d %s", status, status ? kiln_last_error() : info.id);
}
"""
LAUNCH = f"""
#include "demo.h"
#include "{TESTS}/doubles/double.h"
#include "expect.h"
#include <dlfcn.h>
int main(int argc, char **argv) {{
    kiln_device *device;
    kiln_kernel *kernel;
    kiln_image_info image;
    kiln_launch_option options[] = {{{{KILN_LAUNCH_PROGRAMMATIC, {{.number = 1}}}}, {{KILN_LAUNCH_CLUSTER, {{.dims = {{2, 1, 1}}}}}}}};
    kiln_launch_config config = {{{{2, 1, 1}}, {{1, 1, 1}}, 0, NULL, options, (uint32_t)argc}};
    (void)argv;
    OK(demo_kiln_device_open(&device));
    OK(demo_kiln_kernel("k", &kernel));
    OK(kiln_kernel_image(device, kernel, &image));
    OK(demo_k(device, &config, NULL));
    double_counters *driver = dlsym(dlopen(getenv("DOUBLE"), RTLD_NOW), "double_state");
    printf("%s %s %d %d %d", image.module_name, image.target, image.can_overlap, driver->programmatic, driver->cluster);
}}
"""


def rocm6_double(project, devices):
    project.run("cc", "-shared", "-fPIC", "-D__HIP_PLATFORM_AMD__", "-DDOUBLE_ROCM6", TESTS / "doubles/hip.c", "-o", "hip.so")
    return project.double("hip", devices)


@pytest.fixture(scope="module")
def chooser(module_project):
    module_project.library({"k.cu": fill("k")}, "sm_90 gfx90a host").make()
    module_project.link(module_project.write("app.c", CHOOSE))
    return module_project


@pytest.mark.parametrize("vendor, devices, more, expected", [
    ("cuda", "sm_75 sm_90", {}, "0 cuda:1"),
    ("hip", "gfx1100 gfx90a", {}, "0 hip:1"),
    ("cuda", "sm_75", {}, "0 host"),
    ("cuda", "", {}, "0 host"),
    ("hip", "", {}, "0 host"),
    ("cuda", "sm_90", {"DOUBLE_BROKEN": 1, "KILN_DEVICE": "host"}, "0 host"),
])
def test_the_best_device_that_has_images_is_taken(chooser, vendor, devices, more, expected):
    assert chooser.run("./app", env={**chooser.double(vendor, devices), **more}) == expected


@pytest.mark.parametrize("vendor, device, more, status, words", [
    ("cuda", "sm_90", {"DOUBLE_BROKEN": 1}, 10, "cuInit failed"),
    ("hip", "gfx90a", {"DOUBLE_BROKEN": 1}, 10, "hipGetDeviceCount failed"),
    ("cuda", "sm_90", {"DOUBLE_VERSION": 11080}, 5, "this one is for 11.8"),
    ("cuda", "sm_90", {"KILN_CUDA_LIBRARY": "./app.c"}, 3, "app.c"),
])
def test_a_broken_driver_is_reported_and_not_passed_over(chooser, vendor, device, more, status, words):
    output = chooser.run("./app", env={**chooser.double(vendor, device), **more})
    assert output.startswith(f"{status} ") and words in output and "KILN_DEVICE=host" in output


def test_a_device_must_suit_every_module(project):
    """In the pack's order, the kernels go back and forth between the two modules."""
    project.write("old.cu", fill("a") + fill("c"))
    project.write("new.cu", fill("b") + fill("d"))
    cubins = ["old.sm_80.cubin", "old.sm_90.cubin", "new.sm_90.cubin"]
    for cubin in cubins:
        module, target, _ = cubin.split(".")
        project.run(cuda_tool("nvcc"), "-cubin", f"-arch={target}", f"{module}.cu", "-o", cubin)
    project.run("kiln", "pack", "-o", "mixed.kiln", *cubins)
    assert project.run("kiln", "select", "mixed.kiln", "sm_90") == "new sm_90\nold sm_90\n"
    assert "no image of 'b' that runs on sm_80" in project.run("kiln", "select", "mixed.kiln", "sm_80", status=1)


def test_with_no_driver_it_is_the_cpu(chooser):
    assert chooser.run("./app", env=NO_DRIVERS) == "0 host"


def test_a_program_links_no_stream_calls_that_it_does_not_make(chooser):
    symbols = chooser.run("nm", "app")
    assert "kiln_library_device_open" in symbols and "kiln_cuda_streams" not in symbols and "kiln_memset" not in symbols
    assert b"cuMemHostAlloc" not in (chooser / "app").read_bytes()


@pytest.mark.parametrize("targets, more, expected", [
    ("sm_90", "", "k sm_90 1 1 0"),
    ("compute_90", "", "k compute_90 1 1 0"),
    ("compute_80", "", "k compute_80 0 0 0"),
    ("sm_80 sm_90", "demo.share := all", "k sm_90 0 0 0"),
])
def test_only_code_that_can_wait_is_overlapped(project, targets, more, expected):
    project.library({"k.cu": fill("k")}, targets, more).make()
    project.link(project.write("app.c", LAUNCH))
    assert project.run("./app", env=project.double("cuda", "sm_90")) == expected


def test_amd_launches_clusters_where_the_gpu_has_them(project):
    rocm7 = f"HIP_PATH := {ROCM7}\nKILN_CLANG := {need(TOOLS / 'clang23/bin/clang-23')}"
    project.library({"k.cu": fill("k")}, "gfx1250", rocm7).make()
    project.link(project.write("app.c", LAUNCH))
    env = {**rocm6_double(project, "gfx1250"), "DOUBLE_VERSION": 70200000}
    assert project.run("./app", "in clusters", env=env) == "k gfx1250 0 0 211"


@pytest.mark.parametrize("version", [60140093, 60241133])
def test_a_graphs_scratch_outlives_the_graph_before_rocm_6_2(project, version):
    project.library({TESTS / "programs/kernels/scratch/blocks.cu": None}, "gfx90a").make()
    project.link(TESTS / "programs/pool.c")
    env = {**rocm6_double(project, "gfx90a"), "DOUBLE_VERSION": version}
    assert project.run("./app", "a_graph_owns_its_buffer", env=env) == "ok a_graph_owns_its_buffer\n"
