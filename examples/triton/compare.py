"""compare.py bits|cost LIBRARY: runs each kernel through Triton's JIT and through kiln.

`bits` fails unless the two results are the same. `cost` prints the microseconds that a launch takes
the host, kiln's first.
"""

import ctypes
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import torch
import triton

import ops

FACTOR = 1.5
BATCH = 100


@dataclass
class Case:
    name: str
    letter: bytes
    tensors: list[torch.Tensor]  # the last is the result
    sizes: list[int]
    jit: Callable[[], object]
    expected: torch.Tensor


def cases(m: int, n: int, k: int) -> Iterator[Case]:
    a, b, c = (torch.randn(size, device="cuda", dtype=torch.float16) for size in ((m, k), (k, n), (m, n)))
    x, y = (torch.randn(m, n, device="cuda") for _ in range(2))
    matmul = ops.matmul[triton.cdiv(m, 128), triton.cdiv(n, 128)]
    softmax = ops.softmax[(m,)]
    scale_tiles = ops.scale_tiles[triton.cdiv(m, 64), triton.cdiv(n, 64)]
    yield Case("matmul", b"m", [a, b, c], [m, n, k], lambda: matmul(a, b, c, m, n, k, 128, 64, num_warps=8),
               (a.cpu().float() @ b.cpu().float()).half())
    yield Case("softmax", b"s", [x, y], [m, n], lambda: softmax(x, y, n, 1024), x.cpu().softmax(1))
    yield Case("scale_tiles", b"t", [x, y], [m, n], lambda: scale_tiles(x, y, m, n, FACTOR, 64), x.cpu() * FACTOR)


def through_kiln(library: ctypes.CDLL, case: Case, times: int) -> None:
    pointers = (ctypes.c_void_p * 3)(*(tensor.data_ptr() for tensor in case.tensors))
    error = library.launch(ctypes.c_char(case.letter), pointers, (ctypes.c_int32 * 3)(*case.sizes), ctypes.c_float(FACTOR), times)
    if error:
        sys.exit(error.decode())


def bits(library: ctypes.CDLL) -> None:
    for case in cases(400, 528, 272):
        result = case.tensors[-1]
        case.jit()
        theirs = result.cpu()
        result.fill_(float("nan"))
        through_kiln(library, case, 1)
        torch.testing.assert_close(theirs, case.expected, rtol=1e-2, atol=1e-5 if result.dtype == torch.float32 else 1e-2)
        if not torch.equal(result.cpu().view(torch.uint8), theirs.view(torch.uint8)):
            sys.exit(f"{case.name} differs")
        print(case.name, "same")


def cost(library: ctypes.CDLL) -> None:
    for case in cases(64, 64, 64):
        ours, theirs = [], []
        for _ in range(101):
            torch.cuda.synchronize()
            start = time.perf_counter()
            through_kiln(library, case, BATCH)
            ours.append(time.perf_counter() - start)
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(BATCH):
                case.jit()
            theirs.append(time.perf_counter() - start)
        print(case.name, *(statistics.median(times) / BATCH * 1e6 for times in (ours, theirs)))


def main() -> None:
    library = ctypes.CDLL(sys.argv[2])
    library.launch.restype = ctypes.c_char_p
    # The cheapest allocator that the JIT can have.
    scratch = torch.empty(1 << 20, device="cuda", dtype=torch.uint8)
    triton.set_allocator(lambda size, alignment, stream: scratch)
    {"bits": bits, "cost": cost}[sys.argv[1]](library)


if __name__ == "__main__":
    main()
