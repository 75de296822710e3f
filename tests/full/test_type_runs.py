"""For a large source, nvcc learns the types with the kernels' bodies left out. The result is the same."""

import pytest

from harness import cuda_home, fill

LARGE = """
template <class T> struct Tile { T values[4]; };
namespace { enum class Mode : char { fast, exact }; }
struct Params { Tile<float> tile; Mode mode; alignas(16) short rows; double many[64]; };
template <int N> static __global__ void __launch_bounds__(N) large(Params p, float *out) {
    asm volatile("// PADDING");
    out[N] = p.tile.values[p.rows];
}
template __global__ void large<3>(Params, float *);
""".replace("PADDING", "a kernel of this size is worth the shorter run. " * 1500)


def type_runs(output):
    """The extension of the file that each run with debug information was given."""
    return [line.split()[-3].rsplit(".")[-1] for line in output.splitlines() if "--device-debug" in line]


@pytest.mark.parametrize("more, runs", [
    (fill("plain"), ["cup"]),
    ("__global__ void reads(Tile<int> *t) { t->values[0] = 1; }", ["cup", "cu"]),
    ("template <class T> __global__ void child(Tile<T>) {}\n__global__ void parent(void **p) { *p = (void *)child<long>; }", ["cup", "cu"]),
], ids=["complete", "pointee", "kernel"])
def test_the_types_are_those_of_a_whole_run(project, more, runs):
    """Only nvcc itself gets the shorter run, and the one on PATH may be a script."""
    nvcc = cuda_home() / "bin/nvcc"
    output = project.library({"k.cu": LARGE + more}, "compute_80").make("kernels", "V=1", f"NVCC={nvcc}")
    assert type_runs(output) == runs
    assert "kiln_arg " not in (project / "build/embed/demo.h").read_text()
    script = project.write("scripts/nvcc", f'#!/bin/sh\nexec "{nvcc}" "$@"\n')
    script.chmod(0o755)
    for folder, settings in ("launched", [f"NVCC={nvcc}", "KILN_LAUNCHER=env"]), ("scripted", [f"NVCC={script}"]):
        assert type_runs(project.make("kernels", "V=1", f"KILN_BUILD={folder}", *settings)) == ["cu"]
        for name in ("demo.h", "demo.kiln"):
            assert (project / "build/embed" / name).read_bytes() == (project / folder / "embed" / name).read_bytes()
