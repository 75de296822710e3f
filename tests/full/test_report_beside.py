"""inspect, diff and doctor on a library whose images are in files beside it, and on its parts."""

import shutil

import pytest

from harness import NO_DRIVERS, fill, inspect, run


@pytest.fixture(scope="module")
def built(module_project):
    module_project.library({"k.cu": fill("k")}, "sm_80 sm_90 compute_80 host").make()
    shutil.copy(module_project / "build/embed/demo.kiln", module_project / "whole.kiln")
    module_project.make("kernels", "demo.beside=sm_* host")
    shutil.copytree(module_project / "build/embed", module_project / "some", ignore=shutil.ignore_patterns("*.sm_90.kiln", "*.host.kiln"))
    return module_project


def test_installed_files_are_read_and_counted(built):
    pack, files = built.pack(), list(built.path.glob("build/embed/demo.*.kiln"))
    assert [image["file"] for image in pack["images"]] == ["demo.sm_80.kiln", "demo.sm_90.kiln", None, "demo.host.kiln"]
    assert pack["space"]["beside_bytes"] == sum(path.stat().st_size for path in files)
    stored = inspect(built / "build/embed/demo.sm_90.kiln")[0]["images"][0]["stored_bytes"]
    assert pack["images"][1]["stored_bytes_in_file"] == stored and {"name": "sm_90", "bytes": pack["images"][1]["bytes"], "stored_bytes": stored} in pack["space"]["targets"]
    assert pack["kernels"][0]["usage"][1]["registers"] == inspect(built / "whole.kiln")[0]["kernels"][0]["usage"][1]["registers"] > 0


def test_a_missing_file_is_named_and_costs_coverage(built):
    pack = inspect(built / "some/libdemo.a")[0]
    assert [image.get("installed") for image in pack["images"]] == [True, False, None, False]
    assert [row["level"] for row in pack["coverage"] if row["device"] in ("sm_80", "sm_90", "host")] == ["native", "jit", "none"]
    assert f"in {built / 'some/demo.sm_90.kiln'}, which is missing" in built.run("kiln", "inspect", "some/libdemo.a")
    assert '<dt>missing<dd class="warn">demo.sm_90.kiln' in built.run("kiln", "inspect", "--html", "some/libdemo.a")
    assert f"needs the file {built / 'some/demo.host.kiln'}" in run("kiln", "doctor", built / "some/libdemo.a", env=NO_DRIVERS, status=1)


def test_diff_follows_an_image_into_its_file(built):
    moved = built.run("kiln", "diff", "whole.kiln", "build/embed/demo.kiln", "--fail-on=break,coverage", "--max-register-growth=0")
    assert "file none -> demo.sm_90.kiln" in moved and "kernel k" not in moved
    lost = built.run("kiln", "diff", "build/embed/demo.kiln", "some/demo.kiln", "--fail-on=coverage", status=1)
    assert "file demo.sm_90.kiln -> demo.sm_90.kiln (missing)" in lost and "device sm_90: coverage native -> jit" in lost
    assert "no limit on growth can be checked" in built.run("kiln", "diff", "whole.kiln", "some/demo.kiln", "--max-size-growth=0", status=1)
