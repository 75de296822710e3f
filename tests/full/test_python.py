"""The Python package on `host`: NumPy's arrays, buffers, and PyTorch's CPU tensors."""

import array
import collections
import ctypes
import dataclasses
import gc
import math
import random
import re
import sys

import pytest

from harness import NO_DRIVERS, TESTS, run
from python_package import import_kiln, package_path

np = pytest.importorskip("numpy")
KERNELS = TESTS / "programs/kernels"
ONE = {"grid": 1, "block": 1}


@pytest.fixture(scope="module")
def kiln():
    return import_kiln()


@pytest.fixture(scope="module")
def built(module_project):
    module_project.library({KERNELS / "arrays.cu": None, KERNELS / "signatures.cu": None}, "host").make()
    return module_project


@pytest.fixture(scope="module")
def ops(kiln, built):
    return kiln.load(built / "build/embed/demo.kiln")


def floats(count=4):
    return np.arange(count, dtype=np.float32)


def result(kernel, *arguments):
    out = np.zeros(8)
    kernel(out, *arguments, **ONE)
    return out[0]


def read_only(values):
    values.flags.writeable = False
    return values


class OnlyDLPack:
    def __init__(self, values):
        self.values = values

    def __dlpack__(self, stream=None):
        return self.values.__dlpack__()


@pytest.mark.parametrize("wrap", [lambda x: x, OnlyDLPack, memoryview, lambda x: (ctypes.c_float * 4).from_buffer(x),
                                  lambda x: x.reshape(2, 1, 2)])
def test_arrays_are_used_in_place(ops, wrap):
    y = floats()
    ops.saxpy(4, 2, array.array("f", [1, 1, 1, 1]), wrap(y), grid=2, block=2)
    assert y.tolist() == [2, 3, 4, 5]


def test_a_call_leaks_no_reference(ops):
    x, y = floats(), floats()
    wrapped = OnlyDLPack(y)
    before = sys.getrefcount(x), sys.getrefcount(y), sys.getrefcount(wrapped)
    for _ in range(50):
        ops.saxpy(4, 2.0, x, wrapped, **ONE)
        ops.m.put[..., 4](x, **ONE)
        with pytest.raises(TypeError):
            ops.saxpy(4, 2.0, x, 1, **ONE)
    assert (sys.getrefcount(x), sys.getrefcount(y), sys.getrefcount(wrapped)) == before


