"""Scratch memory, variants, tuning and relocatable code on a GPU."""

import pytest

from harness import TESTS, cuda_root, run, scenarios
from test_device_libs import CHOSEN, MIXED
from test_gpu import ON_GPU, pytestmark, sanitized  # noqa: F401
from tuned_project import build_tuner, tune, verdicts

ANYWHERE, STREAMS = TESTS / "programs/scratch.c", TESTS / "gpu/scratch_streams.c"


def with_cudart(project, source, output):
    root = cuda_root()
    return project.link(source, "-isystem", root / "include", f"-L{root}/lib", f"-L{root}/lib64",
                        "-lcudart_static", "-lrt", "-lstdc++", output=output)


@pytest.fixture(scope="module")
def built(module_project):
    module_project.library({TESTS / "programs/kernels/scratch/blocks.cu": None}, "sm_90").make()
    module_project.link(ANYWHERE)
    with_cudart(module_project, STREAMS, "streams")
    return module_project


def test_scratch(built):
    assert run(built / "app", env=ON_GPU).count("ok ") == len(scenarios(ANYWHERE))


def test_scratch_in_the_callers_exact_buffer_under_compute_sanitizer(built):
    assert "ok from_the_callers_buffer" in sanitized(built / "app", "from_the_callers_buffer", env=ON_GPU)


@pytest.mark.parametrize("name", scenarios(STREAMS))
def test_scratch_with_streams(built, name):
    assert run(built / "streams", name) == f"ok {name}\n"


def test_relocatable_code(project):
    project.library(MIXED, "sm_80 sm_90", CHOSEN).make()
    run(project.program("""
        int x = 2, *there;
        OK(kiln_device_open("cuda:0", &device));
        OK(demo_kiln_check_device(device));
        OK(kiln_alloc(device, sizeof x, (void **)&there));
        OK(kiln_copy_to_device(device, there, &x, sizeof x));
        OK(demo_bump(device, &one));
        OK(demo_caller(device, &one, there, 2.0f));
        OK(kiln_copy_to_host(device, &x, there, sizeof x));
        EXPECT(x == 2 * 7 + 3 + 202);"""))


def test_tuning_gets_past_bad_variants(project):
    build_tuner(project, "sm_90", "1,5,4,6,9,8,2")
    print("\n" + tune(project, "--shape", "2x1", "--cold", env=ON_GPU))
    assert {way: text.split(":")[0] for way, text in verdicts(project).items()} == {
        1: "time", 2: "time", 4: "wrong result", 5: "wrong result", 6: "crashed", 8: "crashed", 9: "does not fit"}
