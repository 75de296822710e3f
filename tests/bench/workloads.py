"""The sources that are measured, and the two ways of building them."""

import random
import shutil
from dataclasses import dataclass, field
from pathlib import Path

from common import JOBS, PREFIX, TOOLS, WORK, Cost, Unavailable, nvcc, timed

ARCHITECTURES = ["75", "80", "86", "89", "90", "100", "120"]


@dataclass
class Workload:
    name: str
    sources: dict[str, str]
    flags: str = ""
    targets: list[str] = field(default_factory=lambda: [f"sm_{number}" for number in ARCHITECTURES])

    @property
    def folder(self) -> Path:
        return WORK / self.name

    def create(self) -> "Workload":
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(parents=True)
        for name, text in {**self.sources, "shared.h": "#pragma once\n"}.items():
            (self.folder / name).write_text(text)
        (self.folder / "Makefile").write_text(
            f"KILN_LIBS := k\nk.sources := {' '.join(self.sources)}\nk.targets := {' '.join(self.targets)}\n"
            f"k.flags := {self.flags}\ninclude {PREFIX}/share/kiln/kiln.mk\n")
        return self

    def kiln(self, *settings: str) -> Cost:
        return timed("make", JOBS, "kernels", *settings, cwd=self.folder)

    def nvcc(self, output: str, flags: str) -> Cost:
        """One nvcc for each source, all cores busy. Writes <source>.<output>."""
        outputs = " ".join(f"{name}.{output}" for name in self.sources)
        (self.folder / "peer.mk").write_text(f"all: {outputs}\n%.{output}: % ; {nvcc()} {self.flags} {flags} $< -o $@\n")
        return timed("make", JOBS, "-r", "-f", "peer.mk", cwd=self.folder)

    def gencodes(self) -> str:
        return " ".join(f"-gencode arch=compute_{target[3:]},code={target}" for target in self.targets)

    def size(self, pattern: str) -> int:
        return sum(path.stat().st_size for path in self.folder.glob(pattern))


def plain_kernel(name: str, choose: random.Random) -> str:
    """A different small kernel each time: a map, a stencil or a block reduction."""
    terms = ["v * {c}f + a", "fmaxf(v, {c}f) - a", "__expf(v * {c}f)", "v * v - {c}f", "rsqrtf(fabsf(v) + {c}f)",
             "v > {c}f ? v * a : -v", "v + x[(i * {k}) % n]", "v + y[i] * {c}f"]
    steps = " ".join(f"v = {choose.choice(terms)};".format(c=round(choose.uniform(0.1, 9), 3), k=choose.randrange(3, 99))
                     for _ in range(choose.randrange(2, 7)))
    body = choose.choice([
        f"if (i < n) {{ float v = x[i]; {steps} y[i] = v; }}",
        f"if (i > 0 && i + 1 < n) {{ float v = x[i - 1] + x[i + 1] - 2 * x[i]; {steps} y[i] = v; }}",
        f"float s = 0; for (; i < n; i += gridDim.x * blockDim.x) {{ float v = x[i]; {steps} s += v; }}"
        " for (int d = 16; d; d /= 2) s += __shfl_down_sync(~0U, s, d); if (threadIdx.x % 32 == 0) atomicAdd(y, s);",
    ])
    return (f"__global__ void {name}(int n, float a, const float *x, float *y) {{\n"
            f"    int i = blockIdx.x * blockDim.x + threadIdx.x;\n    {body}\n}}\n")


def plain(files: int = 64, kernels: int = 16, name: str = "plain") -> Workload:
    choose = random.Random(1)
    return Workload(name, {
        f"m{file}.cu": '#include "shared.h"\n' + "".join(plain_kernel(f"k{file}_{n}", choose) for n in range(kernels))
        for file in range(files)})


def instances(template: str, keys: list[str], shapes: list[tuple[int, int]]) -> str:
    return template + "".join(f"template __global__ void sort<{key}, {block}, {items}>({key} *);\n"
                              for key in keys for block, items in shapes)


SORT = """#include <{header}>
template <class K, int B, int I> __global__ void __launch_bounds__(B) sort(K *data) {{
    using Sort = {sorter}<K, B, I>;
    __shared__ typename Sort::{storage} storage;
    K keys[I];
    for (int i = 0; i < I; i++) keys[i] = data[(blockIdx.x * B + threadIdx.x) * I + i];
    {call};
    for (int i = 0; i < I; i++) data[(blockIdx.x * B + threadIdx.x) * I + i] = keys[i];
}}
"""
SHAPES = [(64, 4), (128, 4), (128, 8), (256, 4), (256, 8), (512, 4)]
KEYS = [["int", "float"], ["unsigned", "double"], ["short", "long"], ["char", "size_t"]]


def cub() -> Workload:
    source = SORT.format(header="cub/cub.cuh", sorter="cub::BlockRadixSort", storage="TempStorage", call="Sort(storage).Sort(keys)")
    return Workload("cub", {f"sort{n}.cu": instances(source, keys, SHAPES) for n, keys in enumerate(KEYS)})


def rocprim() -> Workload:
    if not Path("/usr/include/rocprim").exists():
        raise Unavailable("librocprim-dev is not installed")
    source = SORT.format(header="rocprim/rocprim.hpp", sorter="rocprim::block_radix_sort",
                         storage="storage_type", call="Sort().sort(keys, storage)")
    return Workload("rocprim", {f"sort{n}.hip": instances(source, keys, SHAPES) for n, keys in enumerate(KEYS[:2])},
                    "-DROCPRIM_DISABLE_DPP -DROCPRIM_DETAIL_USE_DPP=false", ["gfx90a", "gfx942", "gfx1100", "gfx1201"])


def cutlass() -> Workload:
    headers = TOOLS / "bench/include"
    if not (headers / "cutlass").exists():
        raise Unavailable(f"CUTLASS is not in {headers}")
    cores = {"simt": ("float", "OpClassSimt", "Sm50"), "tensor": ("cutlass::half_t", "OpClassTensorOp", "Sm75")}
    sources = {}
    for name, (element, operation, architecture) in cores.items():
        text = "#include <cutlass/gemm/device/gemm.h>\nusing namespace cutlass::layout;\n"
        for n, (a, b) in enumerate((a, b) for a in ("RowMajor", "ColumnMajor") for b in ("RowMajor", "ColumnMajor")):
            text += (f"using G{n} = cutlass::gemm::device::Gemm<{element}, {a}, {element}, {b}, {element}, RowMajor, float, "
                     f"cutlass::arch::{operation}, cutlass::arch::{architecture}>::GemmKernel;\n"
                     f"template __global__ void cutlass::Kernel<G{n}>(G{n}::Params);\n")
        sources[f"{name}.cu"] = text
    return Workload("cutlass", sources, f"-std=c++17 --expt-relaxed-constexpr -I{headers}")
