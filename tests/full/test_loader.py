"""The loader, against driver doubles and against the real libraries that exist without a GPU."""

import re
import shutil

import pytest

from harness import NO_DRIVERS, ROOT, TESTS, TOOLS, cuda_root, kiln_flags, loader_sources, need, run, runtime_includes, scenarios

SOURCE = TESTS / "programs/loader.c"
SELF_CHECKING = [name for name in scenarios(SOURCE) if not name.startswith("report_")]
DEVICES = {"cuda": "sm_90 sm_86", "hip": "gfx90a:sramecc+:xnack- gfx1032"}
HIP = ["-D__HIP_PLATFORM_AMD__"]


def build_doubles(project):
    double = ["cc", "-std=c11", "-Wall", "-Werror", "-shared", "-fPIC"]
    project.run(*double, "-isystem", cuda_root() / "include", TESTS / "doubles/cuda.c", "-o", "cuda.so")
    project.run(*double, *HIP, TESTS / "doubles/hip.c", "-o", "hip5.so")
    project.run(*double, *HIP, "-DDOUBLE_ROCM6", TESTS / "doubles/hip.c", "-o", "hip6.so")


@pytest.fixture(scope="module")
def built(module_project):
    sources = dict.fromkeys(sorted(TESTS.glob("programs/kernels/loader/*.cu")))
    project = module_project.library(sources, "sm_80 sm_90 sm_90a compute_90 gfx90a:xnack- gfx10-3-generic")
    project.make()
    build_doubles(project)
    project.link(SOURCE)
    runtime = [*runtime_includes(), *loader_sources()]
    project.link(SOURCE, "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", *runtime, output="asan")
    project.link(SOURCE, "-g", "-fsanitize=thread", *runtime, output="tsan")
    return project


def with_double(built, double, devices=None, **more):
    vendor = double.rstrip("56")
    return {**NO_DRIVERS, f"KILN_{vendor.upper()}_LIBRARY": built / f"{double}.so", "VENDOR": vendor,
            "DOUBLE": built / f"{double}.so", "DOUBLE_DEVICES": DEVICES[vendor] if devices is None else devices, **more}


def report(built, env):
    return run(built / "app", "report_launch", env=env).splitlines()[0]


@pytest.mark.parametrize("double", ["cuda", "hip5", "hip6"])
@pytest.mark.parametrize("name", SELF_CHECKING)
def test_scenario(built, double, name):
    assert run(built / "asan", name, env=with_double(built, double)) == f"ok {name}\n"


@pytest.mark.parametrize("double", ["cuda", "hip6"])
def test_racing_threads_are_clean_under_tsan(built, double):
    name = "threads_race_to_the_first_launch"
    # Older ThreadSanitizers cannot cope with a fully randomized address space.
    assert run("setarch", "-R", built / "tsan", name, env=with_double(built, double)) == f"ok {name}\n"


@pytest.mark.parametrize("device, target", [("sm_90", "sm_90a"), ("sm_89", "sm_80"), ("sm_120", "compute_90")])
def test_the_driver_gets_the_image_that_select_names(built, tmp_path, device, target):
    assert f"a {target}\n" in built.run("kiln", "select", "app", device)
    assert report(built, with_double(built, "cuda", device, DOUBLE_IMAGE=tmp_path / "seen")).strip() == "0"
    built.run("kiln", "extract", "app", "-o", tmp_path / "all")
    assert (tmp_path / "seen").read_bytes() == next(tmp_path.glob(f"all/a.{target}.*")).read_bytes()[:64]


@pytest.mark.parametrize("double, device, version, words", [
    ("cuda", "sm_75", 13000, ["Double 0", "Add sm_75 to demo.targets", "sm_80 (built for a newer GPU)", "gfx90a"]),
    ("cuda", "sm_120", 12000, ["compute_90 (PTX ISA", "this one is for 12.0"]),
    ("hip6", "gfx90a:sramecc+:xnack+", 60443482, ["gfx90a:xnack- (the device's xnack setting differs)"]),
    ("hip6", "gfx1032", 60342134, ["needs a driver for ROCm 6.4, and this one is for 6.3"]),
    ("hip5", "gfx1101", 50221153, ["Add gfx1101 or gfx11-generic to demo.targets"]),
])
def test_no_image_is_explained_before_anything_is_loaded(built, tmp_path, double, device, version, words):
    line = report(built, with_double(built, double, device, DOUBLE_VERSION=version, DOUBLE_IMAGE=tmp_path / "seen"))
    assert line.startswith("5 ") and all(word in line for word in words), line
    assert not (tmp_path / "seen").exists()


