"""Archives and loaders for Windows (under Wine), AArch64 Linux (under qemu) and macOS (linked only)."""

import copy
import os
import random
import re
import shutil
from contextlib import ExitStack

import pytest

from cross import COMPILERS, Wine, installed, qemu, windows_path
from harness import Project, ROOT, STRICT, TESTS, cuda_root, fill, inspect, need, run, runtime_includes, scenarios

LOADER = TESTS / "programs/loader.c"
BODIES = dict(re.findall(r"^static void (\w+)\(void\) \{(.*?)^\}", LOADER.read_text(), re.M | re.S))
SELF_CHECKING = [name for name in scenarios(LOADER) if not name.startswith("report_")]
DEVICES = {"cuda": "sm_90 sm_86", "hip": "gfx90a:sramecc+:xnack- gfx1032"}
WINDOWS, AARCH64, MACOS = COMPILERS
MAIN = '#include "demo.h"\nint main(void) { return (int)demo_check(); }\n'


@pytest.fixture(scope="module")
def platform_named(tmp_path_factory):
    """All platforms share one installation, as they do for a user."""
    prefix, known = tmp_path_factory.mktemp("cross"), {}
    with ExitStack() as stack:
        yield lambda name: known.get(name) or known.setdefault(name, stack.enter_context(installed(name, prefix)))


@pytest.fixture(scope="module")
def images(tmp_path_factory):
    """The loader tests' library as finished images, which every platform then embeds."""
    project = Project(tmp_path_factory.mktemp("images") / "project")
    project.library(dict.fromkeys(sorted(TESTS.glob("programs/kernels/loader/*.cu"))), "sm_80 sm_90a gfx90a:xnack- gfx10-3-generic").make()
    return project


@pytest.fixture(scope="module")
def built(platform_named, images):
    """Gives a platform, and a project with the loader tests' programs and doubles built for it."""
    known = {}

    def build(name):
        platform = platform_named(name)
        project = Project(images.path.with_name(name))
        (project / "Makefile").write_bytes((images / "Makefile").read_bytes())
        images.make("kernels", f"CC={' '.join(platform.cc)}", "demo.compress=smallest", env={"PATH": path})
        shutil.copytree(images / "build/embed", project / "build/embed")
        shutil.copy(project / "build/embed/demo.kiln", project / "bücher 本.kiln")
        project.write("empty", "")
        windows = [f"-I{TESTS}/programs/platforms/posix", "-l:libwinpthread.a"] if name == WINDOWS else []
        platform.link(project, LOADER, *windows, output="loader.exe")
        platform.link(project, TESTS / "programs/platforms/files.c", *runtime_includes(), output="files.exe")
        double = [*platform.cc, "-std=c11", "-Wall", "-Werror", "-shared", "-fPIC", "-static-libgcc", "-D_GNU_SOURCE"]
        project.run(*double, "-isystem", cuda_root() / "include", TESTS / "doubles/cuda.c", "-o", "cuda.dll")
        (project / "hip").symlink_to(need("/usr/include/hip"))
        project.run(*double, "-isystem", ".", "-D__HIP_PLATFORM_AMD__", "-DDOUBLE_ROCM6", TESTS / "doubles/hip.c", "-o", "hip.dll")
        return project

    path = os.environ["PATH"]
    return lambda name: known.get(name) or known.setdefault(name, build(name))


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wine")
    with Wine(folder) as running:
        yield running
    shutil.rmtree(folder, ignore_errors=True)


def runner(request, name):
    return request.getfixturevalue("wine").run if name == WINDOWS else qemu


@pytest.mark.parametrize("vendor", DEVICES)
@pytest.mark.parametrize("name, scenario", [(name, scenario) for name in (WINDOWS, AARCH64) for scenario in SELF_CHECKING
                                            if name != WINDOWS or "fork()" not in BODIES[scenario]])
