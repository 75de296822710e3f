"""Builds examples/fused outside the checkout, for the tests with and without a GPU."""

import sys
import zipfile

from harness import TESTS, need_targets, run
from python_package import PIP, package_path


def build_wheel(project, targets):
    """Returns the wheel, which is also unpacked in site/."""
    need_targets(targets)
    project.example("fused").run(*PIP, "wheel", "--no-index", "--no-build-isolation", ".", env={"TARGETS": targets})
    (wheel,) = project.path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(project / "site")
    return wheel


def check_with_torch(project, device):
    """The names of the checks that passed."""
    output = run(sys.executable, TESTS / "programs/fused_torch.py", device, env={"PYTHONPATH": f"{project / 'site'}:{package_path()}"}, timeout=300)
    return [line.removeprefix("ok ") for line in output.splitlines() if line.startswith("ok ")]
