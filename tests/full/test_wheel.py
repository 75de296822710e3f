"""examples/fused without a GPU: a shared library as the product, and the wheel that holds it."""

import base64
import csv
import hashlib
import re
import sys

import pytest

from fused_example import build_wheel, check_with_torch
from harness import NO_DRIVERS, STRICT, inspect, need, run

TARGETS = "sm_90 gfx90a host"
LIBRARY = "site/fused/libfused.so.1"


@pytest.fixture(scope="module")
def built(module_project):
    module_project.wheel = build_wheel(module_project, TARGETS)
    return module_project


def debian_python(module):
    python = need("/usr/bin/python3")
    if run(python, "-c", f"import importlib.util; print(bool(importlib.util.find_spec('{module}')))") != "True\n":
        pytest.skip(f"Python's {module} is not installed; `make test` sets it up where it can")
    return python


def test_the_library_exports_its_header_and_nothing_else(built):
    declared = re.findall(r"^FUSED_API .*?(\w+)\(", (built / "fused.h").read_text(), re.M)
    exported = [line.split()[-1] for line in built.run("nm", "-D", "--defined-only", LIBRARY).splitlines()]
    assert len(declared) == 5 and sorted(exported) == sorted(["FUSED_1", *(f"{name}@@FUSED_1" for name in declared)])


def test_the_library_needs_only_the_c_library(built):
    needed = re.findall(r"NEEDED.*\[(.*)\]", built.run("readelf", "-d", LIBRARY))
    assert "libc.so.6" in needed and all(re.match(r"libc\.|libdl\.|libpthread\.|ld-linux", name) for name in needed), needed
    assert [image["target"] for image in inspect(built / LIBRARY)[0]["images"]] == TARGETS.split()


def test_a_c_program_needs_only_the_header(built):
    built.write("user/main.c", r"""#include "../fused.h"
#include <stdio.h>
int main(void) {
    float gate[2] = {0, 20}, up[2] = {5, 2}, out[2];
    fused_device *device, *gpu;
    if (fused_open(NULL, &device) || fused_swiglu(device, NULL, 2, gate, up, out))
        return 1;
    printf("%g %g\n", out[0], out[1]);
    if (fused_swiglu(device, NULL, -1, gate, up, out))
        puts(fused_last_error());
    if (fused_open("cuda:0", &gpu))
        puts(fused_last_error());
    fused_close(device);
}""")
    built.run("cc", *STRICT, "user/main.c", LIBRARY, f"-Wl,-rpath,{built / 'site/fused'}", "-o", "user/main")
    result, own, kilns = built.run("user/main", env=NO_DRIVERS).splitlines()
    assert result == "0 40" and "negative" in own and "/absent/libcuda.so.1" in kilns


def test_a_gpu_without_an_image_is_an_exception(built):
    env = {"PYTHONPATH": "site", **built.double("cuda", "sm_90 sm_75")}
    output = built.run(sys.executable, "-c", "import fused; fused._open('cuda:0'); print('opened'); fused._open('cuda:1')", env=env, status=1)
    assert "opened\n" in output and re.search("fused.FusedError: .*sm_75", output), output


def test_the_record_covers_every_file(built):
    site = built / "site"
    rows = list(csv.reader(next(site.glob("*.dist-info/RECORD")).read_text().splitlines()))
    assert {row[0] for row in rows} == {str(path.relative_to(site)) for path in site.rglob("*") if path.is_file() and path.suffix != ".pyc"}
    for name, digest, size in rows[:-1]:
        data = (site / name).read_bytes()
        assert base64.urlsafe_b64decode(digest.removeprefix("sha256=") + "=") == hashlib.sha256(data).digest() and int(size) == len(data)


def test_pip_builds_the_same_wheel_from_the_sdist_and_it_imports_anywhere(built, project):
    python = debian_python("pip")
    pip = [python, "-m", "pip", "--isolated", "--no-cache-dir", "--disable-pip-version-check"]
    sdist = built.run(python, "-Bc", "import backend; print(backend.build_sdist('dist'))").strip()
    project.run(*pip, "wheel", "--no-index", built / "dist" / sdist, env={"TARGETS": TARGETS})
    assert (project / built.wheel.name).read_bytes() == built.wheel.read_bytes()
    project.run(*pip, "install", "--no-index", "--target", "site", built.wheel.name)
    probe = "import sys; sys.path.insert(0, 'site'); import fused; print(fused.swiglu.__name__, open('/proc/self/maps').read())"
    output = project.run(python, "-ISc", probe, env={"PATH": "/absent"})
    assert output.startswith("swiglu") and "libfused" in output and not re.search("libcuda|libamdhip|libtorch", output)


def test_pytorchs_cpu_tensors(built):
    assert check_with_torch(built, debian_python("torch"), "cpu").endswith("ok shapes\nok refusals\n")
