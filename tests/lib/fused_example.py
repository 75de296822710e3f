"""Builds examples/fused outside the checkout, for the tests with and without a GPU."""

import os
import shutil
import sys
import zipfile

from harness import ROOT, TESTS, need_targets, run


def build_wheel(project, targets):
    """Returns the wheel, which is also unpacked in site/. Needs nothing but make and Python itself."""
    need_targets(targets)
    shutil.copytree(ROOT / "examples/fused", project.path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("build"))
    project.make("wheel", f"TARGETS={targets}", f"PYTHON={sys.executable}", "CFLAGS=-O2 -Wall -Wextra -Wpedantic -Werror")
    (wheel,) = (project / "build").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(project / "site")
    return wheel


def check_with_torch(project, python, device):
    path = os.pathsep.join(filter(None, [str(project / "site"), os.environ.get("PYTHONPATH")]))
    return run(python, TESTS / "programs/fused_torch.py", device, env={"PYTHONPATH": path}, timeout=300)
