"""Checks the `fused` package against PyTorch's own operators: fused_torch.py cpu|cuda"""

import sys

import torch

import fused

DEVICE = sys.argv[1]
torch.manual_seed(1)


def random(*shape):
    return torch.randn(shape).to(DEVICE)


def close(ours, theirs):
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-5)


def reference(x, residual, weight):
    total = x + residual
    normed = total * torch.rsqrt(total.square().mean(-1, keepdim=True) + 1e-6) * weight
    return total, torch.nn.functional.silu(normed) * x


def block(x, residual, weight):
    return fused.swiglu(fused.add_rms_norm(x, residual, weight), x)


def shapes():
    for shape in [(1,), (3, 255), (2, 5, 1000), (0, 8), (4, 0), (3, 400_000)]:
        x, residual, weight = random(*shape), random(*shape), random(shape[-1])
        total, expected = reference(x, residual, weight)
        close(block(x, residual, weight), expected)
        close(residual, total)


def halves():
    gate, up = random(1000), random(1000)
    torch.testing.assert_close(fused.swiglu(gate.half(), up.half()).float(), torch.nn.functional.silu(gate) * up, rtol=1e-2, atol=1e-2)


def refusals():
    x = random(4, 4)
    for bad, words in [(x.t(), "contiguous"), (x.double(), "float32"), (x[0], "alike")]:
        try:
            fused.swiglu(x, bad)
        except (TypeError, ValueError) as error:
            assert words in str(error), error
        else:
            raise AssertionError(f"accepted a tensor that should be refused with '{words}'")


def current_stream():
    """The input is written late on a stream that no other waits for, so a launch elsewhere reads zeros."""
    source, x, residual, weight = random(64, 512), torch.zeros(64, 512, device=DEVICE), random(64, 512), random(512)
    _, expected = reference(source, residual, weight)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        x.copy_(source)
        out = block(x, residual, weight)
    torch.cuda.synchronize()
    close(out, expected)


def graph():
    x, residual, weight = random(64, 512), random(64, 512), random(512)
    before = residual.clone()
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        out = block(x, residual, weight)
    torch.cuda.synchronize()
    assert torch.equal(residual, before), "the kernel ran during the capture"
    for _ in range(3):
        x.copy_(random(64, 512))
        total, expected = reference(x, residual, weight)
        captured.replay()
        close(out, expected)
        close(residual, total)


def compiled():
    from fused import custom_ops

    @torch.compile(fullgraph=True)
    def traced(x, residual, weight):
        return custom_ops.swiglu(custom_ops.add_rms_norm(x, residual, weight), x)

    x, residual, weight = random(64, 512), random(64, 512), random(512)
    total, expected = reference(x, residual, weight)
    close(traced(x, residual, weight), expected)
    close(residual, total)


for check in [shapes, halves, refusals] + ([current_stream, graph, compiled] if DEVICE == "cuda" else []):
    check()
    print("ok", check.__name__, flush=True)
