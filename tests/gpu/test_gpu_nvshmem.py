"""examples/nvshmem with the real library, as one PE."""

import os
import site
from pathlib import Path

import pytest

from harness import cuda_tool
from test_gpu import pytestmark  # noqa: F401


def test_both_forms_put(project):
    places = [os.environ.get("NVSHMEM_HOME", "/usr/local/nvshmem"), *(f"{folder}/nvidia/nvshmem" for folder in site.getsitepackages())]
    home = next((place for place in places if Path(place, "include/nvshmem.h").exists()), None)
    if not home:
        pytest.skip("NVSHMEM is not installed; set NVSHMEM_HOME")
    project.example("nvshmem").make("build/ring", f"NVSHMEM_HOME={home}", f"NVCC={cuda_tool('nvcc')}")
    output = project.run("build/ring", env={"NVSHMEM_REMOTE_TRANSPORT": "none"}, timeout=60)
    print(f"\n{output}")
    for module in ("linked", "whole"):
        assert [output.count(text) for text in (f"initialising module {module}", f"put_{module} ok", f"finalised module {module}")] == [1] * 3
