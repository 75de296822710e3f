"""The loader inside somebody else's process: fork, dlclose, exit, and failing allocations and drivers."""

import re

import pytest

import process_programs
from harness import NO_DRIVERS, TESTS
from test_loader import build_doubles, with_double

DEVICES = ["host", "cuda", "hip6"]


@pytest.fixture(scope="module")
def built(module_project):
    project = process_programs.build(module_project, "sm_80 gfx90a host")
    build_doubles(project)
    project.run("cp", "-a", "build", "smallest")
    project.make("kernels", "KILN_BUILD=smallest", "demo.compress=smallest")
    source = TESTS / "programs/faults.c"
    wraps = [f"-Wl,--wrap={name}" for name in re.findall(r"^WRAP\([^,]+, (\w+)", source.read_text(), re.M)]
    project.link(source, "-g", "-fsanitize=address", *wraps, output="faults")
    return project


def on(built, device, **more):
    env = NO_DRIVERS if device == "host" else with_double(built, device, "sm_86" if device == "cuda" else None)
    return {**env, "KILN_DEVICE": device.rstrip("6"), **more}


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", [name for name in process_programs.SCENARIOS if "child" in name])
def test_fork(built, device, name):
    assert built.run("./app", name, env=on(built, device)) == f"ok {name}\n"


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("tidy", [{}, {"PLUGIN_TIDY": 1}], ids=["careless", "tidy"])
def test_dlclose(built, device, tidy):
    name = "a_library_with_a_pack_is_closed_and_opened_again"
    assert built.run("./app", name, env=on(built, device, **tidy)) == f"ok {name}\n"


@pytest.mark.parametrize("device", DEVICES)
def test_exit(built, device):
    lines = built.run("./app", "launches_as_the_process_exits", env=on(built, device, DOUBLE_SHUTS_DOWN=1)).splitlines()
    late = "the driver has shut down" if device == "cuda" else "launched"
    assert len(lines) == 4 and lines[1] == "atexit: launched" and all(line.endswith(late) for line in lines[2:])


def test_a_graph_outlives_the_library(built):
    built.run("./app", "a_doubles_graph_outlives_the_library", env=on(built, "cuda"))


def test_a_host_launch_with_no_memory_left(built):
    built.run("./app", "a_host_launch_with_no_memory_left")


@pytest.mark.parametrize("device, what", [*((device, "each_allocation") for device in DEVICES), *((device, "each_driver_call") for device in DEVICES[1:])])
def test_each_failure_leaks_nothing_and_a_retry_works(built, device, what):
    output = built.run("./faults", what, env=on(built, device))
    assert int(re.search(r"(\d+) failures", output)[1]) > 15 and "kiln_launch(" in output
