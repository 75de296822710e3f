"""The recorded answers, to which `host` is held, are this GPU's."""

import os

import intrinsics
from test_gpu import pytestmark  # noqa: F401


def test_the_recording_is_true(project):
    cases = intrinsics.all_cases()
    found = intrinsics.answers(project, cases, "sm_90", "cuda:0")
    if os.environ.get("KILN_RECORD"):
        intrinsics.write_recording(found)
    assert intrinsics.differences(cases, found) == []
