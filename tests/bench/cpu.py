"""`make bench`: what can be measured with no GPU."""

import re
import shutil
import statistics
from collections.abc import Callable, Iterator

import scaling
import workloads
from common import BENCH, KILN, WORK, Row, Unavailable, kiln_flags, nvcc, timed, tool
from sizes import LEVELS, pack_speed
from workloads import Workload


def sizes_and_builds(load: Workload) -> Iterator[Row]:
    """A pack counts whole, index and all, beside the peer's fatbins."""
    load.create()
    peer = load.nvcc("o", f"-c {load.gencodes()}")
    default = load.kiln()
    yield Row(f"{load.name}: cold build, CPU time", "s", default.cpu, peer.cpu, "nvcc -c")
    yield Row(f"{load.name}: cold build, wall time at full -j", "s", default.wall, peer.wall, "nvcc -c")

    shared = load.kiln("k.share=all", "KILN_BUILD=shared")
    by_hand = load.nvcc("one.o", f"-c -gencode 'arch=compute_75,code=[{','.join(load.targets)}]'")
    yield Row(f"{load.name}: share := all, CPU time", "s", shared.cpu, peer.cpu, "nvcc -c")
    yield Row(f"{load.name}: share := all, beside one front end", "s", shared.cpu, by_hand.cpu, "nvcc -c, compute_75 only")

    load.nvcc("fatbin", f"-fatbin --compress-mode=size {load.gencodes()}")
    for method in LEVELS:
        load.kiln(f"k.compress={method}")
        yield Row(f"{load.name}: stored bytes, {method}", "B", load.size("build/embed/k.kiln"), load.size("*.fatbin"), "size-mode fatbin")
        yield Row(f"{load.name}: decoding, {method}", "MB/s", pack_speed(load.folder / "build/embed/k.kiln")[1])


def rebuilds(load: Workload) -> Iterator[Row]:
    def changed_outputs(edit: Callable[[], object]) -> tuple[str, set[str]]:
        before = {path: path.stat().st_mtime_ns for path in (load.folder / "build/embed").iterdir()}
        edit()
        output = load.kiln("V=1").output
        return output, {path.name for path, time in before.items() if path.stat().st_mtime_ns != time}

    load.kiln()
    output, changed = changed_outputs(lambda: (load.folder / "shared.h").write_text("#pragma once\n// a comment\n"))
    yield Row("plain: a new comment, ptxas runs and outputs changed", "", len(re.findall(r"^\S*ptxas ", output, re.M)) + len(changed))
    source = load.folder / "m0.cu"
    output, changed = changed_outputs(lambda: source.write_text(source.read_text().replace("threadIdx.x;", "threadIdx.x + 1;", 1)))
    yield Row("plain: a new body, modules rebuilt", "", output.count(" module "))
    yield Row("plain: a new body, headers changed", "", "k.h" in changed)


def plain() -> Iterator[Row]:
    load = workloads.plain()
    rows = list(sizes_and_builds(load))
    yield from rows
    yield from rebuilds(load)
    try:
        cost = load.kiln("k.front_end=nvrtc", "KILN_BUILD=nvrtc")
    except RuntimeError as error:
        raise Unavailable("NVRTC is not installed") if "there is no NVRTC" in str(error) else error from None
    yield Row("plain: front_end := nvrtc, CPU time", "s", cost.cpu, rows[0].peer, "nvcc -c")


