"""Target lists as people type them."""

import pytest

from harness import NO_DRIVERS, fill
from target_lists import planned


def refusal(project, text, *more, env=None):
    return project.library({"a.cu": fill("a")}, "host").make("kernels", f"demo.targets={text}", *more, status=2, env=env)


@pytest.mark.parametrize("text, meaning", [
    ("8.0;9.0a+PTX", "sm_80 sm_90a compute_90a"),
    ("7.5 8.6+ptx 12.0f", "sm_75 sm_86 compute_86 sm_120f"),
    ("80;90-real;100a-real;120-virtual", "sm_80 compute_80 sm_90 sm_100a compute_120"),
    ("SM_90, sm_90,9.0 ;;90-real", "sm_90"),
    ("\"sm_80+PTX\" 'Compute_75'\r\n", "sm_80 compute_80 compute_75"),
    ("Ampere;Hopper", "sm_80 sm_86 compute_86 sm_90 compute_90"),
    ("gfx90a:xnack-:sramecc+;GFX942,gfx11-generic;gfx942 HOST", "gfx90a_sramecc+_xnack- gfx942 gfx11-generic host"),
])
def test_spellings(text, meaning):
    assert sorted(planned(text)) == sorted(meaning.split())


def test_all_major_needs_nvcc_unless_nvidia_is_skipped(project):
    assert "'all-major' asks nvcc" in refusal(project, "all-major host", "NVCC=/absent")
    output = project.make("kernels", "demo.targets=all-major host", "NVCC=/absent", "KILN_SKIP=cuda")
    assert "KILN_SKIP leaves out all-major" in output
    assert [image["target"] for image in project.pack()["images"]] == ["host"]


def test_native_without_a_gpu_says_so(project):
    assert "no driver reports one" in refusal(project, "native", env=NO_DRIVERS)


@pytest.mark.parametrize("typo, nearest", [
    ("sm90", "sm_90"), ("sm-86", "sm_86"), ("ms_120a", "sm_120a"), ("sm_900a", "sm_90a"), ("compute80", "compute_80"),
    ("9.0+PXT", "9.0+PTX"), ("9.00", "9.0"), ("90-rael", "90-real"), ("gxf942", "gfx942"), ("gfx90a:xnack", "gfx90a:xnack-"),
    ("gfx11_generic", "gfx11-generic"), ("hots", "host"), ("all_major", "all-major"), ("Hoper", "hopper"),
    ("sm_91", "sm_90"), ("gfx924", "gfx942"),
])
def test_a_typo_gets_the_nearest_name(project, typo, nearest):
    assert f"Did you mean {nearest}?" in refusal(project, typo)


def test_nonsense_gets_no_suggestion(project):
    output = refusal(project, "everything" + "x" * 100)
    assert "is no target" in output and "Did you mean" not in output


def test_native_follows_the_machines_gpus(project):
    project.library({"a.cu": fill("a")}, "gfx90a")

    def built_for(vendor, devices):
        project.make("kernels", "demo.targets=native", env=project.double(vendor, devices))
        return [image["target"] for image in project.pack()["images"]]

    assert built_for("cuda", "sm_90 sm_86 sm_90") == ["sm_86", "sm_90"]
    assert built_for("cuda", "sm_86") == ["sm_86"]
    assert built_for("hip", "gfx90a:sramecc+:xnack-") == ["gfx90a"]
