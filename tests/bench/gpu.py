"""`make bench-gpu`: launches, on an NVIDIA GPU."""

import statistics
from collections.abc import Callable, Iterator
from pathlib import Path

import examples
import workloads
from common import BENCH, Row, kiln_flags, nvcc, timed, tool
from workloads import Workload

ROUNDS = 11


def link(load: Workload, output: str, *inputs: str | Path) -> None:
    timed(nvcc(), "-O2", "-Ibuild/embed", *inputs, "-lcuda", "-o", output, cwd=load.folder)


def with_kiln() -> list[str]:
    flags = kiln_flags()
    return ["-DWITH_KILN", "build/embed/libk.a", *(flag for flag in flags if not flag.startswith("-Wl"))]


def launch() -> Iterator[Row]:
    tool("nvidia-smi")
    load = workloads.plain(1, 16, "launch").create()
    load.kiln()
    link(load, "launch", BENCH / "launch.c", *with_kiln())
    for line, stream in zip(timed("./launch", cwd=load.folder).output.splitlines(), ("a stream", "the default stream")):
        ours, theirs = (float(word) for word in line.split())
        yield Row(f"a launch on {stream}", "µs", ours, theirs, "cuLaunchKernel")


def first_launch() -> Iterator[Row]:
    """A fresh process each time, whose context already exists: from the call to the kernel's end."""
    tool("nvidia-smi")
    for files, kernels in ((64, 16), (4, 256)):
        load = workloads.plain(files, kernels, f"first-{kernels}").create()
        load.nvcc("o", f"-c --compress-mode=size {load.gencodes()}")
        link(load, "cudart", BENCH / "first_launch.cu", *(f"{name}.o" for name in load.sources))
        split = 0 if kernels > 32 else 4
        variants: dict[str, list[str]] = {"": [], ", smallest": ["k.compress=smallest"], f", split := {split}": [f"k.split={split}"]}
        for number, settings in enumerate(variants.values()):
            load.kiln(*settings)
            link(load, f"kiln{number}", BENCH / "first_launch.cu", *with_kiln())
        commands = [["./cudart"], ["./kiln0"], ["./cudart", "started"], *([f"./kiln{number}", "started"] for number in range(len(variants)))]
        rounds = [[float(timed(*argv, cwd=load.folder).output) for argv in commands] for _ in range(ROUNDS)]
        cold, ours_cold, started, *ours = (statistics.median(column) for column in zip(*rounds))
        measure = f"first launch, {kernels} kernels a file"
        yield Row(f"{measure}, with the runtime's start", "µs", ours_cold, cold, "cudart")
        for label, median in zip(variants, ours):
            yield Row(measure + label, "µs", median, started, "cudart, started beforehand")


GPU: dict[str, Callable[[], Iterator[Row]]] = {
    "launch": launch, "first-launch": first_launch,
    "triton": examples.triton, "tuning": examples.tuning, "nvshmem": examples.nvshmem}
