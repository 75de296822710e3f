"""Device code from other builds, in `kiln pack` and <name>.sources, against the vendors' tools."""

import re
import struct
import zlib

import pytest

from harness import TESTS, fill, inspect, need, run
from vendor_files import (bundle, compressed_bundle, cuobjdump_images, extracted, fatbin, image, ir, nvidia,
                          unbundle)

LAYOUT = [{"offset": 0, "size": 8}, {"offset": 8, "size": 4}]
AMD = ["gfx90a:xnack-", "gfx1100"]


def pack(project, *inputs, **options):
    project.run("kiln", "pack", "-o", "p.kiln", "--compress", "fast", *inputs, **options)
    return inspect(project / "p.kiln")[0]


def refusal(project, *inputs, **options):
    output = project.run("kiln", "pack", "-o", "refused.kiln", *inputs, status=1, **options)
    assert not (project / "refused.kiln").exists() and not list(project.path.glob("kiln-tmp*"))
    return output


def slots(found):
    return [f"{entry['module']}.{entry['target']}" for entry in found["images"]]


@pytest.mark.parametrize("toolkit", ["cuda12", "cuda13"])
@pytest.mark.parametrize("mode, flag", [("none", 0), ("speed", 0x2000), ("size", 0x8000)])
def test_fatbins_give_what_cuobjdump_extracts(project, toolkit, mode, flag):
    targets = ["sm_80", "sm_90a", "sm_100f", "compute_80"]
    images = [(target, image(project, target, toolkit=toolkit)) for target in targets]
    path = fatbin(project, "k.sm_75.bin", images, "--compress-all", f"--compress-mode={mode}", toolkit=toolkit)
    assert struct.unpack_from("<Q", path.read_bytes(), 56)[0] & 0xF000 == flag
    found = pack(project, path)
    assert slots(found) == [f"k.{target}" for target in targets] and found["kernels"][0]["params"] == LAYOUT
    ours = extracted(project / "p.kiln")
    assert sorted(ours.values()) == cuobjdump_images(path, toolkit)
    for (target, original), entry in zip(images[:3], found["images"]):
        assert ours[f"k.{target}"] == original.read_bytes()
        assert run(need("xxh128sum"), original).split("\r")[-1].split()[0] == entry["fingerprint"]


@pytest.mark.parametrize("target", ["sm_52", "sm_80", "sm_90"])
def test_cuda_11_cubins_are_read_as_cuobjdump_reads_them(project, target):
    path = TESTS / f"data/cuda11.{target}.cubin"
    found = pack(project, project.write("k.sm_75.cubin", path.read_bytes()))
    assert (slots(found), found["images"][0]["min_driver"]) == ([f"k.{target}"], "11.0")
    dump = run(nvidia("cuobjdump", "cuda12"), "-elf", path)
    theirs = sorted((int(o, 16), int(s, 16)) for o, s in re.findall(r"Offset\s*: (0x\w+)\s+Size\s*: (0x\w+)", dump))
    assert [(p["offset"], p["size"]) for p in found["kernels"][0]["params"]] == theirs == [(0, 1), (8, 16), (24, 8)]
    assert [entry["name"] for entry in found["kernels"] + found["globals"]] == ["mix", "calls"]


def test_old_cubins_as_cublas_ships_them(project):
    """Some are marked relocatable, and some have the flag that came to mean an `a` target."""
    cubin = bytearray((TESTS / "data/cuda11.sm_52.cubin").read_bytes())
    cubin[16] = 1
    cubin[49] |= 8
    assert slots(pack(project, project.write("k.cubin", bytes(cubin)))) == ["k.sm_52"]
    for other in ("other()", "other"):
        source = project.write("open.cu", f"extern __device__ int {other};\n" + fill("k", other))
        project.run(nvidia("nvcc"), "-cubin", "-rdc=true", "-arch=sm_80", source)
        assert "link it first" in refusal(project, "open.cubin")


