"""examples/triton beside Triton's JIT, from the source and from the JIT's own cache."""

import importlib.util
import sys

import pytest

from test_gpu import pytestmark  # noqa: F401

SAME = ["matmul same", "softmax same", "scale_tiles same"]


def test_the_same_bits_as_the_jit(project):
    if not (importlib.util.find_spec("triton") and importlib.util.find_spec("torch")):
        pytest.skip("Triton or PyTorch is not installed")
    compare = sys.executable, "compare.py", "bits", "build/libcompare.so"
    cache = {"TRITON_CACHE_DIR": project / "cache"}
    project.example("triton").make("build/softmax", "build/libcompare.so", "ops.targets=sm_90", f"KILN_PYTHON={sys.executable}")
    assert project.run("build/softmax") == "0.03125\n"
    assert project.run(*compare, env=cache).splitlines()[-3:] == SAME

    project.write("Makefile", (project / "Makefile").read_text().replace("ops.sources := ops.py", "ops.sources := cache")
                  .replace("ops.ops.py.signature", "unused"))
    project.make("build/libcompare.so")
    assert {image["module"] for image in project.pack("ops")["images"]} == {"matmul", "softmax", "scale_tiles"}
    assert project.run(*compare, env=cache).splitlines()[-3:] == SAME