def rocprim() -> Iterator[Row]:
    """The peer bundles the very same code objects, a module at a time, at zstd's highest level."""
    bundler, load = tool("clang-offload-bundler-19"), workloads.rocprim().create()
    for method in LEVELS:
        load.kiln(f"k.compress={method}", "KILN_CLANG=clang-19")
        timed(KILN, "extract", "build/embed/k.kiln", "-o", ".", cwd=load.folder)
        for module in (name.split(".")[0] for name in load.sources):
            timed(bundler, "--type=o", "--compress", "--compression-level=22", f"--output={module}.bundle",
                  "--targets=" + ",".join(["host-x86_64-unknown-linux-gnu", *(f"hipv4-amdgcn-amd-amdhsa--{t}" for t in load.targets)]),
                  "--input=/dev/null", *(f"--input={module}.{target}.hsaco" for target in load.targets), cwd=load.folder)
        yield Row(f"rocprim: stored bytes, {method}", "B", load.size("build/embed/k.kiln"), load.size("*.bundle"), "compressed bundle")
        yield Row(f"rocprim: decoding, {method}", "MB/s", pack_speed(load.folder / "build/embed/k.kiln")[1])


def start_up() -> Iterator[Row]:
    """What 10,000 kernels add to a program that launches none, over the same program without them."""
    load = workloads.plain(40, 250, "start-up")
    load.targets = ["sm_90"]
    load.create().kiln()
    load.nvcc("o", f"-c --compress-mode=size {load.gencodes()}")
    (load.folder / "empty.c").write_text("int main(void) { return 0; }\n")
    (load.folder / "check.c").write_text('#include "k.h"\nint main(void) { return k_check(); }\n')
    (load.folder / "open.c").write_text('#include "k.h"\nint main(void) { kiln_device *d; return k_kiln_device_open(&d); }\n')
    timed("cc", "-O2", "empty.c", "-o", "empty", cwd=load.folder)
    timed("cc", "-O2", BENCH / "start_up.c", "-o", "start_up", cwd=load.folder)
    for program in "check", "open":
        timed("cc", "-O2", "-Ibuild/embed", f"{program}.c", "build/embed/libk.a", *kiln_flags(), "-o", program, cwd=load.folder)
    timed(nvcc(), "-O2", "-shared", "-Xcompiler", "-fPIC", "-cudart", "none", BENCH.parent / "doubles/cuda.c", "-o", "double.so", cwd=load.folder)
    timed(nvcc(), "-O2", "empty.c", *(f"{name}.o" for name in load.sources), "-o", "cudart", cwd=load.folder)
    with_double = ["env", "KILN_CUDA_LIBRARY=./double.so", "DOUBLE_DEVICES=sm_90"]
    lines = timed(*with_double, "./start_up", "./empty", "./check", "./open", "./cudart", cwd=load.folder).output.splitlines()
    empty, ours, opened, theirs = ([float(word) for word in line.split()] for line in lines)
    for column, (what, unit) in enumerate((("start-up time", "µs"), ("resident memory", "KB"))):
        yield Row(f"10,000 kernels, none launched: added {what}", unit, ours[column] - empty[column], theirs[column] - empty[column], "cudart")
    yield Row("10,000 kernels: opening a device, without the driver's own time", "µs", opened[0] - empty[0])


def rewriter() -> Iterator[Row]:
    """Whole runs of `kiln rewrite`, reading and writing included, on CUB's PTX repeated."""
    folder = WORK / "rewriter"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / "a.cu").write_text(workloads.cub().sources["sort0.cu"])
    timed(nvcc(), "-ptx", "a.cu", cwd=folder)
    text = (folder / "a.ptx").read_bytes()
    for megabytes in (20, 200):
        size = (folder / "in.ptx").write_bytes(text * (megabytes * 10**6 // len(text)))
        seconds = statistics.median(timed(KILN, "rewrite", "in.ptx", "-o", "out.ptx", "--hide", "sort", cwd=folder).wall for _ in range(5))
        yield Row(f"rewriter, {megabytes} MB of PTX", "MB/s", size / seconds / 1e6)
    shutil.rmtree(folder)


CPU: dict[str, Callable[[], Iterator[Row]]] = {
    "plain": plain,
    "cub": lambda: sizes_and_builds(workloads.cub()),
    "cutlass": lambda: sizes_and_builds(workloads.cutlass()),
    "rocprim": rocprim,
    "start-up": start_up,
    "rewriter": rewriter,
    "scaling": scaling.scaling,
}
