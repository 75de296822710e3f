"""Follows docs/shrink.md."""

import os

import manual
from harness import cuda_tool, inspect
from shrink_files import WHEEL, Builder, read_wheel, wheel


def test_the_guide(project, monkeypatch):
    monkeypatch.setenv("PATH", str(cuda_tool("nvcc").parent), prepend=os.pathsep)
    wheel(project / "dist" / WHEEL, {"ext/k.so": Builder(project).library("k.so").read_bytes()})
    for piece in manual.pieces("docs/shrink.md"):
        if piece["text"]:
            manual.follow(project, piece)
    assert [inspect(project / name)[0]["kind"] for name in ("out/libscale.so", "app", f"small/{WHEEL}")] == [
        "shrunk"
    ] * 3
    assert sorted(path.name for path in project.path.glob("out/*.kiln")) == [
        "libscale.ampere.kiln",
        "libscale.sm_90.kiln",
    ]
    assert any(name.startswith("ext.libs/libkiln-shim-") for name in read_wheel(project / "small" / WHEEL))
