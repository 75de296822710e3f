"""`kiln split`, `kiln merge`, and libraries whose images are in files beside them."""

import shutil

import pytest

from harness import NO_DRIVERS, TESTS, fill, inspect, kiln_flags, loader_sources, run, runtime_includes
from vendor_files import extracted, image

TARGETS = "sm_80 sm_86 sm_90 compute_80 gfx90a:xnack- host"
SOURCES = {
    "a.cu": "__device__ int counter;\n__global__ void first(int *out) { *out = 7 + counter++; }\n"
            "#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900\n" + fill("hopper_only", 9) + "#endif\n",
    "b.cu": fill("second", 2),
}
# Launches `second` on the default device, and prints what it stored, or the error.
PLUGIN = """#include "demo.h"
#include <stdio.h>
int work(void) {
    kiln_device *device;
    kiln_launch_config one = {{1, 1, 1}, {1, 1, 1}, 0, NULL, NULL, 0};
    int stored = 0;
    if (demo_check() || kiln_device_open(NULL, &device))
        return printf("cannot start: %s\\n", kiln_last_error());
    kiln_status status = demo_second(device, &one, &stored);
    if (status == KILN_OK)
        printf("ok %d\\n", stored);
    else
        printf("%s: %s\\n", status == KILN_ERROR_NO_IMAGE ? "no image" : "refused", kiln_last_error());
    return 0;
}
"""
MAIN = '#include <unistd.h>\nint work(void);\nint main(void) { return chdir("/") || work(); }\n'


def targets_of(path):
    return sorted({entry["target"] for entry in inspect(path)[0]["images"]})


@pytest.fixture(scope="module")
def whole(module_project):
    module_project.library(SOURCES, TARGETS).make()
    shutil.copy(module_project / "build/embed/demo.kiln", module_project / "whole.kiln")
    module_project.double("cuda", "")
    return module_project


@pytest.mark.parametrize("method", ["none", "fast", "default", "smallest", "extreme"])
def test_split_then_merge_gives_the_same_bytes(whole, project, method):
    whole.make("kernels", f"demo.compress={method}")
    original = whole / "build/embed/demo.kiln"
    parts = project.run("kiln", "split", original, "-o", "parts").split()
    assert sorted(parts) == sorted(f"parts/demo.{target.replace(':', '_')}.kiln" for target in TARGETS.split())
    for part in parts:
        assert [target.replace(":", "_") for target in targets_of(project / part)] == [part.split(".")[1]]
        assert inspect(project / part)[0]["interface"] == inspect(original)[0]["interface"]
        assert extracted(project / part).items() <= extracted(original).items()
    for order in (parts, parts[::-1], parts + parts[:2]):
        project.run("kiln", "merge", "-o", "again.kiln", *order)
        assert (project / "again.kiln").read_bytes() == original.read_bytes()


@pytest.mark.parametrize("name", ["format-1.kiln", "format-1-smallest.kiln"])
def test_a_stored_pack_splits_and_merges(project, name):
    parts = project.run("kiln", "split", TESTS / "data" / name, "-o", "parts").split()
    project.run("kiln", "merge", "-o", "again.kiln", *parts)
    assert inspect(project / "again.kiln")[0]["fingerprint"] == inspect(TESTS / "data" / name)[0]["fingerprint"]


def test_variants_that_share_images_split_and_merge(project):
    source = "__global__ void k(int *out) {\n#if __CUDA_ARCH__ >= 900\n*out = TILE;\n#else\n*out = 1;\n#endif\n}\n"
    project.library({"k.cu": source}, "sm_80 sm_90", "demo.variants := TILE=64,32").make()
    original = (project / "build/embed/demo.kiln").read_bytes()
    parts = project.run("kiln", "split", "build/embed/demo.kiln", "-o", "parts").split()
    project.make("kernels", "demo.beside=sm_80")
    for inputs in (parts, ["build/embed/libdemo.a"]):
        project.run("kiln", "merge", "-o", "again.kiln", *inputs)
        assert (project / "again.kiln").read_bytes() == original


def test_groups(whole, project):
    parts = project.run("kiln", "split", whole / "whole.kiln", "-o", ".", "ampere=SM_8*,compute_80", "amd=gfx90a").split()
    assert {part.split(".")[2]: targets_of(project / part) for part in parts} == {
        "ampere": ["compute_80", "sm_80", "sm_86"], "amd": ["gfx90a:xnack-"], "sm_90": ["sm_90"], "host": ["host"]}
    assert "'sm_7*' matches no target" in project.run("kiln", "split", whole / "whole.kiln", "-o", "x", "sm_7*", status=1)
    assert "no group" in project.run("kiln", "split", whole / "whole.kiln", "-o", "x", "../up=sm_80", status=2)
    assert not (project / "x").exists()


