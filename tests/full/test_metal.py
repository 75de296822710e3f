"""Metal's rules and driver, against doubles of xcrun and of the framework. Nothing here is Apple's."""

import os
import re
import shutil

import pytest

from cross import DARWIN, installed
from harness import NO_DRIVERS, ROOT, TESTS, TOOLS, inspect, loader_sources, need, run, runtime_includes, scenarios

METAL = TESTS / "doubles/metal"
KERNELS = (METAL / "kernels.metal").read_text()
SAXPY = "kernel void saxpy(constant int &n [[buffer(0)]], device float *y [[buffer(1)]]) { y[0] = VALUE; }\n"
SANITIZE = ["-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


@pytest.fixture(scope="module", autouse=True)
def xcrun():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LLVM_AS", str(need("llvm-as-19")))
        patch.setenv("XCRUN", str(METAL / "xcrun.py"))
        yield


@pytest.fixture(scope="module")
def built(module_project):
    project = module_project.library({"kernels.metal": KERNELS}, "metal")
    project.said = project.make()
    project.run("kiln", "extract", "build/embed/libdemo.a", "-o", "all")
    return project


def with_metal(project, source, output, *flags):
    loader = [*loader_sources(), *ROOT.glob("runtime/driver/metal/*.c")]
    folders = runtime_includes()
    return project.link(METAL / source, "-DKILN_HAVE_METAL", "-O1", *flags, *folders, *loader, output=output)


@pytest.fixture(scope="module")
def driver(built):
    built.run("cc", "-std=c11", "-D_GNU_SOURCE", "-Wall", "-Werror", "-shared", "-fPIC", *SANITIZE, METAL / "double.c", "-o", "metal.so")
    return with_metal(built, "driver.c", "driver", *SANITIZE)


@pytest.mark.parametrize("name", scenarios(METAL / "driver.c"))
def test_the_driver(built, driver, name):
    env = {**NO_DRIVERS, "KILN_METAL_LIBRARY": built / "metal.so"}
    assert run(driver, name, env=env) == f"ok {name}\n"


def test_launchers_have_the_declared_types(built):
    header = " ".join((built / "build/embed/demo.h").read_text().split())
    assert "kiln_cfg, int n, float a, const float *x, float *y)" in header
    assert "demo_Shape shape, const unsigned int *table, uint64_t *total, void *image, void *how)" in header
    assert [kernel["name"] for kernel in built.pack()["kernels"]] == ["fault", "mixed", "saxpy", "specialized"]
    assert re.search(r"kernels.metal: kernel 'traced': its parameter 'scene' is not one buffer.*left out", built.said)
    assert built.run("kiln", "select", "build/embed/demo.kiln", "metal") == "kernels metal\n"
    assert "Add sm_90 to demo.targets" in built.run("kiln", "select", "build/embed/demo.kiln", "sm_90", status=1)


def test_a_prebuilt_metallib_needs_no_xcrun_and_keeps_its_types(built, project):
    library = (built / "all/kernels.metal.metallib").read_bytes()
    project.library({"kernels.metallib": library}, "").make("kernels", "XCRUN=absent")
    assert (project / "build/embed/demo.h").read_bytes() == (built / "build/embed/demo.h").read_bytes()
    project.run("kiln", "pack", "-o", "k.kiln", "kernels.metallib")
    project.run("kiln", "extract", "k.kiln", "-o", "all")
    assert (project / "all/kernels.metal.metallib").read_bytes() == library


def test_make_rebuilds_what_is_stale_and_no_more(project):
    project.write("value.h", "#define VALUE 1\n")
    project.library({"k.metal": '#include "value.h"\n' + SAXPY}, "metal",
                    "demo.flags := -std=c++17 -DBOTH\ndemo.metal_flags := -std=metal3.0\ndemo.config := TILE=8\ndemo.werror := 1")
    project.make(env={"XCRUN_LOG": project / "log"})
    assert re.search(r"\nmetal .*-include \S+config.h .*-DBOTH -std=metal3.0 -Werror -MD .* -c k.metal -o .*\nmetallib \S+.air -o .*\n$",
                        (project / "log").read_text())
    project.make("-q", "kernels")
    before, header_time = project.pack(), os.stat(project / "build/embed/demo.h").st_mtime_ns
    project.write("value.h", "#define VALUE 2\n")
    project.make()
    assert project.pack()["fingerprint"] != before["fingerprint"] and project.pack()["interface"] == before["interface"]
    assert os.stat(project / "build/embed/demo.h").st_mtime_ns == header_time
    assert "COMPILE" in project.make(env={"XCRUN_VERSION": "32024.1"})
    project.write("value.h", "#error no value\n")
    assert "no value" in project.make(status="fail")


@pytest.mark.parametrize("name", ["k.cu", "z.cu", "a.cu"])
def test_one_launcher_serves_cuda_sources_and_metal(project, name):
    sources = {"k.metal": SAXPY, name: "__global__ void saxpy(int n, float *y) { y[0] = n; }\n"}
    project.library(sources, "host metal").make()
    assert [kernel["name"] for kernel in project.pack()["kernels"]] == ["saxpy"]
    assert {image["target"] for image in project.pack()["images"]} == {"host", "metal"}
    run(project.program("float y; OK(demo_saxpy(device, &one, 7, &y)); EXPECT(y == 7);"))
    assert "metal" in project.run("kiln", "select", "app", "metal")
    project.write("k.metal", SAXPY.replace("int &n", "long &n"))
    assert "has two layouts" in project.make(status="fail")


def test_variants_of_a_metal_kernel_share_the_launcher(project):
    sources = {"k.metal": SAXPY, "k.cu": "__global__ void saxpy(int n, float *y) { y[0] = VALUE; }\n"}
    project.library(sources, "host metal", "demo.variants := VALUE=1,2").make()
    images = [image for image in project.pack()["images"] if image["target"] == "metal"]
    assert len({image["fingerprint"] for image in images}) == 2
    assert len(re.findall(r"kiln_status demo_saxpy\w*\(kiln_device \*kiln_dev", (project / "build/embed/demo.h").read_text())) == 1


def test_without_xcrun_the_error_names_the_ways_out(project):
    project.library({"k.metal": SAXPY, "k.cu": "__global__ void k() {}\n"}, "metal host")
    output = project.make("kernels", "XCRUN=absent", status="fail")
    assert "metal needs Apple's Metal compiler" in output and ".metallib" in output and "KILN_SKIP=metal" in output
    assert "KILN_SKIP leaves out metal" in project.make("kernels", "XCRUN=absent", "KILN_SKIP=metal")


@pytest.mark.parametrize("change, words", [
    (lambda whole: whole[:-1], "truncated or damaged"),
    (lambda whole: whole[:5] + b"\0" + whole[6:], "not for macOS"),
    (lambda whole: whole[:10] + b"\2" + whole[11:], "a dynamic"),
    (lambda whole: whole.replace(b"BC\xc0\xde", b"XXXX"), "kernel 'saxpy': its bitcode is damaged"),
])
def test_an_unfit_metallib_is_explained(built, project, change, words):
    project.write("bad.metallib", change((built / "all/kernels.metal.metallib").read_bytes()))
    output = project.run("kiln", "pack", "-o", "k.kiln", "bad.metallib", status=1)
    assert "bad.metallib: " in output and words in output and not (project / "k.kiln").exists()


def test_damaged_metallibs_never_upset_the_readers(built):
    readers = [ROOT / f"runtime/driver/metal/{name}.c" for name in ("air", "bitstream", "function_list")]
    built.link(METAL / "damage.c", "-O1", *SANITIZE, *runtime_includes(), *readers, output="damage")
    assert built.run("./damage", "all/kernels.metal.metallib") == ""


def test_a_macos_program_has_the_driver_and_links_no_framework(built, project, tmp_path):
    with installed("aarch64-macos", tmp_path / "kiln") as macos:
        project.library({"kernels.metal": KERNELS}, "metal").make("kernels", f"CC={' '.join(macos.cc)}")
        macos.link(project, METAL / "driver.c", "-Wl,-dead_strip", output="app")
    assert " _kiln_metal_driver\n" in project.run(need("llvm-nm-19"), "app")
    assert not re.search("Metal|objc", project.run("llvm-otool-19", "-L", "app"))
    assert inspect(project / "app")[0]["fingerprint"] == built.pack()["fingerprint"]


def test_the_command_builds_and_installs_for_macos(tmp_path):
    need("clang-19"), need(DARWIN), need(TOOLS / "aarch64-macos/include/zstd.h")
    # Apple's demangler is in a library that only a Mac has. libzip's header is the same on every system.
    for header in ("zip.h", "zipconf.h"):
        shutil.copy(need(f"/usr/include/{header}"), tmp_path)
    run("make", "-j2", "-C", ROOT, "-f", "platforms/macos.mk", "install", "PLATFORM=aarch64-macos", f"flags=-O0 -isystem {tmp_path}", "WARNINGS=-Wall -Werror",
        f"BUILD={tmp_path}/build", f"PREFIX={tmp_path}/it's here", "command_libs=-lcrypto -lz -Wl,-undefined,dynamic_lookup")
    unbound = set(re.findall(r"external _(\w+) \(dynamically looked up\)", run("llvm-nm-19", "-m", tmp_path / "build/bin/kiln")))
    assert {name for name in unbound if not name.startswith("zip_")} == {"__cxa_demangle", "__gcclibcxx_demangle_callback"}
    prefix = tmp_path / "it's here"
    assert "Mach-O arm64" in run(need("llvm-readobj-19"), prefix / "bin/kiln") and (prefix / "share/kiln/triton_compile.py").exists()
    libdir = run("pkg-config", "--variable=libdir", "kiln", env={"PKG_CONFIG_PATH": tmp_path / "build/lib/pkgconfig"})
    assert os.path.exists(f"{libdir.strip()}/libkiln.a")


def test_the_elf_header_for_macos_agrees_with_glibcs(project):
    ours = ROOT / "runtime/base/macos/include"
    text = (ours / "elf.h").read_text()
    values = set(re.findall(r"\b(?:ELFMAG\d|SELFMAG|EI_\w+)", text) + re.findall(r"#define (\w+) \d", text))
    for fields, name in re.findall(r"struct \{(.*?)\n\} (\w+);", text, re.S):
        fields = re.sub(r"union \{.*?\}", "", fields, flags=re.S)
        values |= {f"sizeof({name})", *(f"offsetof({name}, {field})" for field in re.findall(r"\b([a-z]+_(?!t\b)\w+)", fields))}
    values |= {"ELF64_ST_BIND(0x12)", "ELF64_ST_TYPE(0x12)", "ELF64_ST_INFO(2, 1)", "ELF64_R_INFO(3, 4)", "ELF64_R_SYM(3UL << 32)", "ELF64_R_TYPE(-1UL)"}
    lines = "".join(f'printf("{value} %lu\\n", (unsigned long)({value}));\n' for value in sorted(values))
    project.write("show.c", f"#include <elf.h>\n#include <stddef.h>\n#include <stdio.h>\nint main(void) {{\n{lines}}}\n")
    project.run("cc", "show.c", "-o", "theirs")
    project.run("cc", f"-I{ours}", "show.c", "-o", "ours")
    assert len(values) > 80 and project.run("./ours") == project.run("./theirs")


def test_linux_has_no_metal_driver(prefix):
    assert "metal" not in run("nm", prefix / "lib/libkiln.a")
