"""Builds tests/programs/process.c and its plugin, which run on a GPU as they do on a double."""

from harness import TESTS, scenarios

SOURCE = TESTS / "programs/process.c"
SCENARIOS = scenarios(SOURCE)


def build(project, targets):
    project.library(dict.fromkeys(sorted(TESTS.glob("programs/kernels/process/*.cu"))), targets, "demo.variants := SLOTS=2,4").make()
    project.link(TESTS / "programs/plugin.c", "-shared", "-fPIC", output="plugin.so")
    project.link(SOURCE)
    return project
