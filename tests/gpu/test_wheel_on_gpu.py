"""examples/fused: the shared library, in its wheel, called from PyTorch on a GPU."""

import importlib.util
import sys

import pytest

from fused_example import build_wheel, check_with_torch
from test_gpu import pytestmark  # noqa: F401


def test_the_wheel_on_pytorchs_tensors_stream_and_graph(project):
    if not importlib.util.find_spec("torch"):
        pytest.skip("PyTorch is not installed")
    wheel = build_wheel(project, "sm_90 host")
    output = check_with_torch(project, sys.executable, "cuda")
    print(f"\n{wheel.name}: {wheel.stat().st_size} bytes\n{output}")
    assert [line for line in output.splitlines() if line.startswith("ok ")] == [
        "ok shapes", "ok refusals", "ok current_stream", "ok graph"]
