"""<name>.variants, and the settings of single sources."""

import pytest

from harness import NO_DRIVERS, fill, inspect, run

TILED = "__global__ void tiled(int *out) { *out = TILE * 10 + STAGES; }\n"
AXES = "demo.variants := TILE=64,128 STAGES=2,3,4\n"


def images(project):
    return {(image["module"], image["target"]) for image in project.pack()["images"]}


def targets_of(project, module):
    return sorted(target for name, target in images(project) if name == module)


def test_the_host_picks_a_variant_by_its_keys(project):
    project.library({"tiled.cu": TILED, "plain.cu": fill("plain", 5)}, "host",
                    AXES + "demo.variants_exclude := TILE=128,STAGES=4").make()
    assert sorted(name for name, _ in images(project)) == [
        "plain", *(f"tiled-TILE_{tile}-STAGES_{stages}" for tile, stages in [(128, 2), (128, 3), (64, 2), (64, 3), (64, 4)])]
    run(project.program("""
        int out = 0;
        int64_t tile;
        kiln_kernel *tiled, *plain, *chosen, *other;
        OK(demo_tiled(device, &one, &out));
        EXPECT(out == 642);
        OK(demo_kiln_kernel("tiled", &tiled));
        OK(demo_kiln_kernel("plain", &plain));
        OK(kiln_variant_find(tiled, " STAGES=3, TILE=128", &chosen));
        OK(kiln_variant_value(chosen, "TILE", &tile));
        EXPECT(tile == 128 && strcmp(kiln_variant_keys(chosen), "TILE=128,STAGES=3") == 0 && !*kiln_variant_keys(tiled));
        OK(kiln_launch(device, chosen, &one, (void *[]){&(int *){&out}}));
        EXPECT(out == 1283);

        kiln_launch_option option = {KILN_LAUNCH_VARIANT, {.pointer = NULL}};
        one.options = &option;
        one.option_count = 1;
        const int expected[] = {642, 643, 644, 1282, 1283};
        for (size_t i = 0; i < 5; i++) {
            OK(kiln_variant_at(tiled, i, &other));
            option.value.pointer = other;
            OK(demo_tiled(device, &one, &out));
            EXPECT(out == expected[i]);
        }
        FAILS(KILN_ERROR_NOT_FOUND, "only 5 variants", kiln_variant_at(tiled, 5, &other));
        FAILS(KILN_ERROR_ARGUMENT, "none of its variants", demo_plain(device, &one, &out));
        OK(kiln_variant_tuned(device, tiled, (uint64_t[]){7}, 1, &other));
        EXPECT(strcmp(kiln_variant_keys(other), "TILE=64,STAGES=2") == 0);

        FAILS(KILN_ERROR_NOT_FOUND, "'TILE=12' has an unknown value; it has TILE=64,128 STAGES=2,3,4", kiln_variant_find(tiled, "TILE=12,STAGES=2", &other));
        FAILS(KILN_ERROR_NOT_FOUND, "'TIL=64' has an unknown key; it has TILE=64,128", kiln_variant_find(tiled, "TIL=64,STAGES=2", &other));
        FAILS(KILN_ERROR_NOT_FOUND, "no value for STAGES", kiln_variant_find(tiled, "TILE=64", &other));
        FAILS(KILN_ERROR_NOT_FOUND, "excluded", kiln_variant_find(tiled, "TILE=128,STAGES=4", &other));
        FAILS(KILN_ERROR_NOT_FOUND, "twice", kiln_variant_find(tiled, "TILE=128,TILE=64,STAGES=2", &other));
        FAILS(KILN_ERROR_NOT_FOUND, "unknown key 'T'", kiln_variant_value(chosen, "T", &tile));
    """), env=NO_DRIVERS)
    assert "Nothing to be done" in project.make()
    project.run("kiln", "verify", "app")


def test_choices_and_exclusions_by_target(project):
    source = "#if TILE == 256 && __CUDA_ARCH__ == 800\n#error too large\n#endif\n__global__ void k(int *out) { *out = TILE; }\n"
    project.library({"k.cu": source}, "sm_80 sm_90a gfx90a",
                    "demo.variants := TILE=64,128 TILE@9.0a=128,256\ndemo.variants_exclude := TILE=128@gfx*").make()
    assert {name: targets_of(project, f"k-TILE_{name}") for name in (64, 128, 256)} == {
        64: ["gfx90a", "sm_80"], 128: ["sm_80", "sm_90a"], 256: ["sm_90a"]}
    assert project.run("kiln", "select", "build/embed/demo.kiln", "sm_90") == "k-TILE_128 sm_90a\nk-TILE_256 sm_90a\n"
    assert project.run("kiln", "select", "build/embed/demo.kiln", "gfx90a") == "k-TILE_64 gfx90a\n"
    project.run("kiln", "select", "build/embed/demo.kiln", "sm_75", status=1)


