"""inspect, select, diff, extract and doctor on what nvcc and hipcc build, before and after shrinking."""

import json
import re

import pytest

import shrink_files
from harness import NO_DRIVERS, cuda_tool, inspect, need, run
from shrink_files import WHEEL, shrink, wheel
from vendor_files import cuobjdump_images, extracted, nvidia, unbundle

SOURCE = """template <class T> __global__ void fill(T *p) { *p = 1; }
__global__ void own_NAME(int *p) { *p = 2; }
void use_NAME(int *p) { fill<<<1, 1>>>(p); own_NAME<<<1, 1>>>(p); }
"""


@pytest.fixture(scope="module")
def cuda(module_project):
    """Both modules hold fill<int>. Only the first has PTX."""
    for name, code in (("a", "[sm_80,compute_80]"), ("b", "sm_80")):
        module_project.write(f"{name}.cu", SOURCE.replace("NAME", name))
        module_project.run(
            cuda_tool("nvcc"),
            "-Xcompiler",
            "-fPIC",
            "-Xfatbin",
            "-compress-all",
            f"-gencode=arch=compute_80,code={code}",
            "-c",
            f"{name}.cu",
        )
    module_project.run(cuda_tool("nvcc"), "-shared", "-cudart", "shared", "-arch=sm_80", "a.o", "b.o", "-o", "libk.so")
    return module_project / "libk.so"


@pytest.fixture(params=["binary", "shrunk"])
def either(cuda, request):
    return request.param, cuda if request.param == "binary" else shrink(cuda)[0]


def test_inspect_shows_space_repeats_and_coverage(either):
    kind, path = either
    (pack,) = inspect(path)
    assert (pack["name"], pack["kind"], pack["bytes"]) == ("libk.so", kind, path.stat().st_size)
    assert [kernel["name"] for kernel in pack["kernels"]] == ["fill<int>", "own_a", "own_b"]
    assert all(
        figures["registers"]
        for kernel in pack["kernels"]
        for figures in kernel["usage"]
        if figures["target"] == "sm_80"
    )
    assert [(repeat["signature"], repeat["copies"]) for repeat in pack["space"]["repeats"]] == [("fill<int>(int*)", 2)]
    assert (
        0.8
        < (sum(share["stored_bytes"] for share in pack["space"]["targets"]) + pack["space"]["index_bytes"])
        / pack["space"]["device_code_bytes"]
        <= 1
    )
    levels = {row["device"]: row["level"] for row in pack["coverage"]}
    assert [levels[device] for device in ("sm_75", "sm_86", "sm_90", "gfx1100")] == [
        "none",
        "native",
        "partial",
        "none",
    ]
    assert "stored many times" in run("kiln", "inspect", path) and "Stored many times" in run(
        "kiln", "inspect", "--html", path
    )


def test_extract_gives_cuobjdumps_cubins(cuda, either):
    def cubins(images):
        return sorted(image for image in images if image.startswith(b"\x7fELF"))

    assert cubins(extracted(either[1]).values()) == cubins(cuobjdump_images(cuda)) != []


def test_select_and_doctor_explain_a_gap(either, project):
    path = either[1]
    assert {line.split()[1] for line in run("kiln", "select", path, "sm_86").splitlines()} == {"sm_80"}
    assert "1 of its 3 kernels have no image that runs on sm_90" in run("kiln", "select", path, "sm_90", status=1)
    assert "update the driver to 13.0 or later" in run("kiln", "select", path, "sm_86", "--driver", "12.4", status=1)
    assert "binary libk.so on cuda:0 (sm_86): runs natively" in run(
        "kiln", "doctor", path, env=project.double("cuda", "sm_86")
    )
    assert "build it for that GPU too" in run("kiln", "doctor", path, env=project.double("cuda", "sm_75"), status=1)
    assert "no GPU of the vendor" in run("kiln", "doctor", path, env=NO_DRIVERS, status=1)


def test_diff_sees_only_the_size_after_shrinking_and_a_dropped_target(cuda):
    changes = json.loads(run("kiln", "diff", "--json", cuda, shrink(cuda)[0]))["changes"]
    assert [(change["subject"], change["what"]) for change in changes] == [("library", "size")]
    pruned, _ = shrink(cuda, "--targets", "sm_80", folder="pruned")
    assert "device sm_90: coverage partial -> none" in run(
        "kiln", "diff", cuda, pruned, "--fail-on", "coverage", status=1
    )


