"""Every block of these guides, exactly as printed."""

import os

import pytest

from harness import cuda_tool, need, need_targets
from manual import first_project, follow, pieces


@pytest.mark.parametrize("page", ["cmake", "kernels"])
def test_guide(project, page, monkeypatch):
    need_targets("sm_80 gfx90a")
    need("cmake")
    need("ninja")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{cuda_tool('nvcc').parent}")
    first_project(project)
    blocks = [piece for piece in pieces(f"docs/{page}.md") if not piece["inline"]]
    assert any(block["printed"] for block in blocks)
    for block in blocks:
        follow(project, block)
