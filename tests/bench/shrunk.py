"""`make bench-gpu`: shrunk binaries beside the untouched ones, on an NVIDIA GPU."""

import importlib.util
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from common import BENCH, KILN, WORK, Row, Unavailable, nvcc, timed, tool

ROUNDS = 5
UNTOUCHED = "the untouched binary"

FIRST_STEPS = """
import json, mmap, time
def resident():
    return int(open("/proc/self/statm").read().split()[1]) * mmap.PAGESIZE / 1e6
start = time.perf_counter()
import torch
figures = {"import": time.perf_counter() - start, "imported": resident()}
import torchvision
torch.manual_seed(0)
resnet, layer = torchvision.models.resnet18(), torch.nn.TransformerEncoderLayer(256, 8, batch_first=True)
images, tokens, keys = torch.randn(8, 3, 224, 224), torch.randn(8, 128, 256), torch.randn(1 << 20)
torch.empty(1, device="cuda")
optimizer = torch.optim.SGD(resnet.cuda().parameters(), 0.1)
start = time.perf_counter()
resnet(images.cuda()).square().mean().backward()
optimizer.step()
layer.cuda()(tokens.cuda()).sum().backward()
ordered = keys.cuda().sort().values
torch.cuda.synchronize()
figures.update(steps=time.perf_counter() - start, used=resident())
assert torch.equal(ordered.cpu(), keys.sort().values)
print(json.dumps(figures))
"""


def fresh(name: str) -> Path:
    shutil.rmtree(WORK / name, ignore_errors=True)
    (WORK / name).mkdir(parents=True)
    return WORK / name


def later_launch() -> Iterator[Row]:
    tool("nvidia-smi")
    folder = fresh("shrunk-launch")
    source = [nvcc(), "-O2", "-arch=native", str(BENCH / "later_launch.cu")]
    toolkit = Path(nvcc()).resolve().parents[1]
    timed(*source, "-DLIBRARY", "-shared", "-Xcompiler", "-fPIC", "-cudart", "shared",
          "-Xlinker", f"-rpath={toolkit}/lib64:{toolkit}/lib", "-o", "untouched.so", cwd=folder)
    timed(*source, "-cudart", "none", "-x", "c++", "-o", "compare", cwd=folder)
    timed(KILN, "shrink", "untouched.so", "-o", "shrunk.so", cwd=folder)
    lines = timed("./compare", "./shrunk.so", "./untouched.so", cwd=folder).output.splitlines()
    for line, way in zip(lines, ("<<<>>>", "cudaLaunchKernel")):
        ours, theirs = map(float, line.split())
        yield Row(f"shrunk: a later launch with {way}", "µs", ours, theirs, UNTOUCHED)


def link_torch(packages: Path, folder: Path) -> None:
    """Makes `folder` a copy of PyTorch whose files are links, so that a library in it can be replaced."""
    (folder / "torch/lib").mkdir(parents=True)
    (folder / "nvidia").symlink_to(packages / "nvidia")
    for inner in "torch", "torch/lib":
        for path in (packages / inner).iterdir():
            if not (folder / inner / path.name).exists():
                (folder / inner / path.name).symlink_to(path)


def shrink_measured(source: Path, output: Path) -> tuple[float, float]:
    """The seconds and the peak gigabytes that it takes."""
    start = time.perf_counter()
    child = subprocess.Popen([KILN, "shrink", source, "-o", output], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise RuntimeError(f"kiln shrink {source} failed")
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9


def first_steps(copy: Path) -> dict[str, float]:
    """Python looks for torch in its working folder first."""
    python = [sys.executable, "-E", "-X", f"pycache_prefix={copy}/byte-code"]
    figures: dict[str, float] = json.loads(timed(*python, "-c", FIRST_STEPS, cwd=copy).output.splitlines()[-1])
    return figures


def pytorch() -> Iterator[Row]:
    tool("nvidia-smi")
    torch = importlib.util.find_spec("torch")
    if not torch or not torch.origin or not importlib.util.find_spec("torchvision"):
        raise Unavailable("PyTorch and torchvision are not installed")
    packages, folder = Path(torch.origin).parents[1], fresh("shrunk-torch")
    library = "torch/lib/libtorch_cuda.so"
    if not (packages / library).exists():
        raise Unavailable("this PyTorch has no CUDA")
    copies = [folder / "shrunk", folder / "untouched"]
    for copy in copies:
        link_torch(packages, copy)
        (copy / library).unlink()
    shutil.copy(packages / library, folder / "untouched" / library)
    (folder / "output").mkdir()
    seconds, gigabytes = shrink_measured(folder / "untouched" / library, folder / "output")
    # Both are copied alike, since how a file was written decides how much of it one page fault maps.
    shutil.copytree(folder / "output", folder / "shrunk/torch/lib", dirs_exist_ok=True)
    yield Row(f"shrinking libtorch_cuda.so on {len(os.sched_getaffinity(0))} cores", "s", seconds)
    yield Row("shrinking libtorch_cuda.so: peak memory", "GB", gigabytes)
    ours, theirs = ((copy / library).stat().st_size / 1e6 for copy in copies)
    yield Row("shrunk: libtorch_cuda.so", "MB", ours, theirs, UNTOUCHED)

    with ThreadPoolExecutor() as pool:
        list(pool.map(first_steps, copies))  # fills the caches of pages and of Python's byte code
    rounds = [[first_steps(copy) for copy in copies] for _ in range(ROUNDS)]
    for key, measure, unit in (("import", "import torch", "s"), ("imported", "resident after import torch", "MB"),
                               ("steps", "PyTorch's first ResNet step, transformer layer and sort", "s"),
                               ("used", "resident after those steps", "MB")):
        ours, theirs = (statistics.median(figures[key] for figures in column) for column in zip(*rounds))
        yield Row(f"shrunk: {measure}", unit, ours, theirs, UNTOUCHED)


GPU: dict[str, Callable[[], Iterator[Row]]] = {"shrunk-launch": later_launch, "shrunk-torch": pytorch}
