"""frameworks.py torch|cupy|jax|triton PACK: launches on a GPU, with that framework's arrays.

PACK is built from kernels/arrays.cu, or for `triton` from examples/triton.
"""

import sys

import numpy as np
import pytest

import kiln

ops = kiln.load(sys.argv[2])
N = 1000
SHAPE = {"grid": (N + 255) // 256, "block": 256}
LONG_SLEEP = 200_000_000


def torch_checks():
    import torch

    x, y = torch.arange(N, dtype=torch.float32, device="cuda"), torch.zeros(N, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):  # the first launch, so it loads the module during the capture
        ops.saxpy(N, 2.0, x, y, **SHAPE)
    assert not y.any(), "the kernel ran during the capture"
    graph.replay()
    graph.replay()
    assert torch.equal(y, 4 * x)

    # `late` is written on a stream that no other waits for, so a launch elsewhere would read zeros.
    for explicit in (False, True):
        late, y, stream = torch.zeros_like(x), torch.zeros_like(x), torch.cuda.Stream()
        torch.cuda.synchronize()
        with torch.cuda.stream(stream):
            torch.cuda._sleep(LONG_SLEEP)
            late.copy_(x)
            if not explicit:
                ops.saxpy(N, 1.0, late, y, **SHAPE)
        if explicit:
            ops.saxpy(N, 1.0, late, y, stream=stream, device=y.device, **SHAPE)
        kiln.synchronize("cuda:0", stream)
        assert torch.equal(y, x)

    for dtype in (torch.float16, torch.bfloat16, torch.int64):
        out = torch.zeros(4, dtype=dtype, device="cuda")
        ops.m.put(out[1:], grid=1, block=2)
        assert out.tolist() == [0, 4, 4, 0]
    weights = torch.nn.Parameter(torch.ones(N, device="cuda"))
    ops.saxpy(N, 1.0, x, weights, **SHAPE)
    assert torch.equal(weights.detach(), x + 1)
    for bad, error, words in [(x.cpu(), ValueError, "'y'.* is on host, and 'x' is on cuda:0"), (x.double(), TypeError, "'y'.*float64"),
                              (x[::2], ValueError, "'y'.*contiguous"), (x.to("meta"), ValueError, "'y'")]:
        with pytest.raises(error, match=words):
            ops.saxpy(N, 1.0, x, bad, **SHAPE)
    ops.nothing(grid=1, block=1)
    torch.cuda.synchronize()


def cupy_checks():
    import cupy

    x = cupy.arange(N, dtype=cupy.float32)
    late, y = cupy.zeros_like(x), cupy.zeros_like(x)
    spin = cupy.RawKernel('extern "C" __global__ void spin(long long n) { for (long long t = clock64(); clock64() - t < n;) {} }', "spin")
    ops.saxpy(N, 0.0, x, y, **SHAPE)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        spin((1,), (1,), (np.int64(LONG_SLEEP),))
        late[...] = x
        ops.saxpy(N, 3.0, late, y, device=x.device, **SHAPE)
        stream.synchronize()
    assert (y == 3 * x).all()
    with pytest.raises(ValueError, match="'x'.*contiguous"):
        ops.saxpy(N, 1.0, x[::-1], y, **SHAPE)
    with pytest.raises(TypeError, match="'x'.*not of float64"):
        ops.saxpy(N, 1.0, x.astype(float), y, **SHAPE)
    halves = cupy.zeros(4, cupy.float16)
    ops.m.put(halves[1:], grid=1, block=2)
    assert halves.tolist() == [0, 4, 4, 0]
    ops.saxpy(0, 1.0, cupy.empty(0, cupy.float32), y, **SHAPE)


def jax_checks():
    import cupy
    import jax
    import jax.numpy as jnp

    x, expected = jnp.arange(N, dtype=jnp.float32) * 2, np.arange(N, dtype=np.float32) * 2
    y = jnp.zeros(N) + 1
    with pytest.raises(ValueError, match="'y'.*read-only"):
        ops.saxpy(N, 1.0, x, y, **SHAPE)
    ops.saxpy(N, 1.0, x, kiln.writable(y), **SHAPE)
    assert np.array_equal(y + 0, expected + 1)
    with cupy.cuda.Stream(non_blocking=True):
        out = cupy.zeros(N, cupy.float32)
        ops.saxpy(N, 1.0, x, out, **SHAPE)
        assert np.array_equal(out.get(), expected)
    on_host = np.zeros(N, np.float32)
    ops.saxpy(N, 1.0, jax.device_put(x, jax.devices("cpu")[0]), on_host, **SHAPE)
    assert np.array_equal(on_host, expected)


def triton_checks():
    import torch

    x = torch.randn(8, 512, device="cuda")
    y = torch.empty_like(x)
    ops.softmax(x, y, 512, grid=8)
    torch.testing.assert_close(y, x.softmax(-1))
    a = torch.randn(128, 128, device="cuda").half()
    c = torch.empty_like(a)
    ops.matmul(a, a, c, 128, 128, 128, grid=(1, 1))
    torch.testing.assert_close(c, a @ a, rtol=1e-2, atol=5e-2)
    tiles, scaled = a.float(), torch.empty(128, 128, device="cuda")
    ops.scale_tiles(tiles, scaled, 128, 128, 3.0, grid=(2, 2))
    torch.testing.assert_close(scaled, 3 * tiles)
    with pytest.raises(TypeError, match="'b'.*float16, not of bfloat16"):
        ops.matmul(a, a.bfloat16(), c, 128, 128, 128, grid=1)
    with pytest.raises(ValueError, match="multiple of 16"):
        ops.softmax(x.view(-1)[1:], y, 512, grid=1)


globals()[f"{sys.argv[1]}_checks"]()
print("ok", sys.argv[1])
