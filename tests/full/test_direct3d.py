"""Interop on Windows, under Wine: against COM doubles, and against Wine's own Direct3D."""

import re
import shlex
import shutil
import subprocess

import pytest

from cross import Wine, installed, windows_path
from harness import TESTS, cuda_root, need, run, scenarios

SOURCES = TESTS / "programs/interop/windows"
DEVICES = {"cuda": "sm_86 sm_90", "hip": "gfx90a gfx1032"}
CASES = [(vendor, name) for name in scenarios(SOURCES / "doubled.c") for vendor in DEVICES
         if name.split("_")[0] not in {"report", *DEVICES} - {vendor}]


@pytest.fixture(scope="module")
def built(module_project, tmp_path_factory):
    project = module_project
    for folder in ("hip", "vulkan", "vk_video"):
        (project / folder).symlink_to(need(f"/usr/include/{folder}"))
    with installed("x86_64-windows", tmp_path_factory.mktemp("cross")) as platform:
        cc = [*platform.cc, "-std=gnu11", "-Wall", "-Wextra", "-Werror", "-static-libgcc", "-isystem", "."]
        cuda = [*cc, "-shared", "-isystem", cuda_root() / "include", TESTS / "programs/interop/cuda.c"]
        hip = [*cc, "-shared", "-D__HIP_PLATFORM_AMD__", TESTS / "programs/interop/hip.c"]
        project.run(*cuda, "-o", "cuda.dll")
        project.run(*cuda, "-DWITHOUT_IMPORTS", "-Wno-unused-function", "-o", "no_imports.dll")
        project.run(*cuda, "-DWITHOUT_LUID", "-o", "no_luid.dll")
        project.run(*hip, "-DDOUBLE_ROCM6", "-o", "hip.dll")
        flags = run("pkg-config", "--cflags", "--libs", "kiln-interop", env={"PKG_CONFIG_PATH": platform.lib / "pkgconfig"})
        link = [f"-I{TESTS}/programs", *shlex.split(flags)]
        project.run(*cc, SOURCES / "doubled.c", SOURCES / "com.c", *link, "-o", "doubled.exe")
        project.run(*cc, SOURCES / "real.c", *link, "-ld3d10", "-ld3d11", "-ld3d12", "-ldxgi", "-o", "real.exe")
    return project


@pytest.fixture(scope="module")
def display():
    """Wine's Direct3D needs one, even to draw nothing."""
    if not shutil.which("Xvfb"):
        yield ""
        return
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield ":" + server.stdout.readline().strip()
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def wine(tmp_path_factory, display):
    folder = tmp_path_factory.mktemp("wine")
    windows = Wine(folder)
    windows.env.update(DISPLAY=display, XDG_CACHE_HOME=str(folder))
    with windows:
        yield windows
    shutil.rmtree(folder, ignore_errors=True)


def with_double(built, vendor, file=None):
    path = windows_path(built / f"{file or vendor}.dll")
    return {f"KILN_{vendor.upper()}_LIBRARY": path, "DOUBLE": path, "VENDOR": vendor, "DOUBLE_DEVICES": DEVICES[vendor]}


@pytest.mark.parametrize("vendor, name", CASES)
def test_scenario(built, wine, vendor, name):
    assert wine.run(built / "doubled.exe", name, env=with_double(built, vendor)) == f"ok {name}\n"


@pytest.mark.parametrize("file, function", [("no_imports", "cuImportExternalMemory"), ("no_luid", "cuDeviceGetLuid")])
def test_a_missing_entry_point_is_named(built, wine, file, function):
    output = wine.run(built / "doubled.exe", "report_import", env=with_double(built, "cuda", file))
    assert output.startswith("34 ") and f"{file}.dll lacks {function}; update the driver" in output


def test_no_graphics_dll_is_needed_to_start(built):
    imports = re.findall(r"DLL Name: (\S+)", run(need("x86_64-w64-mingw32-objdump"), "-p", built / "doubled.exe"))
    assert imports and not [name for name in imports if re.match("d3d|dxgi|vulkan|nvcuda|amdhip", name, re.I)]


@pytest.mark.parametrize("version", [10, 11, 12])
def test_wines_own_direct3d(built, wine, version):
    """Wine describes objects and adapters as Windows does, but makes no shared handles."""
    need("Xvfb")
    output = wine.run(built / "real.exe", f"direct3d{version}", env=with_double(built, "cuda"), timeout=120)
    print(output)
    assert "matched cuda:1\n" in output and output.endswith(f"ok direct3d{version}\n")
    assert re.findall(r"^private \w+: (\d+ \d+)", output, re.M) == ["33 33"] * 2
    shared = re.findall(r"^shared \w+: (.*)", output, re.M)
    assert len(shared) >= 2 and all(re.match(r"0 34 this Direct3D runtime lacks \w+::\w+SharedHandle|0 0 ", line) for line in shared)
