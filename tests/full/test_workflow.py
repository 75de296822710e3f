"""examples/ci/kernels.yml, the workflow that users copy."""

import os

import pytest

from harness import BUILD, ROOT, TOOLS, inspect, need, need_targets, run
from manual import first_project

WORKFLOW = ROOT / "examples/ci/kernels.yml"


def test_actionlint_accepts_it():
    assert run(need("actionlint", TOOLS / "actionlint/bin/actionlint"), WORKFLOW) == ""


@pytest.mark.parametrize("name, proof, target", [
    ("cuda12", "bin/nvcc", "sm_120"), ("cuda13", "bin/nvcc", "sm_120"), ("rocm", "lib/amdgcn/bitcode/ockl.bc", "gfx1201")])
def test_its_build_steps(project, tmp_path, prefix, name, proof, target):
    job = pytest.importorskip("yaml").safe_load(WORKFLOW.read_text())["jobs"]["matrix"]
    (row,) = [row for row in job["strategy"]["matrix"]["include"] if row["name"] == name]
    need(TOOLS / name / proof)
    need_targets(target)
    # The packages are those that set-up installs, and so the ones that this test runs with.
    setup = (ROOT / "mk/self/setup.sh").read_text()
    assert row["conda"] in setup and row["debian"] in setup
    first_project(project)
    path = tmp_path / "path"
    path.touch()
    env = {"KILN_SOURCE": ROOT, "BUILD": BUILD, "KILN_SKIP": row["skip"], "KILN_TOOLS": TOOLS, "TOOLCHAIN": name,
           "RUNNER_TEMP": tmp_path, "GITHUB_PATH": path, "GITHUB_STEP_SUMMARY": tmp_path / "summary"}
    for step in job["steps"]:
        if step.get("name", "").startswith("Build"):
            folders = [*path.read_text().splitlines(), os.environ["PATH"].replace(f"{prefix}/bin:", "")]
            project.run("sh", "-ec", step["run"], env={**env, "PATH": ":".join(folders)})
    assert target in {image["target"] for image in inspect(project / "build/matrix/default/embed/libdemo.a")[0]["images"]}
    assert "saxpy" in (tmp_path / "summary").read_text()
