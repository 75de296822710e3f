"""AMD builds with ROCm 7's headers and the newest clang, and with those beside older ones."""

import os
import re

import pytest

from harness import TESTS, TOOLS, demo_make, fill, inspect, need, run

LLVM = 'target triple = "amdgcn-amd-amdhsa"\ndefine amdgpu_kernel void @k() { ret void }\n'
WANTS_ROCM_7 = "#include <hip/hip_version.h>\nstatic_assert(HIP_VERSION_MAJOR == 7);\n"


@pytest.fixture
def rocm():
    return need(TOOLS / "rocm7/include/hip/hip_version.h").parents[2]


@pytest.fixture
def clang():
    return need(TOOLS / "clang23/bin/clang-23")


def front_ends(output):
    return {os.path.basename(line.split()[0]) for line in output.splitlines() if " -x hip " in line}


def test_the_demos_matrix(project, prefix, rocm, clang):
    targets = ["gfx942"]
    demo_make(project, prefix, "kiln-matrix", f"KILN_MATRIX_HIP={clang}={rocm}", f"KILN_MATRIX_TARGETS={' '.join(targets)}")
    (archive,) = (project / "build/matrix").glob("*clang-23*/embed/libdemo.a")
    assert [image["target"] for image in inspect(archive)[0]["images"]] == targets * 7
    run("kiln", "extract", archive, "-o", project / "out")
    assert "clang version 23" in run("readelf", "-p", ".comment", project / "out/gemm.gfx942.hsaco")


@pytest.mark.parametrize("launcher", ["", TOOLS / "caches/bin/ccache"])
def test_the_newest_clang_lists_the_headers_that_it_read(project, rocm, clang, launcher):
    env = {"CCACHE_DIR": project / "cache"}
    project.write("value.h", "#define VALUE 1\n")
    project.library({"k.cu": WANTS_ROCM_7 + '#include "value.h"\n' + fill("k", "VALUE")}, "gfx1201",
                    f"KILN_CLANG := {clang}\nHIP_PATH := {rocm}\nKILN_LAUNCHER := {launcher and need(launcher)}")
    project.make(env=env)
    first = project.pack()["fingerprint"]
    if launcher:
        project.run("rm", "-r", "build")
        project.make(env=env)
    project.write("value.h", "#define VALUE 2\n")
    project.make(env=env)
    assert project.pack()["fingerprint"] != first


def test_scratch_is_planned_in_the_newest_clangs_ir(project, rocm, clang):
    project.library({TESTS / "programs/kernels/scratch/blocks.cu": None}, "gfx1250", f"KILN_CLANG := {clang}\nHIP_PATH := {rocm}").make()
    assert re.search(r"scratch: \d+ bytes a block", project.run("kiln", "inspect", "build/embed/demo.kiln"))


def test_a_clang_that_cannot_compile_the_installed_headers_is_passed_over(project, clang):
    project.library({"k.cu": fill("k")}, "gfx942")
    assert front_ends(project.make("kernels", "V=1", env={"PATH": f"{os.environ['PATH']}:{clang.parent}"})) == {"clang-19"}
    assert "clang-23: it cannot compile with HIP 5.2" in project.make("kernels", f"KILN_CLANG={clang}", status="fail")


def test_hip_path_comes_before_the_systems_headers(project, rocm):
    """Debian's hipcc cannot compile these headers, and clang 19 cannot read their bitcode."""
    project.library({"k.cu": WANTS_ROCM_7 + fill("k")}, "gfx90a", f"HIP_PATH := {rocm}")
    assert front_ends(project.make("kernels", "V=1")) == {"clang-19"}


def test_relocatable_code_needs_a_linker_as_new_as_its_clang(project, rocm, clang):
    project.write("bin/clang-23", f'#!/bin/sh\nexec {clang} "$@"\n').chmod(0o755)
    project.library({"k.cu": fill("k")}, "gfx942", f"KILN_CLANG := bin/clang-23\nHIP_PATH := {rocm}\ndemo.relocatable := k.cu")
    assert "an ld.lld as new as itself" in project.make(status="fail")


def test_the_newest_generic_targets_are_built_and_selected(project, clang):
    project.library({"k.ll": LLVM}, "gfx11-generic gfx11-7-generic gfx13-generic amdgcnspirv", f"KILN_CLANG := {clang}")
    assert "amdgcnspirv" in project.make()
    for device, image in (("gfx1151", "gfx11-generic"), ("gfx1172", "gfx11-7-generic"), ("gfx1310", "gfx13-generic")):
        assert image in project.run("kiln", "select", "build/embed/demo.kiln", device).split()
