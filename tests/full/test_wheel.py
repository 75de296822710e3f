"""pip installs kiln; then the Python guide and examples/fused are built with that installation alone."""

import os
import re
import shutil
import sys
import tarfile
import zipfile

import pytest

import manual
from fused_example import build_wheel, check_with_torch
from harness import NO_DRIVERS, ROOT, inspect, need, run
from python_package import PIP


@pytest.fixture(scope="module")
def installed(module_project, prefix):
    """The wheel is built from a git URL, of a repository that holds the source archive's files. So both are whole."""
    need("git")
    project = module_project
    shutil.copytree(ROOT, project / "checkout", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info"))
    run(sys.executable, "-c", "from setuptools import build_meta; build_meta.build_sdist('..')", cwd=project / "checkout")
    (archive,) = project.path.glob("kiln-*.tar.gz")
    with tarfile.open(archive) as source:
        source.extractall(project.path)
    repository = project / archive.name.removesuffix(".tar.gz")
    for command in (["init"], ["add", "."], ["-c", "user.name=kiln", "-c", "user.email=kiln@localhost", "commit", "-m", "kiln"]):
        run("git", *command, cwd=repository)
    project.run(*PIP, "wheel", "--no-index", "--no-build-isolation", f"git+file://{repository}", env={"CFLAGS": "-O0"})
    (project.wheel,) = project.path.glob("*.whl")
    project.run(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "venv")
    project.run("venv/bin/python3", *PIP[1:], "install", "--no-index", project.wheel)
    others = [folder for folder in os.environ["PATH"].split(":") if folder != f"{prefix}/bin"]
    project.env = {"PATH": ":".join([str(project / "venv/bin"), *others]), "PKG_CONFIG_PATH": ""}
    return project


@pytest.fixture
def activated(installed, monkeypatch):
    for name, value in installed.env.items():
        monkeypatch.setenv(name, value)
    return installed


def test_one_wheel_serves_every_later_python(installed):
    assert re.fullmatch(r"kiln-[\d.]+-cp311-abi3-linux_\w+\.whl", installed.wheel.name)
    names = zipfile.ZipFile(installed.wheel).namelist()
    assert {"kiln/_native.abi3.so", "kiln/_native.pyi", "kiln/py.typed", "kiln/prefix/include/kiln.hpp"} <= set(names)


def test_the_command_and_the_package(activated):
    version = activated.run("python3", "-c", "import kiln; print('kiln', kiln.__version__)", env=NO_DRIVERS)
    assert activated.run("kiln", "--version") == version
    assert activated.run("kiln", "--print-makefile").startswith(str(activated / "venv"))
    assert "unknown command" in activated.run("kiln", "nonsense", status=2)


def test_the_guide(activated, project):
    guide = (ROOT / "docs/python.md").read_text()
    blocks = [piece for piece in manual.pieces("docs/python.md")
              if piece["text"] and guide.index("## A first kernel") < piece.start() < guide.index("## Calling a kernel")]
    assert [piece["name"] for piece in blocks] == ["ops.cu", "Makefile", "app.py", None] and blocks[-1]["printed"]
    for piece in blocks:
        manual.follow(project, piece)


def test_the_fused_example(activated, project):
    pytest.importorskip("torch")
    wheel = build_wheel(project, "sm_90 gfx90a host")
    assert re.fullmatch(r"fused-1.0.0-py3-none-linux_\w+\.whl", wheel.name)
    assert [image["target"] for image in inspect(project / "site/fused/ops.kiln")[0]["images"]] == ["sm_90", "gfx90a", "host"]
    assert check_with_torch(project, "cpu") == ["shapes", "halves", "refusals"]
