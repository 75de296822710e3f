"""`kiln tune`, the tuning file, and dispatch from its table."""

import os
import re
import signal
import subprocess

import pytest

from harness import NO_DRIVERS, TESTS, run
from tuned_project import SOURCE, build_tuner, tune, verdicts

SHAPES = ["--shape", "1x100", "--shape=3,100", "--shape", "3x7"]


def chosen(project, env, *shapes):
    """The WAY that the table gives each shape."""
    calls = "".join(f"OK(kiln_variant_tuned(device, work, (uint64_t[]){{{shape}}}, 2, &variant)); printf(\"%s \", kiln_variant_keys(variant));"
                    for shape in shapes)
    program = project.program(f"""
        kiln_kernel *work, *variant;
        OK(kiln_device_open(NULL, &device));
        OK(demo_kiln_kernel("work", &work));
        {calls}""")
    return [int(way) for way in re.findall(r"WAY=(\d)", run(program, env=env))]


def modules(project):
    return sorted({image["module"] for image in project.pack()["images"]})


def test_bad_variants_are_rejected_and_the_rest_measured(project):
    assert "demo.tuning does not exist" in build_tuner(project, "host", "1,5,4,6,2,7,8,9,3")
    output = tune(project, "--shape", "2x1", "--timeout", "5", env=NO_DRIVERS)
    assert "[9/9] work 2x1 WAY=3: " in output and re.search(r"work 2x1: WAY=[123] wins", output)
    found = verdicts(project)
    assert {way: found[way].split(":")[0] for way in found} == {
        1: "time", 2: "time", 3: "time", 4: "wrong result", 5: "wrong result", 6: "crashed", 7: "hung", 8: "crashed", 9: "does not fit"}
    assert "Segmentation fault" in found[6] and "at most 1024 threads" in found[9]
    assert "stale" not in project.make()
    assert chosen(project, NO_DRIVERS, "2, 1") == [int(re.search(r"WAY=(\d) wins", output)[1])]


