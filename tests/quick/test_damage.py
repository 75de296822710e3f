"""Damaged packs, and packs of released formats, through the command."""

import pytest

from harness import TESTS, inspect
from vendor_files import extracted


def test_the_command_refuses_every_truncation_and_a_change_to_any_byte(project):
    """tests/unit/test_damage.c tries more values of each byte, and watches the driver too."""
    project.run("kiln", "pack", "-o", "p.kiln", project.write("k.ptx", ".version 8.0\n.target sm_80\n.address_size 64\n.entry k() { ret; }\n" + "// padding\n" * 9))
    pack = (project / "p.kiln").read_bytes()
    for at in range(len(pack)):
        for damaged in (pack[:at], pack[:at] + bytes([pack[at] ^ 1 << at % 8]) + pack[at + 1:]):
            assert project.run("kiln", "verify", project.write("p.kiln", damaged), status=1).startswith("kiln: ")


def test_a_pack_of_format_2_still_opens(project):
    golden = TESTS / "data/format-2.kiln"
    assert "ok, 8 images" in project.run("kiln", "verify", golden) and inspect(golden)[0]["format"] == 2
    project.library({"fill.cu": golden.with_suffix(".cu").read_bytes()}, "host", "demo.abi := golden\ndemo.variants := N=1,2").make()
    project.run(project.program(f"""kiln_pack *pack; kiln_kernel *fill, *tuned; int x[2] = {{0}}; one.block.x = 2;
        OK(kiln_pack_open("{golden}", &pack)); OK(demo_kiln_attach(pack)); OK(demo_kiln_check_device(device));
        OK(demo_fill(device, &one, x)); EXPECT(x[0] == 11 && x[1] == 10);
        OK(demo_kiln_kernel("fill", &fill)); OK(kiln_variant_tuned(device, fill, (uint64_t[]){{512}}, 1, &tuned));
        OK(kiln_launch(device, tuned, &one, (void *[]){{&(int *){{x}}}})); EXPECT(x[0] == 21 && x[1] == 20);"""))


@pytest.mark.parametrize("level", ["none", "fast", "default", "smallest", "extreme"])
def test_a_pack_of_format_3_still_opens(project, level):
    """The index holds each image's hash, so a decoder that drifts cannot pass."""
    golden = TESTS / f"data/format-3-{level}.kiln"
    assert "ok, " in project.run("kiln", "verify", golden) and inspect(golden)[0]["format"] == 3
    assert extracted(golden).items() <= extracted(TESTS / "data/format-3-fast.kiln").items()