def test_the_loaders_scenarios(request, built, name, scenario, vendor):
    spell = windows_path if name == WINDOWS else str
    double = spell(built(name) / f"{vendor}.dll")
    env = {f"KILN_{vendor.upper()}_LIBRARY": double, "VENDOR": vendor, "DOUBLE": double, "DOUBLE_DEVICES": DEVICES[vendor]}
    assert runner(request, name)(built(name) / "loader.exe", scenario, env=env) == f"ok {scenario}\n"


@pytest.mark.parametrize("name", [WINDOWS, AARCH64])
def test_files_and_paths(request, built, name):
    output = runner(request, name)("./files.exe", cwd=built(name).path)
    assert output.split()[1::2] == scenarios(TESTS / "programs/platforms/files.c")


def report(wine, program, vendor, cwd=None, **env):
    env = {"KILN_DEVICE": vendor, "DOUBLE_DEVICES": DEVICES[vendor], **env}
    return wine.run(program, "report_launch", env=env, cwd=cwd).splitlines()[0]


DRIVER_FILES = [("cuda", "nvcuda.dll"), ("hip", "amdhip64.dll"), ("hip", "amdhip64_6.dll"), ("hip", "amdhip64_7.dll")]


@pytest.mark.parametrize("vendor, file", DRIVER_FILES)
def test_windows_takes_a_driver_from_system32_alone(built, wine, tmp_path, vendor, file):
    project = built(WINDOWS)
    for folder in ("program", "current", "path"):
        (tmp_path / folder).mkdir()
        shutil.copy(project / f"{vendor}.dll", tmp_path / folder / file)
    program = shutil.copy(project / "loader.exe", tmp_path / "program")
    where = {"cwd": tmp_path / "current", "WINEPATH": f"{wine.env['WINEPATH']};{windows_path(tmp_path / 'path')}"}
    line = report(wine, program, vendor, **where)
    assert line.startswith("3 ") and f"System32\\{file} (not found)" in line
    shutil.copy(project / f"{vendor}.dll", wine.system32 / file)
    try:
        assert report(wine, program, vendor, **where).strip() == "0"
    finally:
        (wine.system32 / file).unlink()


@pytest.mark.parametrize("value, words", [
    ("cuda.dll", "refused: it is no absolute path"),
    (".\\cuda.dll", "refused: it is no absolute path"),
    ("Z:cuda.dll", "refused: it is no absolute path"),
    ("Z:\\absent\\nvcuda.dll", "(not found), as KILN_CUDA_LIBRARY says"),
    ("{}\\Makefile.dll", "Windows error"),
    ("{}/hip.dll", "hip.dll lacks cuInit"),
])
def test_windows_explains_a_bad_driver_path(built, wine, value, words):
    project = built(WINDOWS)
    shutil.copy(project / "Makefile", project / "Makefile.dll")
    line = report(wine, "loader.exe", "cuda", project.path, KILN_CUDA_LIBRARY=value.format(windows_path(project.path)))
    assert line.startswith("3 ") and words in line


def test_windows_finds_a_drivers_own_dlls_only_beside_it(built, wine, project):
    cc = COMPILERS[WINDOWS]
    project.run(*cc, "-shared", project.write("part.c", "int part(void) { return 1; }"), "-o", "part.dll")
    project.write("driver/use.c", "int part(void);\nint use(void) { return part(); }")
    project.run(*cc, "-shared", "-static-libgcc", "-D_GNU_SOURCE", "-isystem", cuda_root() / "include", TESTS / "doubles/cuda.c", "driver/use.c",
                "part.dll", "-o", "driver/ünï.dll")
    shutil.copy(built(WINDOWS) / "loader.exe", project.path)
    chosen = {"KILN_CUDA_LIBRARY": windows_path(project / "driver/ünï.dll")}
    assert "a DLL that it needs is neither beside it" in report(wine, "loader.exe", "cuda", project.path, **chosen)
    shutil.move(project / "part.dll", project / "driver")
    assert report(wine, "loader.exe", "cuda", project.path, **chosen).strip() == "0"


