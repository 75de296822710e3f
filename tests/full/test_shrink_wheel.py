"""`kiln shrink` on wheels, judged by Python's zipfile, pip and auditwheel."""

import os
import zipfile

import pytest

from harness import TOOLS, inspect, need, run
from shrink_files import WHEEL, Builder, read_wheel, shrink, wheel


@pytest.fixture(scope="module")
def builder(module_project):
    return Builder(module_project)


@pytest.fixture(scope="module")
def library(builder):
    return builder.library("libk.so")


def tool(name):
    return need(TOOLS / "wheels/bin" / name)


def install(folder, *wheels):
    run(tool("pip"), "install", "-q", "--no-index", "--no-compile", "--target", folder, *wheels)
    return folder


def shims(files):
    return [os.path.dirname(name) for name in files if "libkiln-shim-" in name]


def test_every_binary_is_shrunk_and_pip_installs_them_with_one_shim(builder, library, tmp_path):
    code = library.read_bytes()
    binaries = {
        "top.so": code,
        "ext/deep/er/_C.cpython-312.so": code,
        "ext.libs/libdep-1a2b.so.1": code,
        "ext/bin/tool": builder.program("tool").read_bytes(),
        "ext-1.0.data/platlib/ext/more.so": code,
    }
    others = {
        "ext/__init__.py": b"",
        'ext/a,"b" é.txt': b"text",
        "ext/host": builder.host().read_bytes(),
        "ext/cli.exe": b"MZ" + bytes(99),
        "ext/broken.so": b"\x7fELF\1",
    }
    before = wheel(tmp_path / WHEEL, {**binaries, **others, "ext-1.0.dist-info/RECORD.jws": b"{}"}, newline="\r\n")
    after, said = shrink(before)
    files = read_wheel(after)
    assert (
        os.listdir(after.parent) == [WHEEL]
        and shims(files) == ["ext.libs"]
        and "ext-1.0.dist-info/RECORD.jws" not in files
    )
    assert all(files[name] == contents for name, contents in others.items())
    site = install(tmp_path / "site", after)
    for name in binaries:
        assert f"  {name}: " in said and len(files[name]) < len(code) / 10
        assert builder.transcript(site / name.removeprefix("ext-1.0.data/platlib/")) == builder.transcript(library)
    assert [(pack["name"], pack["kind"]) for pack in inspect(after)] == [(name, "shrunk") for name in binaries]
    assert {member.date_time for member in zipfile.ZipFile(after).infolist()} == {(2024, 5, 6, 7, 8, 10)}
    again, said = shrink(after)
    assert (
        "already shrunk" in said
        and again.read_bytes() == after.read_bytes() == shrink(before, folder="b")[0].read_bytes()
    )


def test_a_script_gets_a_shim_beside_it(builder, library, tmp_path):
    after, _ = shrink(wheel(tmp_path / WHEEL, {"ext-1.0.data/scripts/tool": builder.program("tool").read_bytes()}))
    assert builder.transcript(install(tmp_path / "site", after) / "bin/tool") == builder.transcript(library)


def test_beside_gives_a_wheel_for_each_group(builder, library, tmp_path):
    after, _ = shrink(wheel(tmp_path / WHEEL, {"ext/k.so": library.read_bytes()}), "--beside", "ampere=sm_8* sm_90a")
    ampere, hopper = (after.with_name(WHEEL.replace("ext", name)) for name in ("ext_ampere", "ext_sm_90a"))
    assert sorted(after.parent.iterdir()) == [after, ampere, hopper] and "ext/k.sm_90a.kiln" in read_wheel(hopper)
    site = install(tmp_path / "site", "--find-links", after.parent, "ext-ampere")
    assert builder.transcript(site / "ext/k.so") == builder.transcript(library)
    assert "from compute_80" in builder.transcript(site / "ext/k.so", "sm_90")[0]


@pytest.mark.parametrize("order", ["shrink first", "repair first"])
def test_auditwheel_repairs_it(builder, library, tmp_path, order):
    def repair(path):
        run(
            tool("auditwheel"),
            "repair",
            "-w",
            tmp_path / "repaired",
            path,
            env={**builder.environment(), "PATH": f"{TOOLS}/wheels/bin:{os.environ['PATH']}"},
        )
        return next((tmp_path / "repaired").iterdir())

    before = wheel(tmp_path / WHEEL, {"ext/k.so": library.read_bytes()})
    after = repair(shrink(before)[0]) if order == "shrink first" else shrink(repair(before))[0]
    files = read_wheel(after)
    assert len(shims(files)) == 1 and any(name.startswith("ext.libs/libcudart-") for name in files)
    said = run(builder.host(), install(tmp_path / "site", after) / "ext/k.so", env={"DOUBLE_DEVICES": "sm_86"})
    assert said.count("uses put from sm_86") == 2 and "libcudart-" in said


def test_a_wheel_with_no_device_code_is_unchanged(builder, tmp_path):
    before = wheel(tmp_path / WHEEL, {"ext/host": builder.host().read_bytes()})
    said = run("kiln", "shrink", before, "-o", tmp_path / "small")
    assert "no device code" in said and (tmp_path / "small" / WHEEL).read_bytes() == before.read_bytes()


def test_a_static_runtime_is_left_with_its_remedy_or_refused_if_there_is_nothing_else(builder, library, tmp_path):
    builder.project.run("cc", *builder.objects(), "runtime/cudart.o", "-o", "static")
    static = {"ext/static": (builder.project / "static").read_bytes()}
    assert (
        "ext/static: its CUDA or HIP runtime is linked statically"
        in shrink(wheel(tmp_path / WHEEL, static), status=1)[1]
    )
    after, said = shrink(wheel(tmp_path / WHEEL, {**static, "ext/k.so": library.read_bytes()}))
    assert "pkg-config --libs kiln-shrink" in said and read_wheel(after)["ext/static"] == static["ext/static"]


def test_bad_wheels_are_refused(library, tmp_path):
    good = wheel(tmp_path / "in" / WHEEL, {"ext/k.so": library.read_bytes()}).read_bytes()
    windows = wheel(tmp_path / "in" / WHEEL, {"ext/k.pyd": b"MZ" + bytes(400) + b".nv_fatb"}).read_bytes()
    cases = {
        good[:-30]: "truncated or damaged as a zip file",
        good[:3000] + b"damage" + good[3006:]: "ext/k.so: it is truncated or damaged",
        good.replace(b"/RECORD", b"/DROCER"): "no wheel",
        windows: "ext/k.pyd is a Windows DLL",
    }
    for contents, message in cases.items():
        (tmp_path / WHEEL).write_bytes(contents)
        assert message in shrink(tmp_path / WHEEL, status=1)[1] and not (tmp_path / "out").exists()