def test_a_fatbins_label_never_overrides_the_image(project):
    path = fatbin(project, "k.fatbin", [("sm_80", image(project, "sm_80"))])
    relabelled = bytearray(path.read_bytes())
    relabelled[44] = 90
    assert slots(pack(project, project.write("k.fatbin", bytes(relabelled)))) == ["k.sm_80"]


@pytest.mark.parametrize("version", [4, 5, 6])
@pytest.mark.parametrize("options", [[], ["--compress"]], ids=["plain", "compressed"])
def test_bundles_give_what_the_bundler_unbundles(project, version, options):
    images = [(target, image(project, target, version=version)) for target in AMD]
    path = bundle(project, "k.co", images, *options)
    assert path.read_bytes().startswith(b"CCOB") == bool(options)
    found = pack(project, path)
    assert extracted(project / "p.kiln") == {f"k.{target}": unbundle(path, target) for target in AMD}
    notes = run(need("llvm-readelf-19"), "--notes", images[0][1])
    theirs = re.findall(r"\.offset: +(\d+)\s+\.size: +(\d+)\s+\.value_kind: +(?:by_value|global_buffer)", notes)
    assert found["kernels"][0]["params"] == [{"offset": int(o), "size": int(s)} for o, s in theirs] == LAYOUT


def stored_zstd(data):
    """A zstd frame of one raw block, so that what is in `data` shows in the stream."""
    return b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(data)) + struct.pack("<I", len(data) << 3 | 1)[:3] + data


@pytest.mark.parametrize("alignment", [1, 4096])
def test_bundles_in_a_row_are_read_by_their_sizes(project, alignment):
    """Each payload holds both magics, and they are left uncompressed for a search to trip over."""
    forms = [None, (1, 1), (1, 0), (2, 1), (2, 0), (3, 1), None, (3, 0)]
    row, expected = b"", {}
    for number, form in enumerate(forms, 1):
        code = image(project, "gfx90a", f"k{number}", note="CCOB__CLANG_OFFLOAD_BUNDLE__")
        data = bundle(project, "one.co", [("gfx90a", code)]).read_bytes()
        if form:
            data = compressed_bundle(*form, data, stored_zstd(data) if form[1] else zlib.compress(data, 0))
            assert data.count(b"CCOB") > 1
        if form and form[0] < 3:  # what clang 19 reads
            assert unbundle(project.write("one.co", data), "gfx90a") == code.read_bytes()
        row += data + bytes(-len(data) % alignment)
        expected[f"row{f'-part{number}' if number > 1 else ''}.gfx90a"] = code.read_bytes()
    pack(project, project.write("row.hipfb", row))
    assert extracted(project / "p.kiln") == expected


@pytest.fixture(scope="module")
def built(module_project):
    """Objects and libraries as nvcc and hipcc make them."""
    project, nvcc = module_project, nvidia("nvcc")
    long_name = "a_name_of_more_than_sixteen_letters"
    flags = ["-c", "-Xcompiler=-fPIC", "-arch=sm_80"]
    project.run(nvcc, *flags, project.write("one.cu", fill("one")))
    project.run(nvcc, *flags, "-Xfatbin=-compress-all", project.write(f"{long_name}.cu", fill("two")))
    project.run(nvcc, *flags, "-rdc=true", project.write("rdc.cu", fill("three")))
    project.run(nvcc, "-dlink", "-arch=sm_80", "rdc.o", "-o", "linked.o")
    project.run(need("hipcc"), "-c", "-fPIC", "--offload-arch=gfx90a", "--offload-arch=gfx1030",
                project.write("amd.hip", "#include <hip/hip_runtime.h>\n" + fill("four")), env={"HIP_PLATFORM": "amd"})
    project.run("cc", "-c", "-fPIC", project.write("plain.c", "int plain;\n"))
    objects = ["one.o", "plain.o", f"{long_name}.o", "amd.o"]
    project.run("ar", "rcs", "libv.a", *objects)
    project.run(need("llvm-ar-19"), "--format=bsd", "rcs", "libv.bsd.a", *objects)
    project.run("cc", "-shared", "-s", "-o", "libv.so.1.2", *objects)
    return project