@pytest.mark.parametrize("file, status", [("amdhip64_6.dll", "0"), ("AMDHIP64_7-1a2b3c4d.dll", "0"), ("amdhip64_tools.dll", "3")])
def test_windows_uses_the_runtime_that_the_process_holds(built, platform_named, wine, tmp_path, file, status):
    project = built(WINDOWS)
    shutil.copy(project / "hip.dll", tmp_path / file)
    project.write("holder.c", """#include "demo.h"
#include <windows.h>
int main(int argc, char **argv) {
    kiln_device *device;
    HMODULE held = LoadLibraryA(argv[argc - 1]);
    kiln_status status = kiln_device_open("hip", &device);
    FreeLibrary(held);
    kiln_launch_config one = {{1, 1, 1}, {1, 1, 1}, 0, NULL, NULL, 0};
    return !held ? 99 : (int)(status ? status : demo_first(device, &one, 1));
}""")
    platform_named(WINDOWS).link(project, "holder.c", output="holder.exe")
    wine.run(project / "holder.exe", windows_path(tmp_path / file), env={"DOUBLE_DEVICES": DEVICES["hip"]}, status=int(status))


def test_the_windows_dll_exports_the_header_and_runs(built, platform_named, wine):
    project, lib = built(WINDOWS), platform_named(WINDOWS).lib
    exported = re.findall(r"Name: (\w+)", run(need("llvm-readobj-19"), "--coff-exports", lib / "kiln.dll"))
    assert set(exported) == set(re.findall(r"^KILN_API [^(]*?(\w+)\(", (ROOT / "runtime/kiln.h").read_text(), re.M))
    # As Microsoft's tools would: their ABI and command line, and no library of mingw's.
    project.write("msvc.c", MAIN.replace("main", "start"))
    project.run(need("clang-19"), "--target=x86_64-pc-windows-msvc", "-ffreestanding", "-Wall", "-Werror", "-Ibuild/embed",
                *runtime_includes(), "-c", "msvc.c", "-o", "msvc.obj")
    project.run(need("lld-link-19"), "/wx", "/entry:start", "/subsystem:console", "/nodefaultlib", "msvc.obj", "build/embed/libdemo.a", lib / "kiln.lib")
    shutil.copy(lib / "kiln.dll", project.path)
    assert wine.run(project / "msvc.exe") == ""
    assert inspect(project / "msvc.exe")[0]["fingerprint"] == project.pack()["fingerprint"]


def test_a_devices_long_keeps_its_size_on_windows(platform_named, project):
    platform = platform_named(WINDOWS)
    source = "struct s { long a; unsigned long b[2]; };\n__global__ void k(long n, const unsigned long *p, s v, size_t z) {}\n"
    project.library({"k.cu": source}, "sm_80").make("kernels", "KILN_PLATFORM=x86_64-w64-mingw32")
    assert "long long n" in (project / "build/embed/demo.h").read_text()
    platform.link(project, project.write("main.c", MAIN), output="app.exe")


@pytest.fixture
def small(project, images):
    """A library that builds at once."""
    run("kiln", "extract", images / "build/embed/demo.kiln", "-o", project / "all")
    return project.library({"all/a.sm_80.cubin": None}, "sm_80")


def test_a_windows_dll_finds_the_images_beside_it(built, platform_named, small, wine):
    platform = platform_named(WINDOWS)
    small.make("kernels", f"KILN_PLATFORM={WINDOWS}", "demo.beside=sm_80")
    small.write("plügin/plugin.c", """#include "demo.h"
__declspec(dllexport) int load(void) {
    kiln_device *device;
    kiln_status status = kiln_device_open("cuda", &device);
    return (int)(status ? status : demo_kiln_preload(device));
}""")
    platform.link(small, "plügin/plugin.c", "-shared", "-static-libgcc", output="plügin/plugin.dll")
    small.run(*platform.cc, small.write("main.c", "int load(void);\nint main(void) { return load(); }"), "plügin/plugin.dll", "-o", "app.exe")
    env = {"WINEPATH": f"{wine.env['WINEPATH']};{windows_path(small / 'plügin')}", "DOUBLE_DEVICES": "sm_80",
           "KILN_CUDA_LIBRARY": windows_path(built(WINDOWS) / "cuda.dll")}
    assert wine.run(small / "app.exe", env=env, status=5) == ""
    shutil.copy(small / "build/embed/demo.sm_80.kiln", small / "plügin")
    assert wine.run(small / "app.exe", env=env) == ""
    assert inspect(small / "plügin/plugin.dll")[0]["fingerprint"] == small.pack()["fingerprint"]


