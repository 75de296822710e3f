"""`kiln shrink` on the files of each linker, and the tools that meet its output afterwards."""

import re
import shutil

import pytest

from cross import installed, qemu
from harness import TOOLS, need, run
from shrink_files import Builder, entry, fatbin, images, module_fatbin, shrink

KINDS = {"libk.so": ["-fPIC", "-shared", "-DLIBRARY"], "pie": ["-fPIE", "-pie"], "fixed": ["-fno-pie", "-no-pie"]}
LINKERS = ["bfd", "gold", "lld", "mold"]


@pytest.fixture(scope="module")
def builder(module_project):
    return Builder(module_project)


def patchelfs():
    return need("patchelf"), need(TOOLS / "wheels/bin/patchelf")


def later_edits():
    new_runtime = ["--replace-needed", "libcudart.so.13", "libcudart-0123abcd.so.13"]
    return [
        ["strip"],
        ["strip", "--strip-debug"],
        [need("llvm-strip-19")],
        *(
            [patchelf, *edit]
            for patchelf in patchelfs()
            for edit in (new_runtime, ["--set-rpath", "/a/long/path/" * 30 + ":$ORIGIN"])
        ),
    ]


def check_shrinks(builder, path, edits=(), runner=run, page=4096):
    before = builder.transcript(path, runner=runner)
    shrunk, said = shrink(path, "--compress", "fast")
    assert len(before) == 3 and "left in place" not in said and builder.transcript(shrunk, runner=runner) == before
    assert shrunk.stat().st_size < path.stat().st_size - 800_000 + page + 30_000
    assert not re.search("warning|error", run("readelf", "-aW", shrunk), re.I)
    for edit in edits:
        edited = shrunk.with_name(f"edited-{path.name}")
        shutil.copy(shrunk, edited)
        assert run(*edit, edited) == "", edit
        assert [line.replace("-0123abcd", "") for line in builder.transcript(edited, runner=runner)] == before, edit
        run("kiln", "verify", edited)
    return shrunk


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("linker", LINKERS)
def test_each_linkers_file_runs_and_survives_strip_and_patchelf(builder, linker, kind):
    need(f"ld.{linker}")
    renamed = builder.runtime.with_name("libcudart-0123abcd.so.13")
    if not renamed.exists():
        renamed.write_bytes(builder.runtime.read_bytes())
        run(patchelfs()[1], "--set-soname", renamed.name, renamed)
    path = builder.program(f"{linker}/{kind}", *KINDS[kind], f"-fuse-ld={linker}", "-g", "-Wl,--build-id")
    shrunk = check_shrinks(builder, path, later_edits())
    address = re.search(r"(\w+) [Tt] launch_1", run("nm", path))[1]
    for tool in (["readelf", "-n"], ["addr2line", "-f", address, "-e"], ["readelf", "--debug-dump=info"]):
        assert run(*tool, shrunk) == run(*tool, path) != ""


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "flags",
    [
        "-s",
        "-O2 -fno-plt -fcf-protection -Wl,-z,now",
        "-O0 -Wl,--hash-style=sysv",
        "-Wl,-z,noseparate-code,-z,max-page-size=0x200000",
        "-Wl,-z,pack-relative-relocs",
        "-mcmodel=large",
        "-fuse-ld=lld -Wl,-z,max-page-size=65536,--no-rosegment",
    ],
)
def test_link_options(builder, flags, kind):
    check_shrinks(builder, builder.program(f"options/{kind}", *KINDS[kind], *flags.split()), [["strip"]], page=65536)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("which", [0, 1])
def test_a_file_that_patchelf_has_edited(builder, kind, which):
    path = builder.program(f"patched/{kind}", *KINDS[kind])
    run(patchelfs()[which], "--set-rpath", "/a/long/path" * 30, path)
    shrunk = check_shrinks(builder, path, [[patchelfs()[which], "--add-needed", "libm.so.6"]])
    assert re.search(r"runpath: \[(/a/long/path)+:\$ORIGIN\]", run("readelf", "-d", shrunk))


def test_a_program_links_against_a_shrunk_library_and_lends_it_its_search_path(builder):
    shrunk, _ = shrink(builder.library("linked/libk.so"))
    builder.project.write("user.c", "int use_modules(void); int main(void) { return use_modules(); }")
    builder.project.run(
        "cc", "user.c", shrunk, f"-Wl,--disable-new-dtags,-rpath,{builder.runtime.parent}", "-o", "user"
    )
    assert run(builder.project / "user", env={"DOUBLE_DEVICES": "sm_86"}).count("uses put from sm_86") == 2


def test_bytes_after_the_end_stay_at_the_end(builder):
    path = builder.program("trailer/app")
    path.write_bytes(path.read_bytes() + b"an archive that the program reads")
    assert check_shrinks(builder, path).read_bytes().endswith(b"an archive that the program reads")


def test_aarch64_with_64_kib_pages(project, tmp_path):
    def emulated(*command, env):
        return qemu(
            "-p", "65536", "-E", f"LD_LIBRARY_PATH={env['LD_LIBRARY_PATH']}", *command, env={"DOUBLE_DEVICES": "sm_86"}
        )

    builder = Builder(project, need("aarch64-linux-gnu-gcc"))
    (project / "linkers").mkdir()
    (project / "linkers/ld.lld").symlink_to(need("ld.lld"))
    with installed("aarch64-linux", tmp_path / "prefix"):
        for flags in (
            ["-fuse-ld=bfd"],
            ["-fuse-ld=gold", "-O2"],
            ["-fuse-ld=lld", "-Blinkers", "-mbranch-protection=standard"],
        ):
            for kind in KINDS:
                path = builder.program(f"in/{kind}", *KINDS[kind], *flags)
                shrunk = check_shrinks(builder, path, [["aarch64-linux-gnu-strip"]], emulated, 65536)
                loads = re.findall(r"LOAD +(\w+) (\w+)", run("readelf", "-lW", shrunk))
                assert all((int(offset, 16) - int(address, 16)) % 65536 == 0 for offset, address in loads)
            for use in ("-DREADS_FATBIN", "-DREADS_WRAPPER"):
                assert "1 of its 2 modules left in place" in shrink(builder.program("in/own", *flags, second=[use]))[1]


def test_more_than_2_gib(project):
    """As in large real libraries, a linker script puts the device code out of the other sections' way."""
    builder, size = Builder(project), 1100 << 20
    large = entry("sm_75", b"", size=size)
    small = entry("sm_86", images(1)["sm_86"])
    project.write("header", large)
    project.write("small", small)
    project.write("last.ld", "SECTIONS { .nv_fatbin ALIGN(0x1000) + 0x1000 : { *(.nv_fatbin) } } INSERT AFTER .bss;")
    directives = r".incbin \"header\"; .zero %d; " % size * 2 + r".incbin \"small\""
    path = builder.library(
        "libk.so",
        "-Wl,-T,last.ld",
        second=[f'-DDIRECTIVES="{directives}"'],
        fatbins=[module_fatbin(0), fatbin([], 2 * (len(large) + size) + len(small))],
    )
    (project / "1.o").unlink()
    assert path.stat().st_size > 1 << 31
    before = builder.transcript(path)
    run("kiln", "shrink", path, "-o", path, "--compress", "fast")
    assert path.stat().st_size < 1 << 20 and len(before) == 3 and builder.transcript(path) == before
