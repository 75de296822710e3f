"""The Python package on a GPU, with PyTorch, CuPy, JAX and Triton's kernels; and examples/fused."""

import importlib.util
import sys

import pytest

from fused_example import build_wheel, check_with_torch
from harness import TESTS, run
from python_package import package_path
from test_gpu import pytestmark  # noqa: F401


def need_module(name):
    if not importlib.util.find_spec(name):
        pytest.skip(f"Python's {name} is not installed")


def check(framework, pack):
    output = run(sys.executable, TESTS / "programs/python/frameworks.py", framework, pack, timeout=120,
                 env={"PYTHONPATH": package_path(), "XLA_PYTHON_CLIENT_PREALLOCATE": "false"})
    assert f"ok {framework}" in output.splitlines()


@pytest.fixture(scope="module")
def arrays(module_project):
    module_project.library({TESTS / "programs/kernels/arrays.cu": None}, "sm_90 host").make()
    return module_project / "build/embed/demo.kiln"


@pytest.mark.parametrize("framework", ["torch", "cupy", "jax"])
def test_a_frameworks_arrays_and_streams(arrays, framework):
    need_module(framework)
    check(framework, arrays)


def test_tritons_kernels(project):
    need_module("triton")
    project.example("triton").make("kernels", "ops.targets=sm_90", f"KILN_PYTHON={sys.executable}")
    check("triton", project / "build/embed/ops.kiln")


def test_the_fused_example_in_a_graph_and_under_torch_compile(project):
    need_module("torch")
    build_wheel(project, "sm_90 host")
    assert check_with_torch(project, "cuda") == ["shapes", "halves", "refusals", "current_stream", "graph", "compiled"]