LINKERS = [(WINDOWS, None), (WINDOWS, ["clang-19", "--target=x86_64-w64-mingw32", "-fuse-ld=lld"]), (AARCH64, None), (MACOS, None)]
each_linker = pytest.mark.parametrize("name, cc", LINKERS, ids=["mingw", "llvm-mingw", "aarch64", "macos"])


def with_compiler(platform, cc):
    changed = copy.copy(platform)
    changed.cc = [need(cc[0]), *cc[1:]] if cc else platform.cc
    return changed


@each_linker
def test_a_stale_header_fails_the_link_with_both_fingerprints(platform_named, small, name, cc):
    platform = with_compiler(platform_named(name), cc)
    small.write("main.c", MAIN)
    small.write("second.c", '#include "demo.h"\nint second(void) { return (int)demo_check(); }\n')
    small.make("kernels", f"KILN_PLATFORM={name}")
    small.write("third.cpp", (small / "second.c").read_text().replace("second", "third"))
    small.run(*platform.cc, "-x", "c++", *STRICT, "-Ibuild/embed", *runtime_includes(), "-c", "third.cpp", "-o", "third.o")
    assert platform.link(small, "main.c", "second.c", "third.o", output="app.exe") == ""
    expected, header = small.pack()["interface"], (small / "build/embed/demo.h").read_bytes()
    small.make("kernels", f"KILN_PLATFORM={name}", "demo.abi=2")
    small.write("build/embed/demo.h", header)
    output = platform.link(small, "main.c", output="app.exe", status="fail")
    assert f"demo_header_expects_interface_{expected}" in output
    assert f"demo_archive_has_interface_{small.pack()['interface']}" in output


@each_linker
def test_programs_hold_several_packs_and_whole_archives(platform_named, small, name, cc):
    platform = with_compiler(platform_named(name), cc)
    small.make("kernels", f"KILN_PLATFORM={name}", "KILN_LIBS=demo more", "more.sources=all/b.sm_80.cubin", "more.targets=sm_80")
    archives = ["build/embed/libdemo.a", "build/embed/libmore.a"]
    whole = ([f"-Wl,-force_load,{archive}" for archive in archives] if name == MACOS else
             ["-Wl,--whole-archive", *archives, "-Wl,--no-whole-archive"])
    # The program includes one library's header, and not the other's.
    assert platform.link(small, small.write("main.c", MAIN), archives=whole, output="app.exe") == ""
    wanted = {library: small.pack(library)["fingerprint"] for library in ("demo", "more")}
    assert {pack["name"]: pack["fingerprint"] for pack in inspect(small / "app.exe")} == wanted
    assert [pack["fingerprint"] for pack in inspect(small / archives[0])] == [wanted["demo"]]
    small.run("kiln", "verify", "app.exe")
    detached = small.write("detached.c", "#define DEMO_KILN_NO_ARCHIVE\n" + MAIN)
    twin = small.write("twin.c", detached.read_text().replace("main", "twin"))
    assert platform.link(small, detached, twin, archives=[], output="detached.exe") == ""


@pytest.mark.parametrize("setting, expected", [
    ("CC=x86_64-w64-mingw32-gcc", "COFF-x86-64"),
    ("CXX=aarch64-linux-gnu-g++", "elf64-littleaarch64"),
    ("CC=clang-19 -target x86_64-apple-darwin22", "Mach-O 64-bit x86-64"),
    ("KILN_PLATFORM=arm64-apple-macos13", "Mach-O arm64"),
    ("KILN_PLATFORM=aarch64-pc-windows-msvc", "COFF-ARM64"),
    ("CC=false", "elf64-"),
])
def test_the_platform_follows_the_compiler(small, setting, expected):
    if not setting.startswith("KILN"):
        need(setting.split("=")[1].split()[0])
    small.make()
    assert "COMPILE" not in small.make("kernels", setting)
    dump = small.run(need("llvm-readobj-19"), "--file-headers", "--sections", "--symbols", "--relocations", "build/embed/libdemo.a")
    assert dump.count(f"Format: {expected}") == 2 and "warning" not in dump
    assert re.search(r"^_?demo_kiln_archive in pack.o$", small.run("llvm-nm-19", "--print-armap", "build/embed/libdemo.a"), re.M)
    small.make("-q", "kernels", setting)