def test_a_damaged_image_never_reaches_the_driver(built, tmp_path):
    program = bytearray((built / "app").read_bytes())
    image = next(i for i in built.pack()["images"] if (i["module"], i["target"]) == ("a", "sm_90a"))
    program[program.index((built / "build/embed/demo.kiln").read_bytes()) + image["offset"] + 20] ^= 1
    shutil.copy(built / "app", tmp_path / "app")
    (tmp_path / "app").write_bytes(program)
    output = run(tmp_path / "app", "report_launch", env=with_double(built, "cuda", DOUBLE_IMAGE=tmp_path / "seen"))
    assert re.match(r"8 library 'demo', module 'a' \(sm_90a\).*expected \w{32}, found \w{32}", output)
    assert not (tmp_path / "seen").exists()


@pytest.mark.parametrize("double, target", [("cuda", "sm_90a"), ("hip6", "gfx90a:xnack-")])
def test_the_deep_check_names_both_fingerprints(built, double, target):
    """The double has one stamp for both modules, so it can only be right for the first."""
    a, b = (i["fingerprint"] for i in built.pack()["images"] if i["target"] == target)
    output = run(built / "app", "report_stamp", env=with_double(built, double, STAMP=a))
    assert output.startswith(f"7 library 'demo', module 'b' ({target})") and f"expected {b}, found {a}" in output


def test_no_driver_lists_what_was_tried(built):
    line = report(built, NO_DRIVERS)
    assert line.startswith("3 ") and "/absent/libcuda.so.1 (not found)" in line and "/absent/libamdhip64.so" in line


def test_kiln_device_picks_the_default(built):
    assert "KILN_DEVICE: cuda:5: no device 5" in report(built, with_double(built, "cuda", KILN_DEVICE="cuda:5"))


def test_the_toolkits_stub_is_no_driver(built, tmp_path):
    root = cuda_root()
    (tmp_path / "libcuda.so.1").symlink_to(need(root / "lib/stubs/libcuda.so", root / "lib64/stubs/libcuda.so"))
    line = report(built, {"LD_LIBRARY_PATH": tmp_path, "KILN_DEVICE": "cuda"})
    assert line.startswith("3 ") and "no driver" in line and "stub" in line


def test_a_driver_from_before_cuda_12_is_named(built):
    built.run("cc", "-shared", "-fPIC", built.write("old.c", "int cuInit(unsigned flags) { return flags; }"), "-o", "old.so")
    assert "kiln needs a driver for CUDA 12.0" in report(built, {"KILN_CUDA_LIBRARY": built / "old.so", "KILN_DEVICE": "cuda"})
    assert "hip5.so (another library)" in report(built, {"KILN_CUDA_LIBRARY": built / "hip5.so", "KILN_DEVICE": "cuda"})


@pytest.mark.parametrize("name", ["libamdhip64.so", "libamdhip64-1a2b3c4d.so.6"])
def test_a_runtime_that_the_process_holds_is_the_one_used(built, tmp_path, name):
    shutil.copy(built / "hip6.so", tmp_path / name)
    env = {"LD_PRELOAD": tmp_path / name, "DOUBLE_DEVICES": DEVICES["hip"], "KILN_DEVICE": "hip", "LD_DEBUG": "files"}
    output = run(built / "app", "report_launch", env=env)
    assert "\n0 \n" in output
    assert set(re.findall(r"file=(\S*libamdhip64\S*)", output)) == {str(tmp_path / name)}


@pytest.mark.parametrize("major", [5, 6, 7])
def test_each_hip_major_version_is_found(built, tmp_path, major):
    shutil.copy(built / "hip6.so", tmp_path / f"libamdhip64.so.{major}")
    env = {"LD_LIBRARY_PATH": tmp_path, "DOUBLE_DEVICES": DEVICES["hip"], "KILN_DEVICE": "hip"}
    assert report(built, env).strip() == "0"


