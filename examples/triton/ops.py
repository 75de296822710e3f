"""Three Triton kernels. The Makefile gives their signatures."""

import triton
import triton.language as tl


@triton.jit
def matmul(a: tl.tensor, b: tl.tensor, c: tl.tensor, m: tl.tensor, n: tl.tensor, k: tl.tensor,
           BLOCK: tl.constexpr, DEPTH: tl.constexpr) -> None:
    """c[m][n] = a[m][k] b[k][n], with a program for each BLOCK x BLOCK tile of c."""
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for start in range(0, k, DEPTH):
        inner = start + tl.arange(0, DEPTH)
        left = tl.load(a + rows * k + inner[None, :], (rows < m) & (inner[None, :] < k), 0.0)
        right = tl.load(b + inner[:, None] * n + columns, (inner[:, None] < k) & (columns < n), 0.0)
        total = tl.dot(left, right, total)
    tl.store(c + rows * n + columns, total.to(tl.float16), (rows < m) & (columns < n))


@triton.jit
def softmax(x: tl.tensor, y: tl.tensor, columns: tl.tensor, WIDTH: tl.constexpr) -> None:
    """A program for each row."""
    lanes = tl.arange(0, WIDTH)
    places = tl.program_id(0) * columns + lanes
    row = tl.load(x + places, lanes < columns, -float("inf"))
    powers = tl.exp(row - tl.max(row))
    tl.store(y + places, powers / tl.sum(powers), lanes < columns)


@triton.jit
def scale_tiles(x: tl.tensor, y: tl.tensor, rows: tl.tensor, columns: tl.tensor, factor: tl.tensor,
                BLOCK: tl.constexpr) -> None:
    """From sm_90 on, each program builds two TMA descriptors in scratch memory."""
    source = tl.make_tensor_descriptor(x, [rows, columns], [columns, 1], [BLOCK, BLOCK])
    result = tl.make_tensor_descriptor(y, [rows, columns], [columns, 1], [BLOCK, BLOCK])
    corner = [tl.program_id(0) * BLOCK, tl.program_id(1) * BLOCK]
    result.store(corner, source.load(corner) * factor)
