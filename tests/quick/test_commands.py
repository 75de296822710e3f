"""pack, inspect, extract, verify and select, against the vendors' own tools."""


import pytest

from harness import TESTS, inspect, need, run
from small_images import PTX, image

LAYOUT = [{"offset": 0, "size": 1}, {"offset": 8, "size": 8}, {"offset": 16, "size": 16}]


def pack(project, targets, *options):
    project.run("kiln", "pack", "-o", "p.kiln", *options, *(image(project, target) for target in targets.split()))
    return inspect(project / "p.kiln")[0]


@pytest.mark.parametrize("method", ["none", "fast", "default", "smallest"])
def test_images_come_back_byte_for_byte(project, method):
    targets = "sm_75 sm_80 sm_86 sm_87 sm_89 sm_90 sm_90a sm_100 sm_100f sm_120a compute_80 gfx90a:sramecc+:xnack- gfx1100 gfx11-generic"
    found = pack(project, targets, "--compress", method)
    assert [i["target"] for i in found["images"]] == targets.split() and found["kernels"][0]["params"] == LAYOUT
    project.run("kiln", "extract", "p.kiln", "-o", "out/deep")
    for entry in found["images"]:
        extension = {"sm": "cubin", "co": "ptx", "gf": "hsaco"}[entry["target"][:2]]
        original = project / f"k.{entry['target'].replace(':', '_')}.bin"
        assert (project / f"out/deep/k.{entry['target']}.{extension}").read_bytes() == original.read_bytes()
        assert run(need("xxh128sum"), original).split("\r")[-1].split()[0] == entry["fingerprint"]
    assert "ok, 14 images" in project.run("kiln", "verify", "p.kiln")


@pytest.mark.parametrize("targets, device, answer", [
    ("sm_120a", "sm_121", "own architecture only"),
    ("sm_120a sm_120f", "sm_121", "k sm_120f"),
    ("sm_120a sm_120", "sm_121", "k sm_120"),
    ("sm_90 sm_90a compute_90", "sm_90", "k sm_90a"),
    ("sm_80 compute_80", "sm_87", "k compute_80"),
    ("sm_80 compute_80", "sm_90 --driver 12.9", "k compute_80"),
    ("sm_80 compute_80", "sm_90 --driver 12.4", "PTX ISA 8.8 needs a driver for CUDA 12.9, and this one is for 12.4"),
    ("gfx90a:xnack-", "gfx90a:sramecc+:xnack+", "xnack setting"),
    ("gfx90a gfx90a:xnack-", "gfx90a:xnack-:sramecc+", "k gfx90a:xnack-"),
    ("gfx1030", "gfx1032", "Add gfx1032 or gfx10-3-generic"),
    ("gfx1030 gfx10-3-generic", "gfx1032", "k gfx10-3-generic"),
    ("gfx1030", "sm_90", "Add sm_90"),
])
def test_select(project, targets, device, answer):
    pack(project, targets)
    chosen = answer.startswith("k ")
    output = project.run("kiln", "select", "p.kiln", *device.split(), status=0 if chosen else 1)
    assert output == answer + "\n" if chosen else answer in output


def test_select_needs_every_module_of_the_devices_vendor(project):
    project.write("new.ptx", PTX.format(version="8.0", target="sm_90", size=16).replace(" k(", " newer("))
    pack(project, "sm_80 gfx90a", "new.ptx")
    assert project.run("kiln", "select", "p.kiln", "gfx90a") == "k gfx90a\n"
    assert "no image of 'newer'" in project.run("kiln", "select", "p.kiln", "sm_86", status=1)


def test_conflicting_images_are_both_named(project):
    a, b = image(project, "sm_80", "k.a.cubin"), image(project, "sm_80", "k.b.cubin")
    c = image(project, "sm_90", "k.c.cubin", size=32)
    for other, words in ((b, "both the sm_80 image"), (c, "two layouts")):
        output = project.run("kiln", "pack", "-o", "p.kiln", a, other, status=1)
        assert a in output and other in output and words in output and not (project / "p.kiln").exists()


@pytest.mark.parametrize("contents, words", [
    (b"", "not a cubin"), (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    (b"\x7fELF\x02\x01", "truncated"), (b"__global__ void k() {}", "<name>.sources"), (b"\x50\xed\x55\xba", "fatbin"),
], ids=range(5))
def test_pack_names_what_it_cannot_take(project, contents, words):
    project.write("x.cubin", contents)
    output = project.run("kiln", "pack", "-o", "p.kiln", "x.cubin", status=1)
    assert "x.cubin" in output and words in output


def test_names_stay_text_and_stay_in_the_folder(project):
    name = image(project, "compute_80", 'a "b"\\\x01é.ptx')
    project.run("kiln", "pack", "-o", "p.kiln", "--abi", '"</x>\n', name)
    found = inspect(project / "p.kiln")[0]
    assert (found["images"][0]["module"], found["abi"]) == (name[:-4], '"</x>\n')
    project.run("kiln", "extract", "p.kiln", "-o", "out")
    assert [path.name for path in (project / "out").iterdir()] == ['a "b"__é.compute_80.ptx']


def test_a_pack_of_format_1_still_opens(project):
    golden = TESTS / "data/format-1.kiln"
    assert "ok, 5 images" in run("kiln", "verify", golden)
    assert run("kiln", "select", golden, "sm_89") == "fill sm_86\n"
    project.library({"fill.cu": (TESTS / "data/format-1.cu").read_bytes()}, "host", "demo.abi := golden\ndemo.config := STEP=3").make()
    run(project.program(f"""kiln_pack *pack; int x[2] = {{0}}; one.block.x = 2;
        OK(kiln_pack_open("{golden}", &pack)); OK(demo_kiln_attach(pack)); OK(demo_kiln_check_device(device));
        OK(demo_fill(device, &one, (demo_Span){{x, 2}})); EXPECT(x[0] == 100 && x[1] == 103);"""))


def test_a_newer_format_says_so(project):
    newer = bytearray((TESTS / "data/format-1.kiln").read_bytes())
    newer[8] = 200
    assert "format 200, newer than" in run("kiln", "verify", project.write("p.kiln", bytes(newer)), status=1)


@pytest.mark.parametrize("command", ["rewrite", "pack", "inspect", "extract", "verify", "select"])
def test_help_and_usage(command):
    assert run("kiln", command, "--help").startswith(f"usage: kiln {command} ") and command in run("kiln", "--help")
    assert "usage:" in run("kiln", command, status=2)
    assert "unknown option '--nope'" in run("kiln", command, "--nope", status=2)


@pytest.mark.parametrize("arguments, status, words", [
    ("nope", 2, "unknown command"), ("verify absent", 1, "absent: cannot open"), ("verify /bin/sh", 1, "holds no kiln pack"),
    ("verify /", 1, "directory"), ("select x sm_90a", 2, "no device"), ("select x sm_90 --driver 580", 2, "12.4"),
])
def test_bad_arguments(arguments, status, words):
    assert words in run("kiln", *arguments.split(), status=status)


def test_a_failed_write_leaves_the_old_output(project):
    name = image(project, "sm_80")
    project.write("p.kiln", "kept")
    output = project.run("sh", "-c", f"ulimit -f 1; exec kiln pack --compress none -o p.kiln {name}", status=1)
    assert "p.kiln: cannot write" in output and (project / "p.kiln").read_text() == "kept"
    assert not list(project.path.glob("kiln-tmp*"))
