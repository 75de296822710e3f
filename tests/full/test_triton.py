"""Triton's kernels: from a .py source, and from the files that Triton leaves."""

import json
import shutil

import pytest

from harness import TESTS, TOOLS, Project, inspect, need, run

KERNELS = """
import triton
import triton.language as tl
from numbers_here import OFFSET

@triton.heuristics({})
@triton.jit
def add(n, x, y, BLOCK: tl.constexpr, STEP: tl.constexpr = 1):
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + i, tl.load(x + i, i < n) * STEP + OFFSET, i < n)
"""
NUMBERS = "import triton.language as tl\nOFFSET = tl.constexpr(%d)\n"
# What the JIT does, less the launch.
FILL_CACHE = """
import triton
from triton.backends.compiler import GPUTarget
from k import add
def build(target, aligned, **options):
    source = triton.compiler.ASTSource(add.fn, dict(n="i32", x="*fp32", y="*fp16", BLOCK="constexpr", STEP="constexpr"),
                                       dict(BLOCK=256, STEP=1), {(i,): [["tt.divisibility", 16]] for i in aligned})
    print(triton.compile(source, target=GPUTarget(*target), options=options).hash)
build(("cuda", 90, 32), [0, 1], num_warps=2)
build(("hip", "gfx942", 64), [0, 1], num_warps=2)
build(("cuda", 90, 32), [], num_ctas=2, launch_pdl=True, launch_cooperative_grid=True)
"""


def python():
    return need(TOOLS / "triton/bin/python")


def from_source(project, signature, targets="sm_90", more=""):
    project.write("numbers_here.py", NUMBERS % 1)
    return project.library({"k.py": KERNELS}, targets, f"KILN_PYTHON := {python()}\ndemo.k.py.signature := {signature}\n{more}")


def launches(project, vendor, device, body):
    """Runs `body` against a double, whose counters are `driver`."""
    program = project.program(f"""
        double_counters *driver = dlsym(dlopen(getenv("DOUBLE"), RTLD_NOW), "double_state");
        kiln_launch_config grid = {{.grid = {{3, 1, 1}}}};
        _Alignas(16) float x[8];
        OK(kiln_device_open(NULL, &device));
        {body}""", before=f'#include "{TESTS}/doubles/double.h"\n#include <dlfcn.h>')
    run(program, env=project.double(vendor, device))


@pytest.fixture(scope="module")
def cache(module_project):
    """The folders of: sm_90, gfx942, and sm_90 with other options."""
    module_project.write("k.py", KERNELS)
    module_project.write("numbers_here.py", NUMBERS % 1)
    module_project.run(python(), "-B", "-c", FILL_CACHE, env={"TRITON_CACHE_DIR": module_project / "cache"})
    found = {(data["arch"], data["num_ctas"]): path.parent for path in module_project.path.glob("cache/*/add.json")
             for data in [json.loads(path.read_text())]}
    return found["sm90", 1], found["gfx942", 1], found["sm90", 2]


def copy(cache, project, *suffixes, **changes):
    for suffix in suffixes:
        shutil.copy(cache / f"add.{suffix}", project.path)
    data = {**json.loads((cache / "add.json").read_text()), **changes}
    return project.write("add.json", json.dumps({key: value for key, value in data.items() if value is not None}))


@pytest.mark.parametrize("vendor, device, threads", [("cuda", "sm_90", 64), ("hip", "gfx942", 128)])
def test_the_launcher_supplies_the_rest_and_holds_arguments_to_their_promises(project, cache, vendor, device, threads):
    project.library({cache[0] / "add.json": None, cache[1] / "add.json": None}, "").make()
    assert "int32_t n,\n    const float *x,\n    const void *y)" in (project / "build/embed/demo.h").read_text()
    launches(project, vendor, device, f"""
        driver->watched = 3;
        driver->watch_count = 2;
        driver->last_hidden[0] = driver->last_hidden[1] = x;
        OK(demo_add(device, &grid, 32, x, x + 1));
        EXPECT(driver->last_grid == 3 && driver->last_block == {threads} && driver->last_first_argument == 32);
        EXPECT(!driver->last_hidden[0] && !driver->last_hidden[1] && !driver->allocations);
        FAILS(KILN_ERROR_ARGUMENT, "argument 0 is 0x21, but the kernel was compiled for a multiple of 16", demo_add(device, &grid, 33, x, x));
        FAILS(KILN_ERROR_ARGUMENT, "argument 1 is", demo_add(device, &grid, -16, x + 1, x));
        grid.grid.y = 0;
        OK(demo_add(device, &grid, 32, x, x));
        EXPECT(driver->launches == 1);""")