def test_a_wheels_binaries_go_by_their_paths(cuda, tmp_path):
    before = wheel(tmp_path / WHEEL, {"ext/a.so": cuda.read_bytes(), "ext/b.so": cuda.read_bytes()})
    after, _ = shrink(before)
    assert re.findall(r"^(\S+):\n  library \S+: size", run("kiln", "diff", before, after), re.M) == [
        "ext/a.so",
        "ext/b.so",
    ]
    assert run("kiln", "select", after, "sm_80").startswith("ext/a.so:\n0001 sm_80\n")
    run("kiln", "extract", after, "-o", tmp_path / "images")
    assert {file.stem: file.read_bytes() for file in (tmp_path / "images/ext_b_so").iterdir()} == extracted(cuda)


def test_a_hip_library(project):
    project.write("a.hip", "#include <hip/hip_runtime.h>\n" + SOURCE)
    project.run(
        need("hipcc"), "--offload-arch=gfx90a", "--offload-arch=gfx1030", "-fPIC", "-shared", "a.hip", "-o", "libk.so"
    )
    project.run("objcopy", "--dump-section", ".hip_fatbin=bundle", "libk.so", "/dev/null")
    shrunk, said = shrink(project / "libk.so")
    assert extracted(shrunk) == {
        f"0001.{target}": unbundle(project / "bundle", target) for target in ("gfx90a", "gfx1030")
    }
    assert "left in place" not in said and [kernel["name"] for kernel in inspect(shrunk)[0]["kernels"]] == [
        "fill<int>",
        "own_NAME",
    ]
    assert run("kiln", "select", shrunk, "gfx90a:xnack-") == "0001 gfx90a\n"


def test_20000_kernels_fit_on_two_screens(project):
    def library(name, count):
        texts = [
            ".version 8.0\n.target sm_80\n.entry everywhere() { ret; }\n"
            + "".join(f".entry _Z1kILi{module * 50 + n}EEvv() {{ ret; }}\n" for n in range(count))
            for module in range(400)
        ]
        return project.write(
            name, b"".join(shrink_files.fatbin([shrink_files.entry("compute_80", text.encode())]) for text in texts)
        )

    old, new = library("old.fatbin", 50), library("new.fatbin", 25)
    said = run("kiln", "inspect", old)
    assert (
        "20,400 kernels" in said
        and re.search(r"^ +20,000 .* k$", said, re.M)
        and re.search(r"^ +400 .* everywhere$", said, re.M)
    )
    shown = [
        said,
        run("kiln", "diff", old, new),
        run("kiln", "select", "--why", old, "sm_90"),
        run("kiln", "inspect", "--kernel", "k<7>", old),
    ]
    assert max(len(text.splitlines()) for text in shown) < 80
    assert "9,990  kernel: removed" in shown[1] and "0001 and 399 more" in shown[2] and "k<7>" in shown[3]
    assert (
        run("kiln", "inspect", "--all", old).count("k<") == 20_000
        and run("kiln", "diff", "--all", old, new).count("removed") == 10_000
    )
    assert len(run("kiln", "inspect", "--html", old)) < 3_000_000


def test_pack_says_that_it_drops_jit_options(project):
    ptx = project.write("k.ptx", ".version 8.0\n.target sm_80\n.entry k() { ret; }\n")
    for options, warns in (([], False), (["--cmdline=-maxrregcount=32"], True)):
        project.run(nvidia("fatbinary"), "-64", "--create=k.fatbin", *options, f"--image3=kind=ptx,sm=80,file={ptx}")
        assert ("options for the driver's compiler" in project.run("kiln", "pack", "-o", "k.kiln", "k.fatbin")) == warns


def test_split_takes_the_spellings_that_make_takes(cuda, project):
    project.run("kiln", "pack", "-o", "k.kiln", cuda)
    assert project.run("kiln", "split", "k.kiln", "-o", "out", "real=8.0", "jit=80-virtual").split() == [
        "out/k.real.kiln",
        "out/k.jit.kiln",
    ]
