"""The rewriter on what compilers make of CUB, CUTLASS and rocPRIM: the benchmarks' own sources.

One source and target of each, or all of them with KILN_TEST_ALL=1.
"""

import os
import re
import sys

import pytest

from harness import ROOT, bindings, cuda_tool, need

sys.path.insert(0, str(ROOT / "tests/bench"))
import workloads  # noqa: E402

ALL = bool(os.environ.get("KILN_TEST_ALL"))
LOCAL_STATE = "static __device__ int launches;\n__global__ void count(int *out) { *out = ++launches; }\n"
LINKAGE = re.compile(rb"(\.visible|\.weak|internal|private|protected|hidden|weak_odr|linkonce_odr) ")


def assemble(project, name, target):
    """Each symbol's binding, and the bytes of each section of code."""
    if name.endswith(".ptx"):
        project.run(cuda_tool("ptxas"), f"-arch={target}", name, "-o", "image")
    else:
        project.run(need("llc-19"), "-O2", "-filetype=obj", "-function-sections", f"-mcpu={target}", name, "-o", "image")
    image = (project / "image").read_bytes()
    sections = re.findall(r"\] (\.text\S*) +PROGBITS +\w+ (\w+) (\w+)", project.run(need("llvm-readelf-19"), "-SW", "image"))
    return bindings(project / "image"), {name: image[int(at, 16):][:int(size, 16)] for name, at, size in sections}


@pytest.mark.parametrize("library", ["cub", "cutlass", "rocprim"])
def test_rewrites_change_bindings_and_no_instruction(project, library):
    try:
        load = getattr(workloads, library)()
    except workloads.Unavailable as why:
        pytest.skip(str(why))
    sources, targets = load.sources, load.targets
    if not ALL:
        name, text = list(sources.items())[-1]
        first = text.index("\n", text.index("template __global__"))
        sources, targets = {name: text[:first + 1]}, targets[1:2]
    sources = {name: text + LOCAL_STATE for name, text in sources.items()}
    project.library(sources, " ".join(targets), f"demo.flags := {load.flags}\ndemo.compress := none\nKILN_CLANG := clang-19").make()
    found = [path for name in sources for path in project.path.glob(f"build/kiln/demo/*/{name}.*") if path.name in (f"{name}.ptx", f"{name}.ll")]
    assert len(found) >= len(sources)
    for path in found:
        original, suffix = path.read_bytes(), path.suffix
        project.run("kiln", "rewrite", path, "-o", f"same{suffix}")
        assert (project / f"same{suffix}").read_bytes() == original
        project.run("kiln", "rewrite", path, "-o", f"exported{suffix}", "--export", "*")
        assert LINKAGE.sub(b"", (project / f"exported{suffix}").read_bytes()) == LINKAGE.sub(b"", original)
        (before, old_code), (after, new_code) = (assemble(project, f"{name}{suffix}", path.parent.name) for name in ("same", "exported"))
        assert [(before[name], after[name]) for name in before if name.endswith("launches")] == [("LOCAL", "GLOBAL")]
        assert new_code == old_code and max(map(len, old_code.values())) > 1000
