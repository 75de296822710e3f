"""Time and memory at 100,000 kernels beside ten times those at 10,000: a ratio of 1 is linear."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from common import KILN, PREFIX, WORK, Row, timed, tool

SMALL, LARGE = 10_000, 100_000


def cost(folder: Path, *command: str | Path) -> tuple[float, float]:
    """CPU milliseconds, and the most megabytes that any one process held: the least of three runs.

    GNU time starts the command, since a child of Python starts out as large as Python is.
    """
    runs = []
    for _ in range(3):
        shutil.rmtree(folder / "build", ignore_errors=True)
        cpu = timed(tool("time"), "-f", "%M", "-o", "peak", *command, cwd=folder).cpu
        runs.append((cpu * 1000, int((folder / "peak").read_text()) / 1024))
    return min(run[0] for run in runs), min(run[1] for run in runs)


def costs(kernels: int) -> dict[str, tuple[float, float]]:
    folder = WORK / "scaling"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "k.ptx").write_text(".version 8.0\n.target sm_80\n.address_size 64\n" + "".join(
        f"\t// .globl\tkernel\n.visible .entry _ZN2ns6kernelILi{n}EEEvPfi(.param .u64 p, .param .u32 n)\n"
        f"{{\n\t.reg .b64 %a;\n\tld.param.u64 %a, [p];\n\tst.u32 [%a], {n};\n\tret;\n}}\n" for n in range(kernels)))
    (folder / "Makefile").write_text(
        f"KILN_LIBS := k\nk.sources := k.ptx\nk.targets := compute_80\nk.compress := fast\ninclude {PREFIX}/share/kiln/kiln.mk\n")
    measured = {
        "rewrite": cost(folder, KILN, "rewrite", "k.ptx", "--hide", "ns::*", "-o", "out.ptx"),
        "pack": cost(folder, KILN, "pack", "--compress", "fast", "-o", "k.kiln", "k.ptx"),
        "verify": cost(folder, KILN, "verify", "k.kiln"),
        "inspect": cost(folder, KILN, "inspect", "--json", "-o", "k.json", "k.kiln"),
        "select": cost(folder, KILN, "select", "k.kiln", "sm_90"),
        "make": cost(folder, "make", "-s", "kernels"),
    }
    shutil.rmtree(folder)
    return measured


def scaling() -> Iterator[Row]:
    small, large = costs(SMALL), costs(LARGE)
    for step in small:
        for column, (what, unit) in enumerate((("CPU time", "ms"), ("memory", "MB"))):
            yield Row(f"100,000 kernels: {step}, {what}", unit, large[step][column], small[step][column] * LARGE / SMALL, "10 × 10,000 kernels")