@pytest.mark.parametrize("compress", ["none", "default", "smallest"])
def test_identical_images_are_stored_once(project, compress):
    source = "__global__ void k(int *out) { *out = __CUDA_ARCH__ == 800 ? A : 0; }\n"
    project.library({"k.cu": "#ifndef __CUDA_ARCH__\n#define __CUDA_ARCH__ 0\n#endif\n" + source}, "sm_80 sm_86",
                    f"demo.variants := A=1,2 UNUSED=x,y\ndemo.compress := {compress}").make()
    pack = project.pack()
    assert sorted({image["module"] for image in pack["images"]}) == ["k-A_1-UNUSED_x", "k-A_2-UNUSED_x"]
    newer = {image["offset"] for image in pack["images"] if image["target"] == "sm_86"}
    assert len(newer) == 1
    project.run("kiln", "verify", "build/embed/demo.kiln")


def test_a_new_value_builds_only_itself_and_keeps_the_header(project):
    project.library({"tiled.cu": TILED}, "compute_80", "demo.variants := TILE=1,2 STAGES=1").make()
    header = (project / "build/embed/demo.h").stat().st_mtime_ns
    output = project.make("kernels", "demo.variants=TILE=2,-3 STAGES=1")
    assert output.count("COMPILE") == 1 and "TILE--3" in output
    assert sorted(name for name, _ in images(project)) == ["tiled-TILE_-3-STAGES_1", "tiled-TILE_2-STAGES_1"]
    assert (project / "build/embed/demo.h").stat().st_mtime_ns == header


def test_settings_of_one_source(project):
    sources = {"a.cu": fill("a", "V"), "sub/b.cu": fill("b", "V + W"), "c.cu": fill("c", "C")}
    project.library(sources, "sm_80 sm_90a host", """
demo.flags := -DV=1
demo.variants := C=3,4
demo.a.cu.variants :=
demo.a.cu.targets := sm_90a host
demo.sub/b.cu.variants :=
demo.sub/b.cu.flags := -DW=20
demo.sub/b.cu.host_flags := -UW -DW=30
demo.c.cu.targets := h%""").make()
    assert targets_of(project, "a") == ["host", "sm_90a"] and targets_of(project, "c-C_4") == ["host"]
    assert project.run("kiln", "select", "build/embed/demo.kiln", "sm_86") == "b sm_80\n"
    run(project.program("int x; OK(demo_b(device, &one, &x)); EXPECT(x == 31); OK(demo_c(device, &one, &x)); EXPECT(x == 3);"))
    assert "Nothing to be done" in project.make()
    compiled = [line.split()[1:] for line in project.make("kernels", "demo.sub/b.cu.host_flags=").splitlines() if "COMPILE" in line]
    assert compiled == [["sub/b.cu", "host"]]
    project.make("kernels", "demo.a.cu.targets=sm_80")
    assert targets_of(project, "a") == ["sm_80"]
    assert "a.cu is left out" in project.make("kernels", "demo.a.cu.targets=gfx*")


def test_variants_share_one_signature(project):
    source = 'extern "C" __global__ void k(T x, int *out) { *out = x; }\n'
    assert "differ between variants T=float and T=int" in project.library(
        {"k.cu": source}, "host", "demo.variants := T=int,float").make(status=2)


def test_split_and_merge_keep_the_variants(project):
    project.library({"tiled.cu": TILED}, "compute_80 host", "demo.variants := TILE=2,1 STAGES=1").make()
    project.run("kiln", "split", "build/embed/demo.kiln", "-o", "parts")
    project.run("kiln", "merge", "-o", "again.kiln", *(project / "parts").iterdir())
    assert inspect(project / "again.kiln")[0]["kernels"] == project.pack()["kernels"]


@pytest.mark.parametrize("setting, words", [
    ("demo.variants := TILE=1, 2", "demo.variants: cannot read '2'"),
    ("demo.variants := TILE=a/b", "cannot read 'TILE=a/b'"),
    ("demo.variants := TILE=1 TILE=2", "TILE is given twice"),
    ("demo.variants := TILE@sm90x=1", "is no target"),
    ("demo.variants := TILE=1\ndemo.config := TILE=2", "also in demo.config"),
    (AXES + "demo.variants_exclude := TILE=32", "unknown value; the variants are TILE=64,128 STAGES=2,3,4"),
    (AXES + "demo.k.cu.variants_exclude := SIZE=1", "demo.k.cu.variants_exclude: 'SIZE=1' has an unknown key"),
    ("demo.variants := TILE=1\ndemo.variants_exclude := TILE=1", "no variant is left"),
    ("demo.variants := " + " ".join(f"K{i}=0,1" for i in range(13)), "at most 4096 variants"),
    ("demo.variants := " + " ".join(f"K{i}=0,1" for i in range(70)), "combinations"),
    ("demo.kk.cu.flags := -O1", "demo.kk.cu has variables of its own but is no source"),
    ("demo.k.cu.targets := hots", "demo.k.cu.targets: 'hots'"),
    ("demo.variants := TILE=1", "k.cu (host, TILE=1)"),
])
def test_mistakes(project, setting, words):
    assert words in project.library({"k.cu": TILED}, "host", setting).make(status=2)
