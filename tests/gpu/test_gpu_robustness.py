"""The selection table's sm_90 column beside the real driver, and fork, dlclose and exit with it."""

import json
import sys

import pytest

import process_programs
from harness import TESTS
from selection import RUNS_ON, image, kiln_accepts, toolkit_targets
from test_gpu import pytestmark  # noqa: F401


def test_the_driver_runs_what_the_table_says_and_no_more(project):
    images = {target: image(project, target) for target in toolkit_targets()}
    verdicts = json.loads(project.run(sys.executable, TESTS / "programs/driver_verdicts.py", *images.values(), timeout=60))
    driver = dict(zip(images, verdicts))
    print("\n" + ", ".join(f"{target}: {verdict}" for target, verdict in driver.items()))
    table = [target for target in images if "90" in RUNS_ON[target]]
    assert [target for target in images if driver[target] == "ran"] == table
    assert [target for target, path in images.items() if kiln_accepts(project, path, "sm_90")] == table


@pytest.fixture(scope="module")
def built(module_project):
    return process_programs.build(module_project, "sm_90")


@pytest.mark.parametrize("name", [name for name in process_programs.SCENARIOS if "host" not in name and "double" not in name])
def test_process(built, name):
    output = built.run("./app", name, env={"KILN_DEVICE": "cuda:0", "PLUGIN_TIDY": 1}, timeout=40)
    print(f"\n{output}")
    assert f"ok {name}\n" in output
