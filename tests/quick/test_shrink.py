"""`kiln shrink` on one library: its options, what it keeps, and what it refuses."""

import os
import pty
import shutil
import subprocess

import pytest

from harness import inspect, run
from shrink_files import LTO_IR, TARGETS, Builder, entry, fatbin, images, module_fatbin, shrink
from vendor_files import extracted


@pytest.fixture(scope="module")
def builder(module_project):
    return Builder(module_project)


@pytest.fixture(scope="module")
def original(builder):
    return builder.library("original/libk.so")


@pytest.fixture
def library(original, tmp_path):
    shutil.copy(original, tmp_path)
    return tmp_path / original.name


def names(folder):
    return sorted("shim" if path.name.startswith("libkiln-shim-") else path.name for path in folder.iterdir())


@pytest.mark.parametrize("level", ["none", "fast", "default", "smallest", "extreme"])
def test_it_launches_the_same_bytes_and_extracts_them(builder, library, level, monkeypatch):
    monkeypatch.setenv("KILN_CACHE", "off")
    shrunk, said = shrink(library, "--compress", level)
    assert names(shrunk.parent) == ["libk.so", "shim"] and shrunk.stat().st_mode == library.stat().st_mode
    for device in ("sm_86", "sm_90", "sm_120"):
        before = builder.transcript(library, device)
        assert len(before) == 3 and builder.transcript(shrunk, device) == before
    expected = {f"000{n + 1}.{target}": image for n in (0, 1) for target, image in images(n).items()}
    assert extracted(shrunk) == extracted(library) == expected
    assert run("kiln", "verify", shrunk) == "libk.so: ok, 8 images\n"
    assert ("has grown" in said) == (level == "none")
    assert level == "none" or shrunk.stat().st_size < library.stat().st_size / 10
    assert f"{library.stat().st_size / 1000:.1f} kB -> {shrunk.stat().st_size / 1000:.1f} kB" in said


def test_it_works_in_place_and_again_and_after_a_move(builder, library, tmp_path):
    before = builder.transcript(library)
    run("kiln", "shrink", library, "-o", library, "--beside", "sm_86")
    once = library.read_bytes()
    assert "already shrunk" in run("kiln", "shrink", library, "-o", library) and library.read_bytes() == once
    copy, _ = shrink(library)
    assert names(copy.parent) == ["libk.sm_86.kiln", "libk.so", "shim"] and copy.read_bytes() == once
    assert builder.transcript(copy.parent.rename(tmp_path / "a new place") / copy.name) == before


def test_the_output_repeats(library):
    assert shrink(library, folder="a")[0].read_bytes() == shrink(library, folder="b")[0].read_bytes()


@pytest.mark.parametrize(
    "targets, kept",
    [
        ("sm_80", ["sm_80"]),
        ("8.0+PTX", ["compute_80", "sm_80"]),
        ("sm_8*", ["sm_80", "sm_86"]),
        ("sm_89;9.0", ["sm_86", "sm_90a"]),
        ("sm_120", ["compute_80"]),
    ],
)
def test_targets_keeps_what_matches_and_what_those_gpus_would_get(library, targets, kept):
    assert sorted(extracted(shrink(library, "--targets", targets)[0])) == [
        f"000{n}.{name}" for n in (1, 2) for name in kept
    ]


@pytest.mark.parametrize(
    "option, value, status, message",
    [
        ("--targets", "sm_70", 1, "--targets names 'sm_70', but its device code is for " + " ".join(TARGETS)),
        ("--beside", "gfx*", 1, "--beside names 'gfx*'"),
        ("--targets", "sm90", 2, "Did you mean sm_90?"),
        ("--targets", "", 2, "--targets is empty"),
        ("--compress", "best", 2, "'best' is no level of compression"),
    ],
)
def test_a_wrong_option_writes_nothing(library, option, value, status, message):
    assert message in shrink(library, option, value, status=status)[1] and names(library.parent) == ["libk.so"]