@pytest.mark.parametrize("position, value, error, words", [
    (3, np.zeros(4), TypeError, r"'y' \(float \*\) takes an array of float32, not of float64"),
    (2, np.zeros(4, np.int32), TypeError, "'x'.*not of int32"),
    (2, np.zeros(4, ">f4"), TypeError, "'x'.*byte order"),
    (2, [1.0], TypeError, "'x'.*not list"),
    (2, 4096, TypeError, "'x'.*not int"),
    (2, np.float32(1), TypeError, "'x'.*not float32"),
    (2, floats(8)[::2], ValueError, "'x'.*contiguous"),
    (2, floats().reshape(2, 2).T, ValueError, "'x'.*contiguous"),
    (2, OnlyDLPack(floats(8)[::2]), ValueError, "'x'.*contiguous"),
    (2, np.frombuffer(bytearray(17), np.float32, offset=1), ValueError, "'x'.*aligned to 4"),
    (3, read_only(floats()), ValueError, "'y'.*read-only"),
    (0, 2**31, ValueError, "'n'.*-2147483648 to 2147483647"),
    (0, -2**70, ValueError, "'n'.*range"),
    (0, 1.0, TypeError, "'n'.*integer, not float"),
    (0, np.zeros(1, np.int32), TypeError, "'n'.*not ndarray"),
    (1, "2", TypeError, "'a'.*not str"),
    (1, None, TypeError, "'a'"),
    (1, 1e39, ValueError, "'a'.*range"),
    (1, 10**400, ValueError, "'a'.*range"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_wrong_argument_names_its_parameter(ops, position, value, error, words):
    y = floats()
    arguments = [4, 2.0, read_only(floats()), y]
    arguments[position] = value
    with pytest.raises(error, match=words):
        ops.saxpy(*arguments, grid=1, block=4)
    assert y.tolist() == [0, 1, 2, 3]


@pytest.mark.parametrize("keywords, error, words", [
    ({"block": 1}, TypeError, "grid="), ({"grid": 1}, TypeError, "block="), ({**ONE, "blocks": 1}, TypeError, "'blocks'"),
    ({"grid": -1, "block": 1}, ValueError, "grid=-1"), ({"grid": 2**32, "block": 1}, ValueError, "grid="),
    ({"grid": 1.5, "block": 1}, TypeError, "grid="), ({"grid": 1, "block": (1, 0)}, ValueError, "block="),
    ({"grid": (1, 1, 1, 1), "block": 1}, ValueError, "1 to 3"), ({**ONE, "stream": "x"}, TypeError, "stream="),
    ({**ONE, "device": "cuda:0"}, ValueError, "'out'.* is on host.*cuda:0"), ({**ONE, "device": "gpu"}, ValueError, "'gpu'"),
    ({**ONE, "variant": "A=1"}, ValueError, "no variants"),
])
def test_a_wrong_keyword_is_named(ops, keywords, error, words):
    with pytest.raises(error, match=words):
        ops.geometry(np.zeros(6, np.uint32), **keywords)


def test_the_count_of_arguments(ops):
    with pytest.raises(TypeError, match=re.escape("saxpy(int n, float a, const float *x, float *y) takes 4 arguments, not 3: 'y'")):
        ops.saxpy(4, 2.0, floats(), **ONE)
    with pytest.raises(TypeError, match="takes 0 arguments, not 1"):
        ops.nothing(1, **ONE)


def test_geometry(ops):
    out = np.zeros(6, np.uint32)
    ops.geometry(out, grid=0, block=1)
    assert not out.any()
    ops.geometry(out, grid=(2, np.int64(3)), block=[4, 1, 2], device="cpu", stream=None, shared_bytes=0)
    assert out.tolist() == [2, 3, 1, 4, 1, 2]


def test_null_and_raw_pointers(ops):
    out = np.ones(1, np.uint64)
    for given, address in [(None, 0), (ctypes.c_void_p(4096), 4096), (out, out.ctypes.data)]:
        ops.address(out, given, **ONE)
        assert out[0] == address


def test_scalars_at_their_limits(ops):
    out, values = np.zeros(7), [65, np.bool_(True), 65535, -2**63, np.float32(0.5), 2**64 - 1, np.int8(-128)]
    ops.scalars(out, *values, **ONE)
    assert out.tolist() == [float(value) for value in values]
    for position, value in [(1, 2), (2, -1), (2, 65536), (3, 2**63), (5, 2**64), (5, -1), (6, 128)]:
        with pytest.raises(ValueError, match="range"):
            ops.scalars(out, *values[:position], value, *values[position + 1:], **ONE)


def test_halves_round_as_numpy_does(ops):
    out, chance = np.zeros(2, np.uint16), random.Random(1)
    edges = [0.0, -0.0, 2.0**-25, 2.0**-24 * 1.5, 2.0**-14 * 0.99999, 2049.0, 2051.0, 65519.0, math.inf]
    for value in edges + [float(np.float32(chance.uniform(-1, 1) * 2.0**chance.randint(-28, 15))) for _ in range(300)]:
        ops.narrow(out, value, value, **ONE)
        bits = int(np.float32(value).view(np.uint32))
        assert out.tolist() == [np.float16(value).view(np.uint16), (bits + 0x7FFF + (bits >> 16 & 1)) >> 16], value
    with pytest.raises(ValueError, match="'h'.*range"):
        ops.narrow(out, 65520.0, 0, **ONE)


def test_structs(ops):
    extra, weights = np.array([100], np.int32), [[0, 0, 0], [0, 0, 4]]
    Range = dataclasses.make_dataclass("Range", ["step", "first"])
    Recipe = collections.namedtuple("Recipe", "extra weights range")
    for recipe in [{"range": {"first": 1, "step": 0.5}, "weights": weights, "extra": extra}, ((1, 0.5), np.array(weights), extra),
                   Recipe(extra, weights, Range(0.5, 1))]:
        assert result(ops.by_value, recipe, "ROUND_DOWN") == 102
    assert result(ops.layouts, 1, (0, 2.0), (0, 4), (), {"base": 8, "number": {"real": 16}}) == 31
    assert result(ops.bit_fields, {"low": 7, "high": 31}) == 731
    assert result(ops.vectors, (1, 0, 0, 2), 4.0, np.array([0, 8], np.int32)) == 15
    assert result(ops.outer.inner.nested, 200, bytes([5, 0, 2, 0])) == 6
    assert result(ops.bulk[8189], [np.arange(8189)]) == 8188


@pytest.mark.parametrize("recipe, error, words", [
    ({"range": (1, 2.0)}, TypeError, "'recipe'.*its field 'weights'"),
    ({"rang": (1, 2.0)}, TypeError, "no field 'rang'"),
    (((2**15, 2.0), bytes(24), None), ValueError, r"'recipe.range.first' \(short\)"),
    (((1, 2.0), [[1, 2, 3], [1, 2]], None), ValueError, r"'recipe.weights\[1\]'.*3 values"),
    (((1, 2.0), bytes(24), floats()), TypeError, "'recipe.extra'.*int32"),
    (bytes(3), TypeError, "48 bytes, not 3"), (7, TypeError, "'recipe'.*not int"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_wrong_field_is_named(ops, recipe, error, words):
    with pytest.raises(error, match=words):
        result(ops.by_value, recipe, 1)


def test_a_bit_field_has_its_own_range(ops):
    with pytest.raises(ValueError, match="'flags.low'.*0 to 7"):
        result(ops.bit_fields, (8, 0))


def test_pointers_to_vectors_and_records(ops):
    out = floats()
    ops.sum_lanes(out, floats(), **ONE)
    assert out[0] == 6
    for bad, words in [(floats(8)[1:5], "aligned to 16"), (floats(6), "whole number")]:
        with pytest.raises(ValueError, match=words):
            ops.sum_lanes(out, bad, **ONE)
    particles = np.array([(0, 0), (1.5, 4)], np.dtype([("mass", "f8"), ("id", "i4")], align=True))
    assert result(ops.weigh, particles) == result(ops.weigh, particles.view(np.uint8)) == 6
    for fields, align, words in [([("mass", "f8"), ("id", "i4")], False, "12 bytes"),
                                 ([("mass", "f8"), ("id", "f4")], True, "id is float32"),
                                 ([("id", "f8"), ("mass", "i4")], True, "stands where")]:
        with pytest.raises(TypeError, match=f"'all'.*{words}"):
            result(ops.weigh, np.zeros(2, np.dtype(fields, align=align)))


def test_instances_by_subscript(kiln, ops):
    put, x = ops.m.put, np.zeros(1, np.int32)
    assert put["float", 4] is put[np.float32, 4] is put[np.dtype("float32"), "4"] is ops["m::put<float, 4>"] is ops.m["put<float, 4>"]
    names = [kernel.name for kernel in (put["int64_t", 4], put["half"], put[..., -8])]
    assert names == ["m::put<long, 4>", "m::put<__half, 4>", "m::put<float, -8>"]
    ops.m.step[-1, True](x, **ONE)
    ops.map["square"](x, **ONE)
    ops.map["&negate"](x, **ONE)
    assert x[0] == -4
    with pytest.raises(kiln.NotBuiltError, match=r"(?s)m::put<double, 4> was not built.*m::put<float, 4>"):
        put["double", 4]


def test_instances_and_overloads_by_the_arguments(ops):
    for _ in range(2):  # the second round finds the kept choices
        for dtype in (np.int32, np.float64):
            x = np.ones(2, dtype)
            ops.m.twice(1, x, **ONE)
            assert x.tolist() == [1, 2]
        assert [result(ops.overloaded, 5), result(ops.overloaded, floats())] == [6, 2]
        assert [result(ops.scaled, 3), result(ops.scaled, 3.0), result(ops.scaled, np.float32(3))] == [-6, 12, 12]
    half = np.zeros(1, np.float16)
    ops.m.put(half, **ONE)
    assert half[0] == 4
    with pytest.raises(TypeError, match="(?s)several kernels.*put<float, -8>"):
        ops.m.put(floats(), **ONE)
    with pytest.raises(TypeError, match="(?s)no kernel named m::twice.*'x'.*not of float32"):
        ops.m.twice(0, floats(), **ONE)
    with pytest.raises(ValueError, match="'x'.*read-only"):
        ops.m.twice(0, read_only(np.ones(1)), **ONE)


def test_names(ops):
    assert dir(ops.m) == ["put", "step", "twice"] and "saxpy" in dir(ops)
    with pytest.raises(AttributeError, match="did you mean 'saxpy'"):
        _ = ops.saxpi


def test_variants_and_tuned_choices(kiln, project):
    project.library({"k.cu": "__global__ void k(int *out) { *out = TILE * STAGES; }"}, "host", "demo.variants := TILE=8,16 STAGES=3").make()
    kernel, out = kiln.load(project / "build/embed/demo.kiln").k, np.zeros(1, np.int32)
    assert kernel.variants == [{"TILE": 8, "STAGES": 3}, {"TILE": 16, "STAGES": 3}] and kernel.tuned(100, device=out) == kernel.variants[0]
    for variant, expected in [(None, 24), ("STAGES=3,TILE=16", 48), ({"TILE": 8, "STAGES": 3}, 24), (kernel.variants[1], 48)]:
        kernel(out, variant=variant, **ONE)
        assert out[0] == expected
    with pytest.raises(ValueError, match="TILE=8,16"):
        kernel(out, variant={"TILE": 9, "STAGES": 3}, **ONE)


def test_a_tuned_table_is_followed(kiln, project):
    from tuned_project import build_tuner, tune
    build_tuner(project, "host", "4,2")  # the default variant computes the wrong result
    tune(project, "--device", "host", "--shape", "2x1")
    project.make()
    assert kiln.load(project / "build/embed/demo.kiln").work.tuned(3, 1, device="host") == {"WAY": 2}


def test_a_pack_without_types_checks_sizes(kiln, built, project):
    project.run("kiln", "extract", built / "build/embed/demo.kiln", "-o", "images")
    project.run("kiln", "pack", *sorted((project / "images").glob("arrays*")), "-o", "bare.kiln")
    saxpy, y = kiln.load(project / "bare.kiln").saxpy, floats()
    saxpy(4, 2.0, floats(), y, grid=1, block=4)
    saxpy(np.int32(4), ctypes.c_float(1), floats(), y, grid=1, block=4)
    assert y.tolist() == [0, 4, 8, 12]
    for n, error in [(np.int64(4), TypeError), (floats(), TypeError), (2**32, ValueError)]:
        with pytest.raises(error, match=r"'arg0' \(4 bytes\)"):
            saxpy(n, 2.0, floats(), y, **ONE)


def test_stored_packs_load(kiln):
    packs = sorted((TESTS / "data").rglob("*.kiln"))
    assert packs
    for path in packs:
        library = kiln.load(path)
        assert [repr(library[name]) for name in dir(library)], path


def test_a_shared_library_and_a_kernel_that_outlives_its_library(kiln, built):
    built.run("cc", "-shared", "-Wl,--whole-archive", "build/embed/libdemo.a", "-Wl,--no-whole-archive", "-o", "libdemo.so")
    check = kiln.load(built / "libdemo.so", "demo").check
    gc.collect()
    assert result(check) == 3


def test_the_loaders_failures(kiln, ops, built):
    with pytest.raises(kiln.Error, match="No such file") as caught:
        kiln.load(built / "absent.kiln")
    assert caught.value.status == 11
    with pytest.raises(kiln.Error, match="not a kiln pack"):
        kiln.load(built / "Makefile")
    with pytest.raises(kiln.Error, match="geometry"):
        ops.geometry(np.zeros(6, np.uint32), grid=1, block=5000)


def test_other_threads_run_during_a_launch(built):
    """With the GIL held, the kernel would wait for ever, so this runs in a process that can be ended."""
    script = """import array, threading, time, kiln
flags = array.array("i", [0, 0])
def release():
    while not flags[0]:
        time.sleep(0.01)
    flags[1] = 1
threading.Thread(target=release).start()
kiln.load("build/embed/demo.kiln").wait_for(flags, grid=1, block=1)
print("done")"""
    assert built.run(sys.executable, "-c", script, env={"PYTHONPATH": package_path()}, timeout=60) == "done\n"


def test_it_imports_with_no_driver_and_links_nothing(built):
    script = """import sys, kiln
kiln.load("build/embed/demo.kiln").nothing(grid=1, block=1)
print([device.id for device in kiln.devices()], {"numpy", "torch"} & set(sys.modules))"""
    assert built.run(sys.executable, "-c", script, env={**NO_DRIVERS, "PYTHONPATH": package_path()}) == "['host'] set()\n"
    extension = package_path() / "kiln/_native.abi3.so"
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", extension))
    assert needed and all(re.match(r"lib(c|m|dl|pthread)\.|ld-linux", name) for name in needed), needed
    assert re.findall(r" [TDB] (\w+)", run("nm", "-D", extension)) == ["PyInit__native"]


def test_the_device_follows_the_arrays(project):
    project.library({KERNELS / "arrays.cu": None}, "sm_90").make()
    env = {**project.double("cuda", "sm_90 sm_90 sm_75"), "PYTHONPATH": package_path()}
    assert project.run(sys.executable, TESTS / "programs/python/on_double.py", "build/embed/demo.kiln", env=env) == "ok\n"


def test_a_lazily_conjugated_tensor_is_refused(ops):
    torch = pytest.importorskip("torch")
    with pytest.raises(ValueError, match="'any'.*resolve_conj"):
        ops.address(np.zeros(1, np.uint64), torch.ones(2, dtype=torch.complex64).conj(), **ONE)


def test_pytorchs_cpu_tensors(ops):
    torch = pytest.importorskip("torch")
    y = torch.ones(4, requires_grad=True)
    ops.saxpy(4, 2.0, torch.arange(6.0)[2:], y, grid=1, block=4, device=y.device)
    assert y.tolist() == [5, 7, 9, 11]
    for dtype in (torch.bfloat16, torch.float16, torch.int64):
        x = torch.zeros(2, dtype=dtype)
        ops.m.put(x, **ONE)
        ops.m.put[dtype, 4](x[1:], **ONE)
        assert x.tolist() == [4, 4]
    for bad, words in [(torch.ones(2, 2).t(), "contiguous"), (torch.ones(1).expand(4), "contiguous"),
                       (torch.ones(4, device="meta"), "cannot reach")]:
        with pytest.raises(ValueError, match=f"'x'.*{words}"):
            ops.saxpy(4, 2.0, bad, y, **ONE)
