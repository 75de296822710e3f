"""Launches GPU kernels that kiln built ahead of time, on PyTorch, CuPy, JAX and NumPy arrays.

    ops = kiln.load("ops.kiln")
    ops.saxpy(n, 2.0, x, y, grid=(n + 255) // 256, block=256)

Importing kiln needs no GPU, and imports no framework.
"""

import os
from typing import NamedTuple

from . import _native
from ._frameworks import writable
from ._kernel import Kernel
from ._library import Library, load, preload
from ._native import ArgumentError, Error
from ._overloads import NotBuiltError, Overloads

__all__ = ["PREFIX", "ArgumentError", "Device", "Error", "Kernel", "Library", "NotBuiltError", "Overloads",
           "devices", "load", "preload", "synchronize", "writable"]

__version__ = _native.VERSION

PREFIX = os.path.join(os.path.dirname(os.path.abspath(__file__)), "prefix")
"""The installation of kiln inside this package: bin/kiln, include/, lib/ and share/."""


class Device(NamedTuple):
    id: str
    name: str
    architecture: str
    warp_size: int
    multiprocessors: int


def devices() -> list[Device]:
    """Lists this machine's devices, best first and host last."""
    return [Device(*row) for row in _native.devices()]


def synchronize(device: object, stream: object = 0) -> None:
    """Waits for a stream, and raises kiln.Error if one of its kernels faulted."""
    _native.synchronize(device, stream)