def test_beside_gives_a_file_for_each_group(builder, library):
    shrunk, _ = shrink(library, "--beside", "ampere=sm_8* sm_90a")
    assert names(shrunk.parent) == ["libk.ampere.kiln", "libk.sm_90a.kiln", "libk.so", "shim"]
    assert extracted(shrunk) == extracted(library)
    (shrunk.parent / "libk.sm_90a.kiln").unlink()
    assert builder.transcript(shrunk) == builder.transcript(library)
    assert "libk.sm_90a.kiln is missing" in run("kiln", "verify", shrunk)


def test_entries_that_kiln_does_not_understand_are_kept(builder):
    odd = [
        entry("sm_80", b"link me!", LTO_IR),
        entry("sm_90", b"new kind", 77),
        entry("sm_80", b"put once"),
        entry("sm_80", b"put too!"),
    ]
    library = builder.library("odd/libk.so", fatbins=[fatbin(odd), fatbin([])])
    shrunk, _ = shrink(library, "--targets", "sm_80")
    assert extracted(shrunk) == {
        "0001.other": b"link me!",
        "0001-2.other": b"new kind",
        "0001.sm_80": b"put once",
        "0001-2.sm_80": b"put too!",
    }
    assert builder.transcript(shrunk) == builder.transcript(library)


@pytest.mark.parametrize(
    "flags",
    [["-fPIE", "-pie"], ["-fno-pie", "-no-pie"], ["-fPIE", "-pie", "-mcmodel=large", "-Wl,-z,pack-relative-relocs"]],
)
@pytest.mark.parametrize("use", ["NO_WRAPPER READS_FATBIN", "READS_FATBIN", "UNREGISTERED READS_WRAPPER", "IN_A_TABLE"])
def test_a_fatbin_that_the_program_reads_itself_stays(builder, flags, use):
    program = builder.program("own/app", *flags, second=[f"-D{name}" for name in use.split()])
    shrunk, said = shrink(program)
    before = builder.transcript(program)
    assert "1 of its 2 modules left in place" in said and module_fatbin(1) in shrunk.read_bytes()
    assert any("the program reads" in line for line in before) and builder.transcript(shrunk) == before
    assert extracted(shrunk) == extracted(program) and shrunk.stat().st_size < 0.6 * program.stat().st_size


@pytest.mark.parametrize("use, stays", [([], False), (["-DREADS_WRAPPER"], True)])
def test_a_first_wrapper_that_nothing_registers_stays_only_if_it_is_used(builder, use, stays):
    """nvcc puts an unused one first in everything that it links."""
    objects = builder.objects("-fPIC", second=["-DUNREGISTERED", *use])
    library = builder.link("first/libk.so", "-shared", *reversed(objects))
    assert ("left in place" in shrink(library)[1]) == stays


def test_a_static_runtime_is_refused_until_it_is_linked_with_the_shim(builder):
    project, objects = builder.project, builder.objects()
    project.run("cc", *objects, "runtime/cudart.o", "-o", "static")
    assert "pkg-config --libs kiln-shrink" in shrink(project / "static", folder="refused", status=1)[1]
    assert not (project / "refused").exists()
    project.run(
        "cc", *objects, "runtime/cudart.o", *run("pkg-config", "--libs", "kiln-shrink").split(), "-s", "-o", "relinked"
    )
    shrunk, _ = shrink(project / "relinked", folder="accepted")
    assert names(shrunk.parent) == ["relinked"] and inspect(shrunk)[0]["kind"] == "shrunk"
    assert (
        builder.transcript(shrunk) == builder.transcript(project / "relinked") == builder.transcript(project / "static")
    )


@pytest.mark.parametrize(
    "function, status, message",
    [
        ("nvshmemx_collective_launch", 0, "will be decoded when it is loaded"),
        ("cudaLaunchInANewWay", 0, "will be decoded when it is loaded"),
        ("__cudaRegisterSomethingNew", 1, "use a newer kiln"),
    ],
)
def test_a_call_that_the_shim_cannot_see_is_named(builder, function, status, message):
    said = shrink(builder.library("calls/libk.so", second=[f"-DCALLS={function}"]), status=status)[1]
    assert function in said and message in said