@pytest.mark.parametrize("library", ["/usr/lib/x86_64-linux-gnu/libamdhip64.so.5", TOOLS / "hip6/lib/libamdhip64.so.6"], ids=["5", "6"])
def test_real_hip_runtimes_have_every_required_symbol(built, library):
    line = report(built, {"KILN_HIP_LIBRARY": need(library), "KILN_DEVICE": "hip:99"})
    assert line.startswith("4 ") and "no device" in line


def test_hip_6_has_the_newer_symbols():
    exported = run("nm", "-D", need(TOOLS / "hip6/lib/libamdhip64.so.6"))
    names = re.findall(r'X\((?:required|optional),\s+(\w+)', (ROOT / "runtime/driver/hip/hip_api.h").read_text())
    assert len(names) > 15 and [name for name in names if f" {name}@" not in exported] == ["hipDrvLaunchKernelEx"]


HEADERS = {"cuda": "cuda13/targets/*", "cuda12.0": "cuda12.0-headers/targets/*", "cuda12.9": "cuda12/targets/*",
           "hip5": None, "hip6": "hip6", "hip7": "rocm7"}


@pytest.mark.parametrize("release", HEADERS)
def test_declarations_and_doubles_match_the_vendors_headers(tmp_path, release):
    vendor = release.rstrip("0123456789.")
    folder = need(*TOOLS.glob(f"{HEADERS[release]}/include"), release) if HEADERS[release] else need("/usr/include/hip").parent
    flags = [*HIP, *(["-isystem", folder] if HEADERS[release] else [])]
    run("c++", "-std=c++17", *runtime_includes(), *flags, TESTS / f"doubles/abi_{vendor}.cpp", "-o", tmp_path / "abi")
    assert run(tmp_path / "abi") == ""
    run("cc", "-std=c11", "-Wall", "-Werror", "-fsyntax-only", *flags, TESTS / f"doubles/{vendor}.c")


def test_the_loader_is_tiny_quiet_and_passive(prefix, built):
    archive = prefix / "lib/libkiln.a"
    rows = [line.split() for line in run("size", archive).splitlines()[1:]]
    built.write("plain.c", '#include "demo.h"\nint main(void) { kiln_device *d; return demo_kiln_device_open(&d) || demo_first(d, 0, 1); }')
    linked = set(re.findall(r"libkiln\.a\)(\S+)", built.run("cc", "-Wl,-t,-t", "plain.c", "-Ibuild/embed", "build/embed/libdemo.a",
                                                         *kiln_flags(), "-o", "traced")))
    # What a plain program links, with its tables and messages. The default codec is a third of it.
    assert 10_000 < sum(int(row[0]) for row in rows if row[5] in linked - {"xxhash.o"}) < 72_000
    assert "launch.o" in linked and not linked & {"streams.o", "beside.o", "lzma.o", "cache.o", "smallest.o", "extreme.o"}
    members = re.findall(r"^File: .*\((\S+)\)$((?:\n(?!File: ).*)*)", run("readelf", "-SW", archive), re.M)
    assert not [name for name, sections in members if re.search(r"\.(init_array|ctors)", sections)]
    # One destructor frees the decoder's idle context, or every dlclose would leak it.
    assert [name for name, sections in members if ".fini_array" in sections] == ["zstd_context.o"]
    noisy = re.findall(r"(\w+)\.o: +U (_?exit|abort|f?printf|f?puts|perror|__assert_fail|(?:cu|hip)[A-Z]\w*)$", run("nm", "-A", archive), re.M)
    assert noisy == [("log", "fprintf")]  # which KILN_LOG asks for


def test_the_shared_loader_exports_exactly_the_header(prefix):
    exported = set(re.findall(r" [TDB] (\w+)", run("nm", "-D", prefix / "lib/libkiln.so")))
    assert exported == set(re.findall(r"^KILN_API [^(]*?(\w+)\(", (prefix / "include/kiln.h").read_text(), re.M))
