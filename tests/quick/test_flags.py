"""Flags reach the tool that the vendor's driver would give them to, or kiln says that they cannot."""

import os
import shlex

import pytest

from harness import cuda_home, cuda_tool, fill
from macro_checks import CHECKS, FLAGS

PTX = ".version 8.0\n.target sm_80\n.address_size 64\n// a comment\n.visible .entry p(.param .u64 out) { ret; }\n"


def commands(output, tool):
    """The arguments of each run of a tool, from the output of V=1."""
    lines = [shlex.split(line) for line in output.splitlines() if line.startswith("/")]
    return [words[1:] for words in lines if os.path.basename(words[0]) == tool]


def test_a_macro_means_the_same_to_every_front_end(project):
    project.library({"k.cu": CHECKS + fill("k")}, "compute_80 gfx90a host", f"demo.flags := {FLAGS}").make()
    assert len(project.pack()["images"]) == 3


def test_flags_for_ptxas_reach_it_from_wherever_they_are_written(project):
    project.write("outer", "--threads 4 -Xcompiler -DFOO -maxrregcount=32\r\n-Xptxas --options-file=inner\r\n")
    project.write("inner", "-dlcm=cg")
    project.library({"p.ptx": PTX}, "sm_80", "demo.cuda_flags := --options-file outer\ndemo.ptxas_flags := -O1")
    env = {"NVCC_APPEND_FLAGS": "-t2 -lineinfo"}
    (ptxas,) = commands(project.make("kernels", "V=1", env=env), "ptxas")
    assert sorted(ptxas[:-3]) == sorted("-arch=sm_80 -m64 -maxrregcount=32 -dlcm=cg --generate-line-info -O1".split())
    project.write("inner", "-dlcm=ca")
    assert "-dlcm=ca" in commands(project.make("kernels", "V=1", env=env), "ptxas")[0]


@pytest.mark.parametrize("settings, warning", [
    (["demo.targets=compute_80", "demo.cuda_flags=-maxrregcount=32 -Xptxas -v"], "the ptxas flags -maxrregcount=32 do not apply"),
    (["demo.targets=compute_80", "demo.ptxas_flags=-O1"], "the ptxas flags -O1 do not apply to compute_80"),
    (["demo.cuda_flags=-gencode arch=compute_75,code=sm_75"], "ignoring -gencode arch=compute_75,code=sm_75: demo.targets chooses"),
    (["demo.cuda_flags=-dlto"], "ignoring -dlto"),
    (["demo.ptxas_flags=-arch sm_86"], "ignoring ptxas's -arch sm_86"),
    (["demo.cuda_flags=-lineinfo", "NVCC=/absent/nvcc"], "ignoring -lineinfo: only nvcc knows"),
])
def test_a_flag_that_no_tool_can_get_is_reported_once(project, settings, warning):
    output = project.library({"p.ptx": PTX}, "sm_80 sm_86").make("kernels", *settings)
    assert output.count(warning) == 1 and output.count("warning") == 1


def test_flags_that_change_nothing_pass_in_silence(project):
    project.library({"k.cu": fill("k")}, "compute_80", "demo.cuda_flags := --threads 4 -MMD -MP -Xcompiler -MMD,-MF,own.d,-fPIC -Xptxas -v")
    assert "warning" not in project.make() and not (project / "own.d").exists()


def test_a_missing_options_file_is_named(project):
    output = project.library({"p.ptx": PTX}, "sm_80", "demo.cuda_flags := -optf gone").make(status="fail")
    assert "demo.cuda_flags: gone: cannot open it" in output


def test_a_link_to_nvcc_is_followed(project):
    (project / "bin").mkdir()
    (project / "bin/nvcc").symlink_to(cuda_home() / "bin/nvcc")
    project.library({"k.cu": fill("k")}, "compute_80").make(env={"PATH": f"{project / 'bin'}:{os.environ['PATH']}"})
    assert len(project.pack()["kernels"]) == 1


def test_ptx_with_carriage_returns_alone_is_read_or_refused_by_name(project):
    cuda_tool("ptxas")
    project.library({"p.ptx": PTX}, "sm_80 compute_80").make()
    clean = (project / "build/embed/demo.kiln").read_bytes()
    project.write("p.ptx", PTX.replace("\n", "\r"))
    project.make()
    assert (project / "build/embed/demo.kiln").read_bytes() == clean
    assert "carriage return alone" in project.run("kiln", "pack", "-o", "p.kiln", "p.ptx", status=1)
