"""`kiln export`, against the vendors' own writers and readers. tests/gpu gives the driver a fatbin."""

import pytest

from harness import TESTS, TOOLS, inspect, need, run
from vendor_files import AMD_ID, bundle, cuobjdump_images, fatbin, image, nvidia, unbundle

CUBINS = ["sm_75", "sm_90", "sm_90a", "sm_100", "sm_100a", "sm_103", "sm_120f"]
AMD = ["gfx90a:xnack+", "gfx90a:xnack-", "gfx1100", "gfx11-generic"]


def export(project, images, *arguments):
    project.run("kiln", "pack", "-o", "p.kiln", *(path for _, path in images))
    return project.run("kiln", "export", "p.kiln", *arguments)


@pytest.mark.parametrize("toolkit", ["cuda12", "cuda13"])
def test_a_fatbin_has_the_bytes_that_fatbinary_writes(project, toolkit):
    images = [(target, image(project, target, toolkit=toolkit)) for target in CUBINS]
    for target in ("compute_80", "compute_90a", "compute_100f"):
        # fatbinary strips comments and indents, so both are given PTX that has been through it.
        once = fatbin(project, "once.fatbin", [(target, image(project, target))], toolkit="cuda13")
        images.append((target, project.write(f"put.{target}.ptx", cuobjdump_images(once)[0])))
    export(project, images, "-o", "ours.fatbin")
    theirs = fatbin(project, "theirs.fatbin", images, "--compress-mode=none", toolkit=toolkit)
    assert (project / "ours.fatbin").read_bytes() == theirs.read_bytes()
    assert cuobjdump_images(project / "ours.fatbin", toolkit) == sorted(path.read_bytes() for _, path in images)


def test_cuobjdump_disassembles_an_exported_library(project):
    sources = dict.fromkeys(sorted(TESTS.glob("programs/kernels/loader/*.cu")))
    project.library(sources, "sm_80 compute_80 gfx90a host").make()
    written = project.run("kiln", "export", "build/embed/libdemo.a", "-o", "out").split()
    assert written == ["out/a.fatbin", "out/a.hipfb", "out/b.fatbin", "out/b.hipfb"]
    assert "EXIT" in project.run(nvidia("cuobjdump"), "-sass", "out/a.fatbin",
                                 env={"NVDISASM_PATH": nvidia("nvdisasm").parent})
    project.run("kiln", "pack", "-o", "again.kiln", *written)
    identity = lambda pack: [(i["module"], i["target"], i["fingerprint"]) for i in pack["images"] if i["target"] != "host"]
    assert identity(inspect(project / "again.kiln")[0]) == identity(project.pack())


@pytest.fixture
def amd(project):
    images = [(target, image(project, target, version=6 if "generic" in target else 5)) for target in AMD]
    export(project, images, "-o", "ours.hipfb")
    return dict(images)


def test_a_bundle_has_the_bytes_that_the_bundler_writes(project, amd):
    ours = project / "ours.hipfb"
    theirs = bundle(project, "theirs.hipfb", list(amd.items()), "--bundle-align=4096")
    assert ours.read_bytes() == theirs.read_bytes()
    for target, path in amd.items():
        assert unbundle(ours, target) == path.read_bytes()


def test_comgr_finds_each_devices_code_object(project, amd):
    comgr = need(TOOLS / "hip6/lib/libamd_comgr.so").parent
    project.run("cc", f"-I{comgr}/../include", TESTS / "programs/comgr_lookup.c", f"-L{comgr}", f"-Wl,-rpath,{comgr}",
                "-lamd_comgr", "-Wl,--allow-shlib-undefined", "-o", "lookup")
    data = (project / "ours.hipfb").read_bytes()
    for device, target in [("gfx90a:sramecc+:xnack-", "gfx90a:xnack-"), ("gfx90a:sramecc+:xnack+", "gfx90a:xnack+"),
                           ("gfx1100", "gfx1100"), ("gfx942", None)]:
        offset, size = map(int, project.run("./lookup", "ours.hipfb", f"amdgcn-amd-amdhsa--{device}").split())
        assert data[offset:offset + size] == (amd[target].read_bytes() if target else b"")


def test_the_best_fit_comes_first_in_a_bundle(project):
    export(project, [(target, image(project, target)) for target in ("gfx90a", "gfx90a:xnack-")], "-o", "k.co")
    data = (project / "k.co").read_bytes()
    assert data.index(f"{AMD_ID}gfx90a".encode()) == data.index(f"{AMD_ID}gfx90a:xnack-".encode())


def test_one_file_takes_one_module(project):
    export(project, [(None, image(project, "sm_80", name)) for name in "ab"], "-o", "b.fatbin", "--module", "b")
    assert cuobjdump_images(project / "b.fatbin") == [(project / "b.sm_80.u32").read_bytes()]
    for arguments, words in [("-o x.fatbin", "choose one with --module"), ("-o x.hipfb", "no GPU image"),
                             ("-o x.fatbin --module c", "of a module 'c'"), ("-o x --library q", "it holds p")]:
        assert words in project.run("kiln", "export", "p.kiln", *arguments.split(), status=1)
    assert not list(project.path.glob("x*"))
    assert "usage:" in run("kiln", "export", status=2)
