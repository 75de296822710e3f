"""on_double.py PACK: launches on the CUDA double's three devices, with made-up GPU arrays. The third has no image."""

import ctypes
import os
import sys
import types

import numpy as np
import pytest

import kiln

DL_CUDA, DL_PINNED, DL_METAL = 2, 3, 8
ONE = {"grid": 1, "block": 1}
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))


class Counters(ctypes.Structure):
    """The start of double_counters, in tests/doubles/double.h."""

    _fields_ = [(name, ctypes.c_int) for name in "starts loads unloads launches resident retained last_device last_first_argument".split()]


class Elsewhere:
    """A NumPy array whose DLPack capsule names another device."""

    def __init__(self, device_type, number=0):
        self.values, self.device = np.zeros(4, np.float32), (device_type, number)

    def __dlpack__(self, stream=None):
        capsule = self.values.__dlpack__()
        (ctypes.c_int32 * 2).from_address(capsule_pointer(capsule, b"dltensor") + 8)[:] = self.device
        return capsule


class CuPyArray:
    _c_contiguous, dtype, nbytes = True, np.dtype("float32"), 16
    data = types.SimpleNamespace(ptr=4096, device_id=1)


def current_stream(number):
    streams_asked.append(number)
    return types.SimpleNamespace(ptr=0)


streams_asked = []
sys.modules["cupy"] = types.SimpleNamespace(ndarray=CuPyArray, cuda=types.SimpleNamespace(
    get_current_stream=current_stream, runtime=types.SimpleNamespace(is_hip=False)))
state = Counters.in_dll(ctypes.CDLL(os.environ["DOUBLE"]), "double_state")
ops = kiln.load(sys.argv[1])
assert state.starts == 0

for number in (1, 0):
    ops.saxpy(7 + number, 2.0, Elsewhere(DL_PINNED), Elsewhere(DL_CUDA, number), **ONE)
    assert (state.last_device, state.last_first_argument) == (number, 7 + number)
ops.saxpy(1, 2.0, None, None, device="cuda:1", **ONE)
assert state.last_device == 1
ops.saxpy(1, 2.0, None, None, **ONE)
assert state.last_device == 0
ops.sum_lanes(CuPyArray(), CuPyArray(), **ONE)
assert (state.last_device, state.last_first_argument, streams_asked) == (1, 4096, [1])

for y, words in [(Elsewhere(DL_CUDA, 1), "on cuda:1, and 'x' is on cuda:0"), (np.zeros(4, np.float32), "on host"),
                 (Elsewhere(DL_METAL), "no kernels")]:
    with pytest.raises(ValueError, match=f"'y'.*{words}"):
        ops.saxpy(1, 2.0, Elsewhere(DL_CUDA), y, **ONE)
with pytest.raises(kiln.Error, match="sm_75"):
    ops.saxpy(1, 2.0, None, Elsewhere(DL_CUDA, 2), **ONE)
assert state.launches == 5

del ops  # a graph may still hold its kernels
assert state.unloads == 0
print("ok")
