"""Builds the Vulkan example, and a program beside it that shares an image."""

import shutil

import pytest

from harness import ROOT, STRICT, TESTS, cuda_tool, run
from stub_programs import flags

VULKAN = "-l:libvulkan.so.1"


def need_vulkan():
    if "error" in run("cc", "-fsyntax-only", "-include", "vulkan/vulkan.h", "-x", "c", "/dev/null", status=None):
        pytest.skip("Vulkan's headers are not installed; `make test` sets them up where it can")


def build_example(project):
    need_vulkan(), cuda_tool("nvcc")
    shutil.copytree(ROOT / "examples/vulkan", project.path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("build"))
    project.make("KILN_LIBS=ramp paint", "ramp.targets=sm_90", "paint.targets=sm_90", f"CFLAGS=-O2 {' '.join(STRICT)}",
                 f"paint.sources={TESTS}/programs/interop/paint.cu", "build/share_buffer", "kernels")
    project.run("cc", "-std=c11", *STRICT, "-I.", "-Ibuild/embed", TESTS / "programs/interop/vulkan_image.c", "graphics.c",
                "build/embed/libpaint.a", *flags("kiln-interop"), VULKAN, "-o", "build/share_image")
    return project