@pytest.mark.parametrize("settings, words", [
    (["KILN_PLATFORM=i686-w64-mingw32"], "KILN_PLATFORM: 'i686-w64-mingw32' is no platform"),
    (["KILN_PLATFORM=x86_64-windows"], "runs on Linux only, and this build is for x86_64-windows; leave it out with KILN_SKIP=host"),
    (["KILN_PLATFORM=aarch64-linux", "CXX=x86_64-linux-gnu-g++"], "but CXX compiles for x86_64-linux"),
])
def test_impossible_platforms_are_explained(project, settings, words):
    assert words in project.library({"k.cu": fill("k")}, "host").make("kernels", *settings, status="fail")


def test_host_images_run_on_aarch64(platform_named, project):
    platform = platform_named(AARCH64)
    need("aarch64-linux-gnu-g++")
    sources = {TESTS / "programs/kernels" / name: None for name in ("signatures.cu", "semantics.cu")}
    project.library(sources, "host", "demo.exports := tally").make("kernels", f"CC={platform.cc[0]}")
    program = TESTS / "programs/conformance.c"
    platform.link(project, program, f"-I{TESTS}/programs/kernels", "-Wno-psabi", archives=["build/embed/libdemo.a", "-lm"], output="app")
    assert qemu(project / "app").count("ok ") == len(scenarios(program))


def test_universal_macos_programs_are_read(platform_named, small):
    small.make("kernels", f"KILN_PLATFORM={MACOS}")
    platform_named(MACOS).link(small, small.write("main.c", MAIN), "-Wl,-dead_strip", output="app")
    small.run(need("llvm-lipo-19"), "-create", "app", "-output", "universal")
    assert [pack["fingerprint"] for pack in inspect(small / "universal")] == [small.pack()["fingerprint"]]
    assert re.search(r"sectname __kiln\s+segname __TEXT", small.run("llvm-otool-19", "-l", "app"))


@pytest.mark.parametrize("name", [WINDOWS, MACOS])
def test_damaged_programs_and_archives_are_refused_cleanly(platform_named, small, name):
    small.make("kernels", f"KILN_PLATFORM={name}")
    platform_named(name).link(small, small.write("main.c", MAIN), output="app.exe")
    chance, refused = random.Random(6), 0
    for file in ("app.exe", "build/embed/libdemo.a"):
        whole = (small / file).read_bytes()
        for _ in range(40):
            damaged = bytearray(whole[:chance.choice([len(whole), chance.randrange(8, 1200)])])
            for _ in range(8):
                damaged[chance.randrange(4, min(len(damaged), 800))] = chance.choice([0, 0x7F, 0xFF])
            output = small.run("kiln", "verify", small.write("damaged", bytes(damaged)), status=(0, 1))
            assert output.startswith(("kiln", "demo", str(small.path))), output
            refused += "not a whole 64-bit" in output
    assert refused > 10


def test_the_build_says_what_it_leaves_out(tmp_path):
    make = ["make", "-C", ROOT, "-s", f"BUILD={tmp_path}", f"{tmp_path}/obj/platforms.txt", "aarch64-windows.cc=absent-cc"]
    assert "CROSS is empty" in run(*make) and run(*make, "-q") == ""
    assert "aarch64-windows loader (there is no absent-cc; install it or set aarch64-windows.cc)" in run(*make, "CROSS=all")
    assert "there is no absent-cc" in run(*make, "CROSS=aarch64-windows", status="fail")
    assert "it takes all, or some of" in run(*make, "CROSS=amiga", status="fail")