def test_the_header_fits_a_part_that_lacks_a_kernel(project):
    project.library({"a.cu": fill("a", 3), "z.cu": fill("z", 5), image(project, "sm_80", "m").rename(project / "m.cubin").name: None}, "host").make()
    project.run("kiln", "split", "build/embed/demo.kiln", "-o", "parts")
    run(project.program(f"""kiln_pack *pack; int x = 0;
        OK(kiln_pack_open("{project / 'parts/demo.host.kiln'}", &pack)); OK(demo_kiln_attach(pack));
        OK(demo_kiln_check_device(device)); OK(demo_z(device, &one, &x)); EXPECT(x == 5);
        kiln_kernel *absent; void *args[] = {{&pack, &x}}; OK(kiln_kernel_find(pack, "m", &absent));
        FAILS(KILN_ERROR_NO_IMAGE, "no image of 'm'", kiln_launch(device, absent, &one, args));"""))
    assert [kernel["name"] for kernel in inspect(project / "parts/demo.host.kiln")[0]["kernels"]] == ["a", "z"]
    assert project.run("kiln", "select", "parts/demo.sm_80.kiln", "sm_86") == "m sm_80\n"


def test_builds_for_different_targets_merge_into_the_whole(project):
    project.library({"k.cu": SOURCES["b.cu"]}, "sm_80 sm_86 host")
    for name, targets in [("x", "sm_86 host"), ("y", "sm_80"), ("all", "sm_80 sm_86 host")]:
        project.make("kernels", f"demo.targets={targets}")
        shutil.copy(project / "build/embed/demo.kiln", project / f"{name}.kiln")
    project.run("kiln", "merge", "-o", "both.kiln", "x.kiln", "y.kiln")
    assert (project / "both.kiln").read_bytes() == (project / "all.kiln").read_bytes()
    for source, words in [(fill("second", 3), "all.kiln and build/embed/demo.kiln have different sm_80 images of module 'k'"),
                          (fill("renamed"), "has interface")]:
        project.write("k.cu", source)
        project.make("kernels", "demo.targets=sm_80")
        assert words in project.run("kiln", "merge", "-o", "bad.kiln", "all.kiln", "build/embed/demo.kiln", status=1)
    assert not (project / "bad.kiln").exists()


def install(built, folder, *variables):
    """A shared library with the files beside it, and a program in another folder that uses it."""
    built.make("kernels", *variables)
    built.write("plugin.c", PLUGIN)
    (folder / "lib").mkdir(parents=True)
    built.run("cc", "-shared", "-fPIC", "-Ibuild/embed", "plugin.c", "build/embed/libdemo.a", *kiln_flags(),
              "-o", folder / "lib/libplugin.so")
    built.run("cc", built.write("main.c", MAIN), f"-L{folder}/lib", "-lplugin", "-o", folder / "app")
    for path in (built / "build/embed").glob("demo.*.kiln"):
        shutil.copy(path, folder / "lib")
    return folder


def launch(built, folder, device):
    env = {**NO_DRIVERS, "LD_LIBRARY_PATH": "lib", "KILN_DEVICE": "host"}
    if device != "host":
        env.update(KILN_CUDA_LIBRARY=built / "cuda.so", KILN_DEVICE="cuda:0", DOUBLE_DEVICES=device,
                   DOUBLE_IMAGE=folder / "seen")
    return run("./app", cwd=folder, env=env)


@pytest.mark.parametrize("method", ["default", "smallest"])
def test_a_library_runs_from_the_files_beside_it(whole, tmp_path, method):
    folder = install(whole, tmp_path / "first", "demo.beside=all", f"demo.compress={method}").rename(tmp_path / "moved é")
    library, images = folder / "lib/libplugin.so", extracted(whole / "whole.kiln")
    assert inspect(library)[0]["fingerprint"] == inspect(whole / "whole.kiln")[0]["fingerprint"]
    assert (whole / "build/embed/demo.kiln").stat().st_size < 2048 and extracted(library) == images
    assert launch(whole, folder, "host") == "ok 2\n"

    def served(device):
        (folder / "seen").unlink(missing_ok=True)
        assert launch(whole, folder, device).startswith("ok")
        target = dict(line.split() for line in run("kiln", "select", library, device).splitlines())["b"]
        assert images[f"b.{target}"].startswith((folder / "seen").read_bytes())
        return target

    for target in ("sm_86", "sm_80", "compute_80"):
        assert served("sm_86") == target
        (folder / f"lib/demo.{target}.kiln").unlink()
    message = launch(whole, folder, "sm_86")
    assert message.startswith("no image") and f"needs the file {folder}/lib/demo.sm_86.kiln" in message
    assert "demo.sm_86.kiln" in run("kiln", "select", library, "sm_86", status=1)
    assert "Add sm_75" in launch(whole, folder, "sm_75") and served("sm_90") == "sm_90"
    report = run("kiln", "verify", library)
    assert "ok, 6 images" in report and report.count("is missing") == 3
    assert len(extracted(library)) == 6 and len(inspect(library)[0]["images"]) == 12


