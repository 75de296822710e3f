"""kiln beside the tools of both CUDA 12 and CUDA 13."""

import re

import pytest

from harness import TOOLS, inspect, need, run
from small_images import image
from target_lists import planned


@pytest.mark.parametrize("toolkit, driver", [("cuda12", "12.0"), ("cuda13", "13.0")])
@pytest.mark.parametrize("target, size", [
    ("sm_75", 16), ("sm_90", 32000), ("sm_90a", 16), ("sm_100", 16), ("sm_100a", 16), ("sm_120f", 5000),
])
def test_cubins_are_read_as_cuobjdump_reads_them(project, toolkit, driver, target, size):
    name = image(project, target, "k.sm_86.cubin", need(TOOLS / toolkit / "bin/ptxas"), size)
    project.run("kiln", "pack", "-o", "p.kiln", name)
    found = inspect(project / "p.kiln")[0]
    assert (found["images"][0]["target"], found["images"][0]["min_driver"]) == (target, driver)
    dump = project.run(need(TOOLS / toolkit / "bin/cuobjdump"), "-elf", name)
    theirs = sorted((int(o, 16), int(s, 16)) for o, s in re.findall(r"Offset\s*: (0x\w+)\s+Size\s*: (0x\w+)", dump))
    assert [(p["offset"], p["size"]) for p in found["kernels"][0]["params"]] == theirs


@pytest.mark.parametrize("toolkit", ["cuda12", "cuda13"])
@pytest.mark.parametrize("word", ["all", "all-major"])
def test_the_sets_are_nvccs_own(toolkit, word):
    nvcc = need(TOOLS / toolkit / "bin/nvcc")
    images = re.findall(r"kind=(elf|ptx),sm=(\d+)", run(nvcc, "--dryrun", f"-arch={word}", "-fatbin", "x.cu"))
    theirs = {f"{'sm' if kind == 'elf' else 'compute'}_{number}" for kind, number in images}
    assert len(theirs) > 5 and set(planned(word, f"NVCC={nvcc}")) == theirs
