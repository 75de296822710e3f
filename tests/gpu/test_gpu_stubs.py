"""The drop-in stubs on an NVIDIA GPU."""

import importlib.util
import shutil
import sys

import pytest

from harness import run
from stub_programs import cuda_user, needed, nvrtc_library

pytestmark = pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs an NVIDIA GPU, and this machine has none")


@pytest.mark.parametrize("options", [[], ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]])
def test_a_driver_api_program_runs_through_the_stubs(project, options):
    program = cuda_user(project, *options)
    assert needed(program) <= {"libc.so.6", "libdl.so.2"}
    assert run(program, env={"LD_PRELOAD": nvrtc_library()}, timeout=20).endswith("\n4 8 12 16\n")


def test_the_stubs_use_the_libraries_that_pytorch_holds(project):
    if not importlib.util.find_spec("torch"):
        pytest.skip("PyTorch is not installed")
    plugin = cuda_user(project, "-shared", "-fPIC", output="plugin.so")
    output = run(sys.executable, "-c", f"""
import ctypes, re, torch
def held():
    return sorted(set(re.findall(r"/\\S+/lib(?:nvrtc|cuda)\\.so\\S*", open("/proc/self/maps").read())))
torch.zeros(1, device="cuda")
before = held()
ctypes.CDLL("{plugin}").main()
ctypes.CDLL(None).fflush(None)
print("before:", before, "after:", held())
assert len(held()) == 2 and set(before) <= set(held())
""", timeout=60)
    print(output.splitlines()[-1])
    assert "\n4 8 12 16\n" in output
