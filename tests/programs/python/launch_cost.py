"""launch_cost.py PACK FOLDER: what the CPU spends on a launch with three tensors, from kiln and from its peers.

PACK holds add.cu's kernels, and FOLDER is for the PyTorch extension's build. Prints JSON: microseconds by name.
"""

import json
import statistics
import sys
import time
from pathlib import Path

import cupy
import torch
import triton
import triton.language as tl
from torch.utils import cpp_extension

import kiln

N, CALLS, ROUNDS = 256, 500, 41
HERE = Path(__file__).parent


@triton.jit
def triton_add(x, y, out, n, BLOCK: tl.constexpr):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + i, tl.load(x + i, i < n) + tl.load(y + i, i < n), i < n)


def main():
    ops = kiln.load(sys.argv[1])
    Path(sys.argv[2]).mkdir(exist_ok=True)
    extension = cpp_extension.load("add_extension", [str(HERE / "add_extension.cpp"), str(HERE / "add.cu")], extra_cflags=["-O3"],
                                   extra_cuda_cflags=["-DWITH_LAUNCH"], build_directory=sys.argv[2])
    raw = cupy.RawKernel((HERE / "add.cu").read_text(), "add")
    x, y, out = (torch.ones(N, device="cuda") for _ in range(3))
    cx, cy, cout = (cupy.from_dlpack(tensor) for tensor in (x, y, out))
    n32 = cupy.int32(N)
    calls = {
        "kiln": lambda: ops.add(x, y, out, N, grid=1, block=N),
        "kiln, template": lambda: ops.add_any(x, y, out, N, grid=1, block=N),
        "kiln, CuPy": lambda: ops.add(cx, cy, cout, N, grid=1, block=N),
        "Triton": lambda: triton_add[(1,)](x, y, out, N, BLOCK=N),
        "RawKernel": lambda: raw((1,), (N,), (cx, cy, cout, n32)),
        "extension": lambda: extension.add(x, y, out, N),
    }
    times = {name: [] for name in calls}
    for _ in range(ROUNDS):  # in turns, and too few to fill the launch queue
        for name, call in calls.items():
            out.zero_()
            torch.cuda.synchronize()
            start = time.perf_counter()
            for _ in range(CALLS):
                call()
            times[name].append((time.perf_counter() - start) / CALLS * 1e6)
            assert out.eq(2).all(), name
    print(json.dumps({name: statistics.median(values) for name, values in times.items()}))


if __name__ == "__main__":
    main()
