"""The GPU benchmarks that run an example: Triton's launches, tuned dispatch, and NVSHMEM's two forms."""

import importlib.util
import json
import os
import shutil
import site
import statistics
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from common import BENCH, JOBS, KILN, WORK, Row, Unavailable, nvcc, timed, tool

SHAPES = "64x64x64 128x128x128 256x256x256 1024x1024x1024 4096x4096x512 16x4096x1024 4096x32x1024".split()


def make(example: str, *arguments: str) -> Path:
    """In a copy, which stays, so that another run builds only what has changed."""
    tool("nvidia-smi")
    folder = WORK / example
    shutil.copytree(BENCH.parents[1] / "examples" / example, folder, dirs_exist_ok=True)
    timed("env", f"PATH={KILN.parent}:{os.environ['PATH']}", "make", JOBS, *arguments, cwd=folder)
    return folder


def triton() -> Iterator[Row]:
    if not (importlib.util.find_spec("triton") and importlib.util.find_spec("torch")):
        raise Unavailable("Triton or PyTorch is not installed")
    folder = make("triton", "build/libcompare.so", "ops.targets=sm_90", f"KILN_PYTHON={sys.executable}")
    for line in timed(sys.executable, "compare.py", "cost", "build/libcompare.so", cwd=folder).output.splitlines()[-3:]:
        name, ours, theirs = line.split()
        yield Row(f"a launch of Triton's {name}", "µs", float(ours), float(theirs), "Triton's JIT")


def tuning() -> Iterator[Row]:
    (WORK / "tuned_gemm/blas.tuning").unlink(missing_ok=True)
    make("tuned_gemm", "tune", "blas.targets=sm_90", f"SHAPES={' '.join(SHAPES)}")
    folder = make("tuned_gemm", "blas.targets=sm_90")
    times: dict[str, dict[str, float]] = defaultdict(dict)
    for line in timed("build/compare", *SHAPES, cwd=folder).output.splitlines():
        shape, choice, time = line.split()
        times[choice][shape] = float(time)
    tuned = times.pop("tuned")
    for shape in SHAPES:
        yield Row(f"tuned GEMM, {shape}", "µs", tuned[shape], min(each[shape] for each in times.values()), "the shape's best variant")
    means = {choice: statistics.geometric_mean(each.values()) for choice, each in times.items()}
    single = min(means, key=means.__getitem__)
    yield Row("tuned GEMM, geometric mean", "µs", statistics.geometric_mean(tuned.values()), means[single], f"the best single variant, {single}")


def nvshmem() -> Iterator[Row]:
    places = [os.environ.get("NVSHMEM_HOME", "/usr/local/nvshmem"), *(f"{folder}/nvidia/nvshmem" for folder in site.getsitepackages())]
    home = next((place for place in places if Path(place, "include/nvshmem.h").exists()), None)
    if not home:
        raise Unavailable("NVSHMEM is not installed; set NVSHMEM_HOME")
    folder = make("nvshmem", f"NVSHMEM_HOME={home}", f"NVCC={nvcc()}")
    kernels = json.loads(timed(KILN, "inspect", "--json", "build/ring", cwd=folder).output)["packs"][0]["kernels"]
    registers = {kernel["name"]: kernel["usage"][0]["registers"] for kernel in kernels}
    yield Row("NVSHMEM put, whole program: registers", "", registers["put_whole"], registers["put_linked"], "relocatable")
    lines = timed("env", "NVSHMEM_REMOTE_TRANSPORT=none", "build/ring", cwd=folder).output.splitlines()
    times = {line.split()[0]: float(line.split()[2]) for line in lines if line.startswith("put_")}
    yield Row("NVSHMEM put of 16 MiB, whole program", "µs", times["put_whole"], times["put_linked"], "relocatable")
