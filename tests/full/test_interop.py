"""Graphics interop on Linux: lavapipe, a real Vulkan driver, beside doubles of CUDA and HIP."""

import re
from pathlib import Path

import pytest

from harness import NO_DRIVERS, ROOT, STRICT, TESTS, TOOLS, cuda_root, need, run, runtime_includes, scenarios
from stub_programs import flags, needed
from vulkan_programs import VULKAN, build_example, need_vulkan

SOURCES = TESTS / "programs/interop"
HIP = "-D__HIP_PLATFORM_AMD__"
DEVICES = {"cuda": "sm_86 sm_90", "hip": "gfx90a gfx1032"}
CASES = [(vendor, name) for name in scenarios(SOURCES / "imports.c") for vendor in DEVICES
         if name.split("_")[0] not in {"report", *DEVICES} - {vendor}]
RIGHT = "7, 10, 13 ...: 1048576 of 1048576 values are right, ordered by "


@pytest.fixture(scope="module")
def built(module_project):
    project = build_example(module_project)
    library = ["cc", "-std=c11", "-D_GNU_SOURCE", "-Wall", "-Wno-unused-function", "-Werror", "-shared", "-fPIC"]
    cuda = [*library, "-isystem", cuda_root() / "include", SOURCES / "cuda.c"]
    project.run(*cuda, "-o", "cuda.so")
    project.run(*cuda, "-DWITHOUT_IMPORTS", "-o", "old.so")
    project.run(*library, HIP, SOURCES / "hip.c", "-o", "hip.so")
    project.run(*library, SOURCES / "timeline_shim.c", VULKAN, "-o", "shim.so")
    project.run("cc", "-std=c11", "-D_GNU_SOURCE", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all",
                f"-I{TESTS}/programs", *runtime_includes(), SOURCES / "imports.c", *ROOT.glob("runtime/addons/interop/*.c"),
                *flags("kiln"), VULKAN, "-o", "imports")
    return project


@pytest.fixture(scope="module")
def lavapipe(built):
    """Makes it the only Vulkan driver, and gives its UUID to a double's last device."""
    manifests = sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json")) or ["lvp_icd.json"]
    only = {"VK_DRIVER_FILES": need(*manifests)}
    refusal = built.run("build/share_buffer", env={**with_double(built, "cuda"), **only}, status=1)
    return {**only, "DOUBLE_UUID": re.search(r"graphics adapter UUID (\w{32})", refusal)[1]}


def with_double(built, vendor, file=None):
    path = built / (file or f"{vendor}.so")
    return {**NO_DRIVERS, f"KILN_{vendor.upper()}_LIBRARY": path, "DOUBLE": path, "VENDOR": vendor,
            "DOUBLE_DEVICES": DEVICES[vendor]}


def validated(built, lavapipe, *command, **more):
    """Khronos's layer prints what it objects to, which then spoils the expected output."""
    need("/usr/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json")
    layer = {"VK_INSTANCE_LAYERS": "VK_LAYER_KHRONOS_validation", "XDG_CACHE_HOME": built.path,
             "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT"}
    output = built.run(*command, env={**with_double(built, "cuda"), **lavapipe, **layer, **more}, timeout=60)
    first, *rest = (line for line in output.splitlines() if not re.match("WARNING: lavapipe|error: XDG_RUNTIME", line))
    assert re.fullmatch(r"llvmpipe .* is cuda:1", first), output
    return rest


@pytest.mark.parametrize("vendor, name", CASES)
def test_scenario(built, lavapipe, vendor, name):
    # lavapipe does not free all of its own memory.
    more = {**lavapipe, "ASAN_OPTIONS": "detect_leaks=0"} if name.startswith("vulkan") else {}
    assert built.run("./imports", name, env={**with_double(built, vendor), **more}).endswith(f"ok {name}\n")


def test_a_driver_without_imports_names_what_it_lacks(built):
    output = built.run("./imports", "report_probes", env=with_double(built, "cuda", "old.so"))
    assert output.startswith(f"34 {built / 'old.so'} lacks cuImportExternalMemory; update the driver\n"
                             f"34 {built / 'old.so'} lacks cuImportExternalSemaphore;")


def test_the_example_falls_back_on_the_cpu_for_ordering(built, lavapipe):
    assert validated(built, lavapipe, "build/share_buffer") == [
        "no shared semaphore: the Vulkan driver lacks VK_KHR_external_semaphore_fd", RIGHT + "the CPU"]


@pytest.mark.parametrize("arguments, order", [([], "a semaphore"), (["--no-semaphore"], "the CPU")])
def test_the_example_with_a_timeline(built, lavapipe, arguments, order):
    assert validated(built, lavapipe, "build/share_buffer", *arguments, LD_PRELOAD=built / "shim.so") == [RIGHT + order]


def test_an_image_is_shared(built, lavapipe):
    assert validated(built, lavapipe, "build/share_image")[1:] == ["32768 texels are right"]


def test_the_example_starts_without_a_compute_driver(built, lavapipe):
    assert not any("cuda" in name or "hip" in name for name in needed(built / "build/share_buffer"))
    output = built.run("build/share_buffer", env={**NO_DRIVERS, **lavapipe}, status=1)
    assert "no compute device matches the graphics adapter. cuda:0: no driver" in output


@pytest.mark.parametrize("vendor", ["cuda", "hip"])
def test_the_vendors_libraries_have_the_entry_points(vendor):
    library = need(TOOLS / "hip6/lib/libamdhip64.so.6" if vendor == "hip" else cuda_root() / "lib/stubs/libcuda.so")
    source = "".join((ROOT / "runtime/addons/interop" / name).read_text() for name in ("vendor_api.h", f"{vendor}.c"))
    called = set(re.findall(rf"(?:, |.name = .)({'hip' if vendor == 'hip' else 'cu'}[A-Z]\w+)", source))
    exported = set(re.findall(r" T (\w+)", run("nm", "-D", library)))
    assert len(called) > 12 and called - exported <= {"hipExternalMemoryGetMappedMipmappedArray"}


@pytest.mark.parametrize("header", ["cuda", "cuda12", "hip", "vulkan"])
def test_declarations_agree_with_the_vendors(header):
    if header == "vulkan":
        need_vulkan()
        options = []
    elif header == "hip":
        need("/usr/include/hip/hip_runtime_api.h")
        options = ["-DHIP", HIP]
    else:
        root = cuda_root() if header == "cuda" else need(*sorted(TOOLS.glob("cuda12/targets/*")) or ["CUDA 12"])
        options = ["-DCUDA", "-isystem", root / "include"]
    run("c++", "-std=c++17", "-fsyntax-only", *runtime_includes(), *options, SOURCES / "abi.cpp")


def test_the_header_stands_alone_and_the_loader_holds_none_of_it(prefix):
    for compiler, language in (("cc", "c"), ("c++", "c++")):
        run(compiler, "-fsyntax-only", *STRICT, "-x", language, prefix / "include/kiln_interop.h")
    assert "External" not in run("strings", prefix / "lib/libkiln.a")


@pytest.mark.parametrize("setting, words", [
    ("INTEROP=1", "enabled:  Vulkan interop' '  left out: Direct3D interop (CROSS has no Windows loader)"),
    ("INTEROP=0", "left out: interop (INTEROP=0)"),
])
def test_the_build_says_what_it_enabled(tmp_path, setting, words):
    plan = run("make", "-n", "-C", ROOT, f"BUILD={tmp_path}", setting)
    assert words in plan and ("libkiln-interop.a" in plan) == ("enabled" in words)
