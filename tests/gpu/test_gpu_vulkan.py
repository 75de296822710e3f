"""Vulkan and a kiln kernel share memory on an NVIDIA GPU. Needs Vulkan's loader and headers."""

import shutil

import pytest

from vulkan_programs import build_example

pytestmark = pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs an NVIDIA GPU, and this machine has none")


@pytest.fixture(scope="module")
def built(module_project):
    return build_example(module_project)


@pytest.mark.parametrize("command, words", [
    ("share_buffer --no-semaphore", "1048576 of 1048576 values are right, ordered by the CPU"),
    ("share_buffer", "1048576 of 1048576 values are right, ordered by a semaphore"),
    ("share_image", "\n32768 texels are right"),
], ids=["buffer", "semaphore", "image"])
def test_sharing(built, command, words):
    output = built.run("stdbuf", "-oL", *f"build/{command}".split(), env={"VK_LOADER_DEBUG": "error"}, timeout=20)
    print(f"\n{output}")
    assert " is cuda:" in output and words in output