def test_an_interrupt_loses_only_the_variant_under_way(project):
    build_tuner(project, "host", "1,7,2")
    command = ["kiln", "tune", "tuner", "-o", "demo.tuning", "--shape", "2x1", "--device", "host", "--cold"]
    with subprocess.Popen(command, cwd=project.path, stdout=subprocess.PIPE, text=True, start_new_session=True,
                          preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as tuning:
        assert tuning.stdout.readline().startswith("[1/3] work 2x1 WAY=1")
        os.killpg(tuning.pid, signal.SIGINT)
    first = re.search(r"time WAY=1.*", (project / "demo.tuning").read_text())[0]
    assert verdicts(project) == {1: "time"} and "1 shapes, such as 2x1, were not measured" in project.make()
    project.make("tuner", "demo.variants=WAY=1,2")
    assert project.run(*command).startswith("[1/1] work 2x1 WAY=2") and first in (project / "demo.tuning").read_text()


def test_a_result_is_saved_before_it_is_printed(project):
    """Nobody reads the pipe, so printing the first result ends the command."""
    build_tuner(project, "host", "1,2")
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as output:
        done = subprocess.run(["kiln", "tune", "tuner", "-o", "demo.tuning", "--shape", "2x1", "--device", "host"],
                              cwd=project.path, stdout=output)
    assert done.returncode == -signal.SIGPIPE and verdicts(project) == {1: "time"}


@pytest.mark.parametrize("vendor, target, device, other", [("cuda", "sm_80", "sm_86", "sm_89"), ("hip", "gfx10-3-generic", "gfx1032", "gfx1030")])
def test_the_table_and_its_rule_for_what_it_has_not_seen(project, vendor, target, device, other):
    build_tuner(project, target, "2,1,3")
    env = project.double(vendor, f"{device} {device} {other}")
    assert "work 3x7: WAY=3 wins with 10.00 us" in tune(project, *SHAPES, env=env)
    text = (project / "demo.tuning").read_text()
    assert f"device {device} Double 0\n" in text and (
        "shape 1x100\n    time WAY=1 10.000us spread 0.0%\n    time WAY=2 40.000us spread 0.0%\n    time WAY=3 70.000us" in text)
    assert "[" not in tune(project, env=env) and (project / "demo.tuning").read_text() == text

    project.make()
    shapes = "1, 100", "3, 100", "0, 90", "2, 100", "1, 8"
    assert chosen(project, env, *shapes) == [1, 3, 1, 3, 3]
    assert chosen(project, {**env, "KILN_DEVICE": f"{vendor}:1"}, *shapes) == [1, 3, 1, 3, 3]
    assert chosen(project, {**env, "KILN_DEVICE": f"{vendor}:2"}, *shapes) == [2] * 5

    # A second card of one architecture starts from the first one's shapes, and then has its own rows.
    tune(project, "--device", f"{vendor}:1", "--cold", env=env)
    head, tail = (project / "demo.tuning").read_text().split("Double 1")
    assert head.startswith(text) and "cache cold" in tail
    project.write("demo.tuning", ("\ufeff" + head + "Double 1" + tail.replace("time WAY=3 10.0", "time WAY=3 99.0")).replace("\n", " \r\n").rstrip())
    project.make()
    assert chosen(project, env, "3, 7") == [3] and chosen(project, {**env, "KILN_DEVICE": f"{vendor}:1"}, "3, 7") == [2]


def test_pruning_and_staleness(project):
    build_tuner(project, "sm_80", "2,1,3,4")
    env, header = project.double("cuda", "sm_80"), (project / "build/embed/demo.h").read_text()
    tune(project, "--shape", "3x1", env=env)
    project.make("tuner", "demo.prune=1")
    assert modules(project) == ["work-WAY_2", "work-WAY_3"] and (project / "build/embed/demo.h").read_text() == header
    project.run("kiln", "verify", "tuner")
    assert chosen(project, env, "9, 9") == [3] and "make demo.prune=" in tune(project, env=env, status=1)

    project.write("work.cu", SOURCE.read_text().replace("#elif WAY == 8", "#elif WAY == 3"))
    assert "stale for kernel 'work' on Double 0: 1 variants, such as WAY=3" in project.make("kernels", "demo.werror=1", status=2)
    assert "run `kiln tune` again" in project.make("tuner", "demo.prune=1")
    assert len(modules(project)) == 4 and chosen(project, env, "3, 1") == [2]
    output = tune(project, env=env)
    assert "1 results are stale" in output and "[1/1] work 3x1 WAY=3" in output and "stale" not in project.make()
    assert "[4/4]" in tune(project, "--fresh", env=env)


def test_mistakes(project):
    build_tuner(project, "host", "4")
    for arguments, status, words in [
        ([], 1, "give some with --shape"),
        (["--shape", "2xx1"], 2, "'2xx1' is no shape"),
        (["--timeout", "0"], 2, "--timeout"),
        (["--shape", "2x1", "--kernel", "play"], 1, "tunes no kernel 'play'; it has work"),
        (["--shape", "2x1", "--device", "cuda"], 1, "no driver"),
        (["--shape", "0x1"], 1, "setting up shape 0x1: setup failed"),
        (["--shape", "2x1", "--fresh"], 1, "every variant was rejected for work 2x1"),
        (["--shape", "2"], 1, "has shapes of 2 dimensions"),
    ]:
        assert words in tune(project, *arguments, status=status, env=NO_DRIVERS)
    assert "must call kiln_tune_main" in project.run("kiln", "tune", "/bin/true", "-o", "x", status=1)
    assert "usage: kiln tune" in project.run("./tuner", status=2)
    assert "no tuning file" in project.run("kiln", "tune", "tuner", "-o", "work.cu", status=1)
    assert (project / "work.cu").read_text() == SOURCE.read_text()

    good = (project / "demo.tuning").read_text()
    for old, new, words in [
        ("kiln-tuning 1", "kiln-tuning 2", "demo.tuning:1: it has format 2, newer"),
        ("library demo", "library other", "is for library 'other'"),
        ("cache warm", "<<<<<<< HEAD", "demo.tuning:7: '<<<<<<<' is unknown"),
        ("rejected WAY=4", "rejected WAY=5", "no `variant` line"),
        ("rejected WAY=4 wrong result", "time WAY=4 nanus spread 1%", "expected `time"),
        ("shape 2x1", "shape 2x1\nshape 2,1", "there twice"),
    ]:
        project.write("demo.tuning", good.replace(old, new))
        assert words in project.make(status=2)


def test_a_file_of_format_1_still_reads(project):
    build_tuner(project, "sm_80", "2,1,3")
    env = project.double("cuda", "sm_80")
    tune(project, "--shape", "1x1", env=env)
    now = dict(re.findall(r"^variant (\S+) (\S+)", (project / "demo.tuning").read_text(), re.M))
    stored = (TESTS / "data/format-1.tuning").read_text()
    project.write("demo.tuning", re.sub(r"^variant (\S+) \S+", lambda line: f"variant {line[1]} {now[line[1]]}", stored, flags=re.M))
    assert "stale" not in project.make() and chosen(project, env, "1, 100", "3, 7") == [1, 3]


def test_the_example_on_host(project):
    settings = "blas.targets=host", "blas.variants=TILE=16,32 WORK=8 DEPTH=8", "blas.variants_exclude="
    assert project.example("tuned_gemm").make("tune", *settings, "SHAPES=8x70x9 33x32x17", env=NO_DRIVERS).count(" wins ") == 2
    project.make("build/compare", *settings)
    assert [line.split()[1] for line in project.run("build/compare", "9x9x9", env=NO_DRIVERS).splitlines()] == [
        "tuned", "TILE=16,WORK=8,DEPTH=8", "TILE=32,WORK=8,DEPTH=8"]
