"""Fused kernels on PyTorch tensors. Importing this needs no GPU, no driver and no PyTorch.

Each function queues its work on PyTorch's current stream, so it can be captured in a CUDA graph.
Tensors are contiguous float32, all on one device. No gradients are recorded.
"""

from __future__ import annotations

import ctypes
import functools
import math
from ctypes import c_char_p, c_float, c_int64, c_void_p
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from torch import Tensor

__all__ = ["FusedError", "add_rms_norm", "swiglu"]

_library = ctypes.CDLL(str(Path(__file__).with_name("libfused.so.1")))
_library.fused_last_error.restype = c_char_p
_library.fused_open.argtypes = [c_char_p, ctypes.POINTER(c_void_p)]
_library.fused_swiglu.argtypes = [c_void_p, c_void_p, c_int64, *[c_void_p] * 3]
_library.fused_add_rms_norm.argtypes = [c_void_p, c_void_p, c_int64, c_int64, c_float, *[c_void_p] * 4]


class FusedError(RuntimeError):
    """The library could not do it: it has no image for this GPU, say."""


def _check(status: int) -> None:
    if status:
        raise FusedError(_library.fused_last_error().decode(errors="replace"))


@functools.cache
def _open(which: str) -> c_void_p:
    device = c_void_p()
    _check(_library.fused_open(which.encode(), ctypes.byref(device)))
    return device


def _place(**tensors: Tensor) -> tuple[c_void_p, int | None]:
    """Checks what the kernels take for granted, and returns the device and the stream."""
    import torch

    device = next(iter(tensors.values())).device
    for name, tensor in tensors.items():
        if tensor.dtype != torch.float32 or not tensor.is_contiguous():
            raise ValueError(f"{name} must be contiguous float32; pass {name}.float().contiguous()")
        if tensor.device != device:
            raise ValueError(f"{name} is on {tensor.device}, and the first tensor on {device}")
        if tensor.requires_grad and torch.is_grad_enabled():
            raise ValueError(f"{name} requires a gradient, and none is recorded; use torch.no_grad()")
    if device.type == "cpu":
        return _open("host"), None
    if device.type != "cuda":
        raise ValueError(f"there are no kernels for {device.type} tensors")
    # PyTorch for ROCm calls its devices "cuda" too.
    vendor = "hip" if torch.version.hip else "cuda"
    return _open(f"{vendor}:{device.index}"), torch.cuda.current_stream(device).cuda_stream


def swiglu(gate: Tensor, up: Tensor) -> Tensor:
    """silu(gate) * up"""
    if gate.shape != up.shape:
        raise ValueError(f"gate is {tuple(gate.shape)} and up is {tuple(up.shape)}; they must be alike")
    place = _place(gate=gate, up=up)
    out = gate.new_empty(gate.shape)
    _check(_library.fused_swiglu(*place, gate.numel(), gate.data_ptr(), up.data_ptr(), out.data_ptr()))
    return out


def add_rms_norm(x: Tensor, residual: Tensor, weight: Tensor, epsilon: float = 1e-6) -> Tensor:
    """Adds x to residual in place, and returns the sum's RMS norm over its last dimension, times weight."""
    if x.dim() == 0 or residual.shape != x.shape or weight.shape != x.shape[-1:]:
        raise ValueError("x and residual must both be (..., n), and weight (n,)")
    place = _place(x=x, residual=residual, weight=weight)
    out = x.new_empty(x.shape)
    pointers = [tensor.data_ptr() for tensor in (x, weight, residual, out)]
    _check(_library.fused_add_rms_norm(*place, math.prod(x.shape[:-1]), x.shape[-1], epsilon, *pointers))
    return out
