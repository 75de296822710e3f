"""A launch from Python, beside Triton's JIT, CuPy's RawKernel and a compiled PyTorch extension."""

import importlib.util
import json
import os
import sys
from collections.abc import Iterator

from common import BENCH, JOBS, KILN, PREFIX, WORK, Row, Unavailable, timed, tool

PROGRAMS = BENCH.parent / "programs/python"


def launch() -> Iterator[Row]:
    tool("nvidia-smi")
    if not all(importlib.util.find_spec(name) for name in ("torch", "triton", "cupy")):
        raise Unavailable("PyTorch, Triton or CuPy is not installed")
    root, folder = BENCH.parents[1], WORK / "python"
    folder.mkdir(parents=True, exist_ok=True)
    timed("make", JOBS, "python", f"BUILD={os.path.relpath(PREFIX, root)}", f"PYTHON={sys.executable}", "-o", "all", cwd=root)
    (folder / "add.cu").write_bytes((PROGRAMS / "add.cu").read_bytes())
    settings = "KILN_LIBS := ops\nops.sources := add.cu\nops.targets := sm_90\n"
    (folder / "Makefile").write_text(f"{settings}include $(shell {KILN} --print-makefile)\n")
    timed("make", "kernels", cwd=folder)
    output = timed("env", f"PYTHONPATH={PREFIX / 'python'}", sys.executable, PROGRAMS / "launch_cost.py",
                   "build/embed/ops.kiln", "extension", cwd=folder).output
    cost = json.loads(output.splitlines()[-1])
    for peer, name in [("Triton", "Triton's JIT"), ("RawKernel", "CuPy's RawKernel"), ("extension", "a compiled PyTorch extension")]:
        yield Row("a launch from Python with three tensors", "µs", cost["kiln"], cost[peer], name)
    yield Row("the same, choosing a template's instance", "µs", cost["kiln, template"], cost["extension"], "a compiled PyTorch extension")
    yield Row("a launch from Python with three CuPy arrays", "µs", cost["kiln, CuPy"], cost["RawKernel"], "CuPy's RawKernel")


GPU = {"python": launch}
