"""The kernels as custom operators, which torch.compile takes without a graph break. Needs PyTorch 2.4 or later."""

import torch

import fused


@torch.library.custom_op("fused::swiglu", mutates_args=())
def swiglu(gate: torch.Tensor, up: torch.Tensor) -> torch.Tensor:
    return fused.swiglu(gate.contiguous(), up.contiguous())


@torch.library.custom_op("fused::add_rms_norm", mutates_args=("residual",))
def add_rms_norm(x: torch.Tensor, residual: torch.Tensor, weight: torch.Tensor, epsilon: float = 1e-6) -> torch.Tensor:
    return fused.add_rms_norm(x.contiguous(), residual, weight.contiguous(), epsilon)


def like_first(first: torch.Tensor, *rest: object) -> torch.Tensor:
    """The compiler traces with tensors that have no memory, and needs only the result's shape."""
    return first.new_empty(first.shape)


swiglu.register_fake(like_first)
add_rms_norm.register_fake(like_first)