def test_groups_beside_and_the_rest_within(whole, tmp_path):
    folder = install(whole, tmp_path, "demo.beside=ampere=sm_8* host", "demo.beside_folder=../share")
    assert sorted(path.name for path in (whole / "build/embed").glob("demo.*.kiln")) == ["demo.ampere.kiln", "demo.host.kiln"]
    whole.run("kiln", "merge", "-o", tmp_path / "again.kiln", "build/embed/demo.kiln")
    assert (tmp_path / "again.kiln").read_bytes() == (whole / "whole.kiln").read_bytes()
    whole.run("kiln", "split", "whole.kiln", "-o", tmp_path / "parts", "ampere=sm_8*")
    assert (tmp_path / "parts/demo.ampere.kiln").read_bytes() == (folder / "lib/demo.ampere.kiln").read_bytes()
    (folder / "share").mkdir()
    (folder / "lib/demo.host.kiln").rename(folder / "elsewhere")
    assert f"{folder}/lib/../share/demo.host.kiln" in launch(whole, folder, "host")
    (folder / "elsewhere").rename(folder / "share/demo.host.kiln")
    assert launch(whole, folder, "host") == "ok 2\n" and launch(whole, folder, "sm_90").startswith("ok")


@pytest.mark.parametrize("sanitizer", ["thread", "address,undefined"])
def test_threads_race_to_open_the_files(whole, project, sanitizer):
    sources = dict.fromkeys(sorted(TESTS.glob("programs/kernels/loader/*.cu")))
    project.library(sources, "sm_80 sm_90", "demo.beside := all").make()
    runtime = [*runtime_includes(), *loader_sources()]
    program = project.link(TESTS / "programs/loader.c", f"-fsanitize={sanitizer}", "-fno-sanitize-recover=all", *runtime,
                           output="build/embed/app")
    env = {**NO_DRIVERS, "KILN_CUDA_LIBRARY": whole / "cuda.so", "DOUBLE": whole / "cuda.so", "VENDOR": "cuda",
           "DOUBLE_DEVICES": "sm_90 sm_86"}
    name = "threads_race_to_the_first_launch"
    assert run("setarch", "-R", program, name, env=env) == f"ok {name}\n"


def test_a_stale_or_damaged_file_never_runs(project, tmp_path):
    project.library({"b.cu": SOURCES["b.cu"]}, "host", "demo.beside := host")
    folder = install(project, tmp_path / "app")
    side = folder / "lib/demo.host.kiln"
    good, expected = side.read_bytes(), project.pack()["images"][0]["fingerprint"]
    project.write("b.cu", fill("second", 3))
    project.make()
    found = project.pack()["images"][0]["fingerprint"]
    flipped = bytearray(good)
    flipped[-100] ^= 1
    for contents, words in [((project / "build/embed/demo.host.kiln").read_bytes(), f"expected {expected}, found {found}"),
                            (bytes(flipped), "stored image is damaged"), (good[:-100], "truncated"),
                            ((project / "build/embed/demo.kiln").read_bytes(), "lacks module 'b' (host)"),
                            (b"version https://git-lfs", "not a kiln pack")]:
        side.write_bytes(contents)
        for message in (launch(project, folder, "host"), run("kiln", "verify", folder / "lib/libplugin.so", status=1)):
            assert str(side) in message and words in message and not message.startswith("ok")


def test_make_keeps_the_files_up_to_date(project):
    project.library({"b.cu": SOURCES["b.cu"]}, "host", "demo.beside := host").make()
    side, call = project / "build/embed/demo.host.kiln", "int x; OK(demo_second(device, &one, &x)); EXPECT(x == 2);"
    project.make("-q", "kernels")
    side.unlink()
    project.make()
    assert side.exists() and "kiln_enable_beside" in run("nm", project.program(call))
    run(project.program(f"""kiln_pack *pack; const char *path = "{project / 'build/embed/demo.kiln'}";
        OK(kiln_pack_open(path, &pack)); OK(kiln_pack_verify(pack)); OK(demo_kiln_attach(pack)); {call}
        kiln_pack_close(pack);"""))
    project.make("kernels", "demo.beside=")
    assert not side.exists() and "kiln_enable_beside" not in run("nm", project.program(call))
    project.make("-q", "kernels", "demo.beside=")
    for setting, words in [("beside=sm_90", "'sm_90' matches no target"), ("beside=a/b=host", "demo.beside: 'a/b=host'"),
                           ("beside_folder=/opt", "relative to the library")]:
        assert words in project.make("kernels", f"demo.{setting}", status=2)
    project.make()
    opener = project.program(f"""kiln_pack *pack; const char *path = "{project / 'build/embed/demo.kiln'}";
        FAILS(KILN_ERROR_UNSUPPORTED, "kiln_enable_beside", kiln_pack_open(path, &pack));
        OK(kiln_enable_beside()); OK(kiln_pack_open(path, &pack)); OK(kiln_pack_verify(pack));""",
                             before='#include "demo.h"\n#define demo_check() KILN_OK', libraries=())
    run(opener, env={"KILN_DEVICE": "host"})