def expected_slots(first, second, amd):
    return sorted([f"{first}.sm_80", f"{first}.compute_80", f"{second}.sm_80", f"{second}.compute_80",
                   f"{amd}.gfx90a", f"{amd}.gfx1030"])


MEMBERS = expected_slots("libv-one", "libv-a_name_of_more_than_sixteen_letters", "libv-amd")


@pytest.mark.parametrize("name, expected", [
    ("libv.a", MEMBERS), ("libv.bsd.a", MEMBERS), ("libv.so.1.2", expected_slots("libv", "libv-part2", "libv-part3")),
], ids=["gnu", "bsd", "shared"])
def test_each_translation_unit_of_a_library_is_a_module(built, project, name, expected):
    found = pack(project, built / name)
    assert sorted(slots(found)) == expected and [k["name"] for k in found["kernels"]] == ["four", "one", "two"]
    ours = extracted(project / "p.kiln")
    assert sorted(data for slot, data in ours.items() if "gfx" not in slot) == cuobjdump_images(built / "libv.so.1.2")
    project.run("objcopy", "-O", "binary", "--only-section=.hip_fatbin", built / "amd.o", "section")
    assert [data for slot, data in ours.items() if "gfx90a" in slot] == [unbundle(project / "section", "gfx90a")]


@pytest.mark.parametrize("name", ["one.o", "libv.a", "libv.so.1.2"])
def test_make_gives_the_same_images_and_a_header(built, project, name):
    others = [fatbin(project, "fat.fatbin", [("sm_90", image(project, "sm_90", "fat"))]).name,
              bundle(project, "amd.hipfb", [("gfx942", image(project, "gfx942", "bundled"))], "--compress").name]
    project.library({name: (built / name).read_bytes(), **dict.fromkeys(others)}, "").make()
    assert project.pack()["fingerprint"] == pack(project, name, *others)["fingerprint"]
    header = (project / "build/embed/demo.h").read_text()
    assert all(f"demo_{kernel}(" in header for kernel in ("one", "fat", "bundled"))
    project.make("-q", "kernels")
    fatbin(project, "fat.fatbin", [("sm_86", image(project, "sm_86", "fat"))])
    project.make()
    assert "fat.sm_86" in slots(project.pack()) and "fat.sm_90" not in slots(project.pack())


def test_relocatable_code_needs_its_device_link(built, project):
    project.run("ar", "rcs", "libr.a", built / "one.o", built / "rdc.o")
    for path in (built / "rdc.o", "libr.a"):
        assert "nvcc -dlink" in refusal(project, path)
    project.run("ar", "rcs", "libr.a", built / "linked.o")
    assert [kernel["name"] for kernel in pack(project, "libr.a")["kernels"]] == ["one", "three"]
    project.run(need("hipcc"), "-c", "-fgpu-rdc", "--offload-arch=gfx90a", built / "amd.hip", env={"HIP_PLATFORM": "amd"})
    assert "without -fgpu-rdc" in refusal(project, "amd.o")


def test_files_with_no_device_code(built, project):
    project.run("ar", "rcs", "libnone.a", built / "plain.o")
    project.run("ar", "rcsT", "libthin.a", built / "one.o")
    assert "no CUDA or HIP device code" in refusal(project, built / "plain.o")
    assert "libnone.a: it holds no CUDA or HIP kernel" in refusal(project, "libnone.a")
    assert "thin archive" in refusal(project, "libthin.a")


@pytest.mark.parametrize("name", ["k.fatbin", "k.o", "libk.a", "libk.so", "k.co"])
def test_make_names_a_git_lfs_pointer(project, name):
    project.library({name: "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"}, "")
    assert f"{name}: this is a git-lfs pointer" in project.make(status=2)