def test_clusters_flags_shared_memory_and_scratch(project, cache):
    copy(cache[2], project, "cubin", "ttir", shared=100_000, global_scratch_size=1 << 14, global_scratch_align=128)
    project.library({"add.json": None}, "").make()
    launches(project, "cuda", "sm_90", """
        kiln_kernel *add;
        size_t bytes;
        driver->watched = 3;
        driver->watch_count = 2;
        OK(demo_kiln_kernel("add", &add));
        OK(kiln_kernel_scratch(device, add, grid.grid, &bytes, NULL));
        OK(demo_add(device, &grid, 33, x + 1, x));
        EXPECT(bytes == 3 * 2 << 14 && driver->last_hidden[0] && !driver->last_hidden[1]);
        EXPECT(driver->last_grid == 6 && driver->cluster == 211 && driver->cooperative && driver->last_shared == 100000);
        grid.grid.x = 1u << 31;
        FAILS(KILN_ERROR_ARGUMENT, "overflows", demo_add(device, &grid, 1, x, x));""")
    copy(cache[2], project)
    project.make()
    launches(project, "cuda", "sm_90", "OK(demo_add(device, &grid, 1, x, x)); EXPECT(driver->programmatic && !driver->last_shared);")


def test_flags_reach_triton(project):
    from_source(project, "add(i32, *fp32, *fp32, STEP=GONE)", "sm_80", "demo.flags := -DBLOCK=64 -DGONE -Iunused")
    project.make("kernels", "demo.ptxas_flags=-dlcm=cg")
    project.run("kiln", "extract", "build/embed/demo.kiln", "-o", ".")
    assert b"-dlcm cg" in (project / "k.sm_80.cubin").read_bytes(), "ptxas records its command line"
    assert "'GONE' is neither" in project.make("kernels", "demo.flags=-DBLOCK=64 -DGONE -UGONE", status="fail")


def test_a_cluster_is_built_for_amd(project):
    from_source(project, "add(i32, *fp32, *fp32, BLOCK=256, num_ctas=2)", "gfx1250", "KILN_CLANG := clang-19").make()
    assert "cluster" in project.run("kiln", "inspect", "build/embed/demo.kiln")


def test_a_cache_folder_as_it_stands(project, cache):
    shutil.copytree(cache[0].parent, project / "cache", ignore=lambda *_: [cache[2].name])
    project.write("cache/other/cuda_utils.so", "")
    project.library({"cache/": None}, "").make()
    assert [(image["module"], image["target"]) for image in project.pack()["images"]] == [("add", "sm_90a"), ("add", "gfx942")]
    project.run("kiln", "extract", "build/embed/demo.kiln", "-o", "out")
    assert (project / "out/add.sm_90a.cubin").read_bytes() == (cache[0] / "add.cubin").read_bytes()
    project.run("kiln", "pack", "-o", "demo.kiln", "cache")
    assert (project / "demo.kiln").read_bytes() == (project / "build/embed/demo.kiln").read_bytes()
    assert "Nothing to be done" in project.make()

    shutil.copytree(cache[2], project / "cache" / cache[2].name)
    project.make()
    assert len({image["module"] for image in project.pack()["images"]}) == 3
    assert {kernel["name"].split("-")[0] for kernel in project.pack()["kernels"]} == {"add@add"}


@pytest.mark.parametrize("which, binary, vendor, device", [(0, "cubin", "cuda", "sm_90"), (1, "hsaco", "hip", "gfx942")])
def test_with_no_ir_every_pointer_must_be_aligned(project, cache, which, binary, vendor, device):
    copy(cache[which], project, binary)
    assert "there is no .ttir beside it" in project.library({"add.json": None}, "").make()
    launches(project, vendor, device, """
        int n = 33;
        OK(demo_add(device, &grid, KILN_ARG(n), x, x));
        FAILS(KILN_ERROR_ARGUMENT, "argument 2 is", demo_add(device, &grid, KILN_ARG(n), x, x + 1));
        EXPECT(driver->launches == 1);""")