def test_eager_registers_before_any_launch(builder, library):
    def events(*options):
        said = run(builder.host(), shrink(library, *options)[0], env=builder.environment())
        return ["registered" in line for line in said.splitlines() if " registered" in line or " uses " in line]

    assert (events(), events("--eager")) == ([True, False, True, False], [True, True, False, False])


def test_other_files_are_refused_by_name(builder, original, tmp_path):
    contents = original.read_bytes()
    cases = {
        b"MZ" + bytes(200): "Windows DLL",
        b"!<arch>\n": "static library",
        b"": "not a shared library",
        module_fatbin(0): "use `kiln pack`",
        (builder.project / "0.o").read_bytes(): "not linked yet",
        b"version https://git-lfs.github.com/spec/v1\n": "git lfs pull",
        contents[: len(contents) // 2]: "truncated or damaged",
        contents.replace(module_fatbin(1)[:16], b"\1" * 16, 1): "starts neither a fatbin",
        contents[:18] + b"\x15\0" + contents[20:]: "x86-64 and AArch64",
    }
    for data, message in cases.items():
        (tmp_path / "input").write_bytes(data)
        said = shrink(tmp_path / "input", status=1)[1]
        assert said.startswith(f"kiln: {tmp_path}/input: ") and message in said and names(tmp_path) == ["input"]


def test_a_file_with_no_device_code_is_unchanged(builder):
    shrunk, said = shrink(builder.host(), folder="plain")
    assert (
        "no device code" in said
        and names(shrunk.parent) == ["host"]
        and shrunk.read_bytes() == builder.host().read_bytes()
    )


def test_a_full_disk_leaves_the_input_and_nothing_else(library):
    """The limit lets the shim through, and stops the library."""
    before = library.read_bytes()
    said = run("bash", "-c", 'ulimit -f 700; exec kiln shrink "$0" -o "$0" --compress none', library, status=1)
    assert (
        f"{library}: cannot write it" in said
        and library.read_bytes() == before
        and names(library.parent) == ["libk.so"]
    )


def test_a_kill_before_the_renames_leaves_the_input(builder, library):
    builder.project.write(
        "kill.c",
        "#include <signal.h>\nint fsync(int file) { static int calls; return ++calls == 2 ? raise(SIGKILL) : 0; }",
    )
    builder.project.run("cc", "-shared", "-fPIC", "kill.c", "-o", "kill.so")
    before = library.read_bytes()
    run("kiln", "shrink", library, "-o", library, env={"LD_PRELOAD": builder.project / "kill.so"}, status=-9)
    assert library.read_bytes() == before and "shim" not in names(library.parent)


def test_the_commands_for_kilns_own_libraries_refuse_a_shrunk_binary(library):
    shrunk, _ = shrink(library)
    assert "it is shrunk" in run("kiln", "pack", "-o", library.parent / "k.kiln", shrunk, status=1)
    assert "see `kiln shrink`" in run("kiln", "split", shrunk, "-o", library.parent, status=1)


def test_verify_finds_a_damaged_image_and_a_damaged_record(library):
    shrunk, _ = shrink(library, "--compress", "none")
    contents = shrunk.read_bytes()
    for place in (contents.index(images(1)["sm_86"]) + 9, contents.rindex(b"\xb1\x43\x62\x46\1\0\0\0") + 8):
        shrunk.write_bytes(contents[:place] + bytes([contents[place] ^ 16]) + contents[place + 1 :])
        assert "is damaged" in run("kiln", "verify", shrunk, status=1)


def test_progress_shows_only_on_a_terminal(library):
    ours, theirs = pty.openpty()
    subprocess.run(
        ["kiln", "shrink", library, "-o", library.parent / "out/"], stderr=theirs, stdout=subprocess.DEVNULL, check=True
    )
    os.close(theirs)
    assert "compressed 100.0%" in os.read(ours, 65536).decode() and "compressed" not in shrink(library, folder="b")[1]
    os.close(ours)