def test_conflicts_name_both_sides(project):
    narrow, wide = image(project, "sm_80"), image(project, "sm_90", kind="u64")
    fatbin(project, "k.a.fatbin", [("sm_80", narrow)])
    fatbin(project, "k.b.fatbin", [("sm_80", narrow), ("sm_86", image(project, "sm_86"))])
    fatbin(project, "k.c.fatbin", [("sm_90", wide)])
    for other, words in (("k.b.fatbin", "both the sm_80 image"), ("k.c.fatbin", "two layouts")):
        project.library({"k.a.fatbin": None, other: None}, "")
        for output in (refusal(project, "k.a.fatbin", other), project.make(status=2)):
            message = output[output.index("kiln: "):]
            assert "k.a.fatbin" in message and other in message and words in message
    twice = bundle(project, "k.co", [("gfx90a", image(project, "gfx90a")), ("gfx908", image(project, "gfx90a", "other"))])
    assert re.search(r"--gfx90a and .*--gfx908 are both the gfx90a image", refusal(project, twice))


def test_entries_that_are_no_images_are_named(project):
    path = fatbin(project, "k.fatbin", [(target, image(project, target)) for target in ("sm_80", "sm_90")])
    data = bytearray(path.read_bytes())
    data[16] = 8
    output = project.run("kiln", "pack", "-o", "p.kiln", project.write("k.fatbin", bytes(data)))
    assert "entry 1 is LTO IR" in output and "left out" in output
    assert slots(inspect(project / "p.kiln")[0]) == ["k.sm_90"]


@pytest.mark.parametrize("suffix", ["ll", "bc"])
def test_pack_assembles_llvm_ir(project, suffix):
    def source(name, text):
        project.run(need("llvm-as-19"), project.write(f"{name}.ll", text))
        return f"{name}.{suffix}"

    named, open_ended = source("a", ir("a", attributes='"target-cpu"="gfx942"')), source("b", ir("b"))
    found = pack(project, named, open_ended, "--targets", "gfx90a:xnack-,gfx11-generic,sm_80")
    assert slots(found) == ["a.gfx942", "b.gfx90a:xnack-", "b.gfx11-generic"]
    assert [kernel["params"] for kernel in found["kernels"]] == [LAYOUT, LAYOUT]
    assert "--targets" in refusal(project, open_ended)
    assert "KILN_CLANG" in refusal(project, "a.bc", env={"KILN_CLANG": "/absent/clang"})
    assert "triple" in refusal(project, source("c", 'target triple = "x86_64-unknown-linux-gnu"\n'))
    kernel = 'target triple = "nvptx64-nvidia-cuda"\ndefine ptx_kernel void @n(ptr %p, i32 %v) { ret void }\n'
    found = pack(project, source("n", kernel), "--targets", "gfx90a compute_80")
    assert slots(found) == ["n.compute_80"] and found["kernels"][0]["params"] == LAYOUT


def test_pack_assembles_a_bundle_of_bitcode(project):
    project.run(need("llvm-as-19"), project.write("k.ll", ir(attributes='"target-cpu"="gfx90a"')))
    path = bundle(project, "b.co", [("gfx90a", project / "k.bc")])
    assert slots(pack(project, path)) == ["b.gfx90a"]
    assert "run `kiln pack` on it" in project.library({"b.co": None}, "").make(status=2)


def test_claimed_sizes_are_bounded(project):
    stream = stored_zstd(b"x")
    header = b"CCOB" + struct.pack("<HHQQQ", 3, 1, 32 + len(stream), 1 << 62, 0)
    assert "more than its zstd data can hold" in refusal(project, project.write("k.co", header + stream))
    endless = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", 1 << 62)
    assert "truncated or damaged" in refusal(project, project.write("k.co", endless), timeout=20)
    inner = compressed_bundle(2, 1, b"x", stream)
    nested = compressed_bundle(2, 1, inner, stored_zstd(inner))
    assert "truncated or damaged" in refusal(project, project.write("k.co", nested))
    assert "version 4" in refusal(project, project.write("k.co", b"CCOB" + struct.pack("<HH", 4, 1) + bytes(40)))