@pytest.mark.parametrize("suffixes, changes, words", [
    (["cubin", "ttir"], {"trace_scratch_size": 0}, '"trace_scratch_size" stands for a hidden argument that kiln does not know'),
    (["cubin", "ttir"], {"profile_scratch_size": None}, "the binary takes 5 arguments, but the kernel has 3 and kiln knows of 1"),
    (["cubin"], {"triton_version": "3.9.0"}, "put the kernel's .ttir beside it"),
    (["cubin"], {"profile_scratch_size": 64}, "profiler"),
    (["cubin"], {"name": "sub"}, "is not that kernel's"),
    (["cubin"], {"num_warps": None}, 'no "num_warps"'),
    (["cubin"], {"shared": -1}, '"shared" is no whole number'),
    (["cubin"], {"cluster_dims": [1, 2, 1]}, "more than one dimension"),
    (["ttir"], {}, "no .cubin or .hsaco"),
])
def test_what_cannot_be_launched_is_refused(project, cache, suffixes, changes, words):
    copy(cache[0], project, *suffixes, **changes)
    output = project.run("kiln", "pack", "-o", "out.kiln", "add.json", status=1)
    assert "add.json: " in output and words in output and not (project / "out.kiln").exists()


@pytest.mark.parametrize("text, words", [("{", "line 1"), ("[" * 100_000, "depth"), ("version https://git-lfs.x/v1\n", "git lfs pull")], ids=range(3))
def test_json_that_is_none(project, cache, text, words):
    copy(cache[0], project, "cubin").write_text(text)
    assert words in project.run("kiln", "pack", "-o", "out.kiln", "add.json", status=1)


def test_a_source_rebuilds_exactly_and_gives_the_same_bytes_anywhere(project, tmp_path):
    signature = "add(i32, *fp32:16, *fp32, 64) add_halves=add(i32, *fp16, y=*fp16, BLOCK=SIZE, STEP=2, num_warps=1)"
    settings = signature, "sm_90 sm_90a compute_80 gfx1100 host", "demo.config := SIZE=128"
    from_source(project, *settings).make()
    assert [(image["module"], image["target"]) for image in project.pack()["images"]] == [
        ("k-add", "sm_90a"), ("k-add", "gfx1100"), ("k-add_halves", "sm_90a"), ("k-add_halves", "gfx1100")]
    assert "Nothing to be done" in project.make() and not list(project.path.glob("**/__pycache__"))
    before = (project / "build/embed/demo.kiln").read_bytes()
    other = from_source(Project(tmp_path / "another place"), *settings)
    other.make("kernels", "demo.targets=sm_90 gfx1100")
    assert (other / "build/embed/demo.kiln").read_bytes() == before
    other.write("numbers_here.py", NUMBERS % 2)
    other.make("kernels", "demo.targets=sm_90 gfx1100")
    assert other.pack()["fingerprint"] != project.pack()["fingerprint"] and other.pack()["interface"] == project.pack()["interface"]


def test_variants_fill_constants_and_options(project):
    from_source(project, "add(i32, *fp32, *fp32)", more="demo.variants := BLOCK=512 num_warps=2,8").make()
    launches(project, "cuda", "sm_90", """
        kiln_kernel *add, *wide;
        OK(demo_add(device, &grid, 1, x, x));
        EXPECT(driver->last_block == 64);
        OK(demo_kiln_kernel("add", &add));
        OK(kiln_variant_find(add, "BLOCK=512,num_warps=8", &wide));
        grid.options = &(kiln_launch_option){KILN_LAUNCH_VARIANT, {.pointer = wide}};
        grid.option_count = 1;
        OK(demo_add(device, &grid, 1, x, x));
        EXPECT(driver->last_block == 256);""")


@pytest.mark.parametrize("signature, words", [
    ("", "needs <name>.<source>.signature"),
    ("add(i32", "cannot read the signature"),
    ("sub(i32)", "no @triton.jit function 'sub'; it has add"),
    ("add(i32, *fp32, *fp32)", "lacks BLOCK"),
    ("add(i32, *float, *fp32, 64)", "'*float' is neither a type"),
    ("add(i32, *fp32:12, *fp32, 64)", "power of two"),
    ("add(i32, *fp32, *fp32, 64, warps=2)", "takes no warps"),
    ("add(i32, *fp32, *fp32, 48)", "tl.arange(0, BLOCK)"),
])
def test_mistakes_in_a_signature(project, signature, words):
    output = from_source(project, signature).make(status=2)
    assert words in output and "Traceback" not in output


def test_a_python_without_triton(project):
    output = from_source(project, "add()").make("kernels", "KILN_PYTHON=/usr/bin/python3 -S", status=2)
    assert "No module named 'triton'" in output and "set KILN_PYTHON" in output


def test_the_example(project):
    project.example("triton").make("build/softmax", f"KILN_PYTHON={python()}", "ops.targets=sm_90")
    assert {kernel["name"]: kernel["scratch_bytes"] for kernel in inspect(project / "build/softmax")[0]["kernels"]} == {
        "matmul": 0, "scale_tiles": 256, "softmax": 0}
    assert "python" not in project.run("readelf", "-d", "build/softmax")
