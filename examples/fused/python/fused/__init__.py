"""Fused kernels on PyTorch tensors. kiln checks their types, layout and device, and finds their stream."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING

import kiln

if TYPE_CHECKING:
    from torch import Tensor

BLOCK = 256
ops = kiln.load(Path(__file__).with_name("ops.kiln"))


def swiglu(gate: Tensor, up: Tensor) -> Tensor:
    """silu(gate) * up, in float32 or float16."""
    if gate.shape != up.shape:
        raise ValueError(f"gate is {tuple(gate.shape)} and up is {tuple(up.shape)}; they must be alike")
    out, count = gate.new_empty(gate.shape), gate.numel()
    ops.swiglu(count, gate, up, out, grid=(count + BLOCK - 1) // BLOCK, block=BLOCK)
    return out


def add_rms_norm(x: Tensor, residual: Tensor, weight: Tensor, epsilon: float = 1e-6) -> Tensor:
    """Adds x to residual in place, and returns the sum's RMS norm over its last dimension, times weight."""
    if x.dim() == 0 or residual.shape != x.shape or weight.shape != x.shape[-1:]:
        raise ValueError("x and residual must both be (..., n), and weight (n,)")
    out = x.new_empty(x.shape)
    ops.add_rms_norm(x.shape[-1], epsilon, x, weight, residual, out, grid=math.prod(x.shape[:-1]), block=BLOCK)
    return out
