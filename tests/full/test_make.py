"""The Make rules: what rebuilds, when, and what stops a build."""

import os
import re
import signal
import subprocess

import pytest

from harness import Project, bindings, cuda_tool, fill, need, run

USES_HEADER = '#include "value.h"\n' + fill("a", "VALUE")


def steps(output, *names):
    """The build's lines for these steps, such as "a.cu sm_80"."""
    return sorted(line.split(None, 1)[1] for line in output.splitlines() if line.startswith("  ") and line.split()[0] in names)


def outputs(project):
    return {path.name: path.read_bytes() for path in (project / "build/embed").iterdir()}


def times(folder):
    return {str(path.relative_to(folder)): path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def wrapper(project, name, tool, before=""):
    """A script in place of a tool. It logs each real run to <name>.log."""
    path = project.write(name, f'#!/bin/sh\n{before}\ncase "$*" in *" -o "*) echo "$*" >>{project / name}.log;; esac\nexec {tool} "$@"\n')
    path.chmod(0o755)
    return path


def runs(project, name):
    log = project / f"{name}.log"
    count = len(log.read_text().splitlines()) if log.exists() else 0
    log.unlink(missing_ok=True)
    return count


@pytest.fixture
def built(project):
    project.write("value.h", "#define VALUE 1\n")
    wrapper(project, "ptxas", cuda_tool("ptxas"), 'if [ "$1" = --version ]; then cat extra 2>/dev/null; fi')
    project.library({"a.cu": USES_HEADER, "b.cu": fill("b")}, "sm_80", "PTXAS := ./ptxas").make()
    assert runs(project, "ptxas") == 2
    return project


def test_a_second_make_does_nothing(built):
    before = times(built.path)
    assert "Nothing to be done" in built.make()
    built.make("-q", "kernels")
    assert " front " not in built.make("-n", "kernels") and times(built.path) == before


def test_a_changed_header_rebuilds_its_users_and_no_host_code(built):
    before, interface = times(built / "build/embed"), built.pack()["interface"]
    built.write("value.h", "#define VALUE 2\n")
    output = built.make("kernels", "V=2")
    assert steps(output, "COMPILE") == ["a.cu sm_80 because value.h changed"] and runs(built, "ptxas") == 1
    after = times(built / "build/embed")
    assert after["demo.h"] == before["demo.h"] and after["libdemo.a"] != before["libdemo.a"]
    assert built.pack()["interface"] == interface


def test_a_comment_runs_no_assembler_and_changes_no_output(built):
    before = times(built / "build/embed")
    built.write("value.h", "// a comment\n#define VALUE 1\n")
    assert steps(built.make(), "COMPILE") == ["a.cu sm_80"]
    assert runs(built, "ptxas") == 0 and times(built / "build/embed") == before
    built.make("-q", "kernels")


def test_flags_rebuild_only_the_steps_that_read_them(built):
    output = built.make("kernels", "V=2", "demo.ptxas_flags=-O1")
    assert "ptxas_flags changed from [] to [-O1]" in output
    assert steps(output, "COMPILE", "TYPES") == [] and runs(built, "ptxas") == 2
    assert len(steps(built.make("kernels", "demo.ptxas_flags=-O1", "demo.flags=-DUNUSED"), "COMPILE")) == 2
    assert runs(built, "ptxas") == 0
    output = built.make("kernels", "demo.ptxas_flags=-O1", "demo.flags=-DUNUSED", "demo.compress=none", "demo.hip_flags=-g")
    assert steps(output, "COMPILE", "IMAGE") == []
    assert all(image["bytes"] == image["stored_bytes"] for image in built.pack()["images"])


def test_the_target_list_may_grow_and_shrink(built):
    before = outputs(built)
    assert steps(built.make("kernels", "demo.targets=sm_80 sm_90"), "COMPILE", "TYPES") == ["a.cu sm_90", "b.cu sm_90"]
    assert outputs(built)["demo.h"] == before["demo.h"] and len(built.pack()["images"]) == 4
    assert steps(built.make(), "COMPILE", "IMAGE") == [] and outputs(built) == before


def test_another_ptxas_version_rebuilds_with_new_fingerprints(built):
    before = built.pack()
    built.write("extra", "a patched release\n")
    assert steps(built.make(), "COMPILE") == [] and runs(built, "ptxas") == 2
    after = built.pack()
    assert after["interface"] == before["interface"] and after["fingerprint"] != before["fingerprint"]
    assert all(x["fingerprint"] != y["fingerprint"] for x, y in zip(before["images"], after["images"]))


def test_a_tool_that_appears_earlier_on_the_path_is_noticed(built):
    (built / "bin").mkdir()
    wrapper(built, "bin/nvcc", cuda_tool("nvcc"))
    built.write("Makefile", "export PATH := $(CURDIR)/bin:$(PATH)\n" + (built / "Makefile").read_text())
    assert len(steps(built.make(), "COMPILE")) == 2 and runs(built, "bin/nvcc") == 4
    built.make("-q", "kernels")


def test_removed_sources_headers_and_outputs(built):
    (built / "b.cu").unlink()
    assert steps(built.make("kernels", "demo.sources=a.cu"), "COMPILE") == []
    assert [kernel["name"] for kernel in built.pack()["kernels"]] == ["a"]
    (built / "value.h").unlink()
    assert "value.h" in built.make("kernels", "demo.sources=a.cu", status=2)
    built.write("a.cu", fill("a"))
    built.make("kernels", "demo.sources=a.cu")
    (built / "build/embed/demo.h").unlink()
    built.make("build/embed/demo.h", "demo.sources=a.cu")
    assert "demo_a(" in (built / "build/embed/demo.h").read_text()


def test_headers_outside_the_project_and_with_odd_names(project):
    header = project.write("../out side/é=$#[1]%/value.h", "#define VALUE 1\n")
    project.library({"a.cu": USES_HEADER, "b.cu": fill("b")}, "host", "demo.flags = -I'$(value FOLDER)'")
    env = {"FOLDER": header.parent.resolve()}
    project.make(env=env)
    project.make("-q", "kernels", env=env)
    header.write_text("#define VALUE 2\n")
    assert steps(project.make(env=env), "COMPILE") == ["a.cu host"]
    project.make("-q", "kernels", env=env)


def test_dry_runs_write_nothing_and_show_everything(project):
    project.library({"a.cu": fill("a")}, "host", after="app: build/embed/libdemo.a ; @echo linking; touch $@")
    plan = project.make("-n", "app")
    assert all(word in plan for word in (" front ", " assemble ", " embed ", "linking")) and not (project / "build").exists()
    project.make("app")
    assert "linking" not in project.make("-n", "app")
    project.write("a.cu", fill("a", 2))
    before = times(project.path)
    assert "linking" in project.make("-n", "app", "demo.abi=2") and times(project.path) == before
    assert "linking" in project.make("app")


def test_keep_going_builds_the_rest_and_no_pack(project):
    project.library({"bad.cu": "\n\n__global__ void k( {", "good.cu": fill("good")}, "sm_80")
    output = project.make("-k", "kernels", status=2)
    assert "bad.cu(3)" in output and steps(output, "MODULE") == ["good.cu"] and not (project / "build/embed").exists()


@pytest.mark.parametrize("kill", [signal.SIGINT, signal.SIGKILL], ids=["interrupt", "kill"])
def test_a_build_that_is_stopped_at_each_step_recovers(project, kill):
    """The launcher stops the whole build when its compiler has finished, and before kiln has the result."""
    stop = project.write("stop", f'#!/bin/sh\n"$@" || exit\necho >>runs\n[ "$(wc -l <runs)" != "$STOP" ] || kill -{kill.value} 0\n')
    stop.chmod(0o755)
    project.library({"a.cu": fill("a")}, "host", "KILN_LAUNCHER := ./stop").make()
    count, clean = len((project / "runs").read_text()), outputs(project)
    assert count >= 3
    for number in range(1, count + 1):
        run("rm", "-rf", project / "build", project / "runs")
        stopped = subprocess.run(["make", "kernels"], cwd=project.path, env={**os.environ, "STOP": str(number)}, capture_output=True,
                                 start_new_session=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        assert stopped.returncode in (-kill, 2) and len((project / "runs").read_text()) == number
        assert not (project / "build/embed").exists()
        project.make()
        assert outputs(project) == clean


def test_an_edit_during_the_compile_is_not_missed(project):
    wrapper(project, "cxx", "c++", 'case "$*" in *" -c "*) [ -e next ] && sleep 0.05 && cat next >a.cu && rm next;; esac')
    project.write("next", fill("later"))
    project.library({"a.cu": fill("earlier")}, "host", "CXX := ./cxx").make()
    project.make()
    assert [kernel["name"] for kernel in project.pack()["kernels"]] == ["later"]


def test_several_libraries_and_awkward_source_paths(project):
    absolute = project.write("../elsewhere/k.cu", fill("far", 4)).resolve()
    project.write("other.CU", fill("k", 5))
    sources = {"a/k.cu": fill("k", 1), "./b/k.cu": fill("k", 2), "b/k.cu": None, "../k.cu": fill("up", 3), absolute: None}
    project.library(sources, "host", "KILN_LIBS += my-lib\nmy-lib.sources := other.CU\nmy-lib.targets := host").make()
    assert [image["module"] for image in project.pack()["images"]] == ["k", "k-a", "k-b", "k-elsewhere"]
    run(project.program("""int x[5];
        OK(demo_k_k_a(device, &one, x)); OK(demo_k_k_b(device, &one, x + 1)); OK(demo_up(device, &one, x + 2));
        OK(demo_far(device, &one, x + 3)); OK(my_lib_k(device, &one, x + 4));
        for (int i = 0; i < 5; i++) EXPECT(x[i] == i + 1);""", '#include "my-lib.h"', libraries=("demo", "my-lib")))
    assert sorted(path.name for path in project.path.parent.iterdir()) == ["elsewhere", "k.cu", "project"]


def test_including_the_rules_leaves_the_makefile_alone(project):
    project.library({"a.cu": fill("a")}, "host", "NVCC := /absent\nbefore := $(.VARIABLES)",
                    "first: ; @echo $(filter-out kiln.% before $(before),$(.VARIABLES))")
    assert set(project.run("make").split()) <= {"KILN_BUILD", ".SHELLSTATUS"} and not (project / "build").exists()


def test_spaces_in_the_project_and_the_installation(tmp_path, prefix):
    run("cp", "-a", prefix, tmp_path / "my tools é")
    project = Project(tmp_path / "my project é").library({"a.cu": "\ufeff// é\r\n" + fill("a").strip()}, "sm_80 gfx90a host")
    env = {"PATH": f"{tmp_path}/my tools é/bin:{os.environ['PATH']}"}
    project.make(env=env)
    project.make("-q", "kernels", env=env)
    assert len(project.pack()["images"]) == 3


def test_the_same_sources_give_the_same_bytes_anywhere(tmp_path):
    source = "#include <assert.h>\nnamespace { __device__ int n; __global__ void k() { assert(++n); } }\nvoid f() { k<<<1, 1>>>(); }"
    built = []
    for folder in ("one", "another/two"):
        project = Project(tmp_path / folder).library({"a.cu": source}, "sm_80 compute_80 gfx90a gfx942 host", "demo.cuda_flags := -lineinfo")
        project.make()
        built.append(outputs(project))
    assert built[0] == built[1]


@pytest.mark.parametrize("settings, words", [
    (["NVCC=/absent/nvcc"], ["NVCC is '/absent/nvcc'", "KILN_SKIP=cuda"]),
    (["PTXAS=absent"], ["PTXAS is 'absent'"]),
    (["demo.targets=gfx90a", "HIPCC=/absent/hipcc"], ["HIPCC is '/absent/hipcc'", "KILN_SKIP=hip"]),
    (["demo.targets=gfx999"], ["no compiler here builds gfx999"]),
    (["demo.targets=host", "CXX=absent"], ["host needs a C++ compiler"]),
    (["demo.targets=sm_42"], ["cannot build sm_42"]),
    (["demo.targets=sm_80a"], ["cannot build sm_80a"]),
    (["demo.targets=sm90"], ["demo.targets: 'sm90' is no target"]),
    (["demo.targets="], ["check demo.targets"]),
    (["demo.min_cuda=99.1"], ["demo.min_cuda asks for 99.1"]),
    (["demo.compress=best"], ["demo.compress", "smallest"]),
    (["demo.config=1X=2"], ["demo.config"]),
    (["demo.config=X=/*"], ["demo.config"]),
    (["demo.sources="], ["demo.sources is empty"]),
    (["demo.sources=a.txt"], ["cannot build 'a.txt'"]),
    (["demo.sources=a:b.cu"], ["Make cannot take :"]),
    (["demo.exports=nope*"], ["'nope*' matches no symbol"]),
    (["KILN_SKIP=cuda"], ["no target"]),
    (["KILN_SKIP=amd"], ["'amd' is no vendor"]),
    (["KILN_LIBS=9lives"], ["cannot name a library"]),
    (["KILN_LIBS="], ["KILN_LIBS is empty"]),
    (["KILN_BUILD=my build"], ["KILN_BUILD"]),
], ids=lambda value: value[0])
def test_what_cannot_be_built_stops_with_cause_and_remedy(project, settings, words):
    output = project.library({"a.cu": fill("a")}, "sm_80").make("kernels", *settings, status=2)
    assert all(word in output for word in words), output
    assert not (project / "build/embed").exists()


def test_arch_lists_keep_their_suffixes_and_explain_the_rename(project):
    project.library({"a.cu": fill("a")}, "sm_80").make("kernels", "demo.targets=8.0+PTX;9.0a,SM_80")
    assert [image["target"] for image in project.pack()["images"]] == ["sm_80", "sm_90a", "compute_80"]
    if "release 13" not in run(cuda_tool("nvcc"), "--version"):
        pytest.skip("the rename came with CUDA 13")
    assert "renamed sm_101 to sm_110" in project.make("kernels", "demo.targets=10.1", status=2)


def test_a_minimum_that_is_met_rebuilds_nothing(built):
    built.make("-q", "kernels", "demo.min_cuda=12.0")
    assert "asks for 99" in built.make("kernels", "demo.min_cuda=99", status=2)


def test_dropping_a_vendor_is_printed(project):
    project.library({"a.cu": fill("a"), "amd.ll": ""}, "host", "demo.targets += gfx942:xnack+")
    output = project.make("kernels", "KILN_SKIP=hip", "HIPCC=/absent")
    assert "KILN_SKIP leaves out gfx942:xnack+" in output and "amd.ll is left out" in output


@pytest.mark.parametrize("target", ["sm_80", "gfx90a"])
def test_spills_can_be_errors(project, target):
    project.library({"a.cu": """__global__ void __launch_bounds__(1024) k(volatile float *p) {
        float v[200];
        _Pragma("unroll") for (int i = 0; i < 200; i++) v[i] = p[i + threadIdx.x];
        _Pragma("unroll") for (int i = 0; i < 200; i++) p[i + threadIdx.x] = v[199 - i]; }"""}, target).make()
    assert "spill" in project.make("kernels", "demo.werror=1", status=2)


def test_werror_changes_no_fingerprint(project):
    project.library({"a.cu": "__global__ void a(int *p) { *p = 1; }"}, "sm_80 gfx90a host").make()
    before = project.pack()
    assert project.make("kernels", "demo.werror=1").count("IMAGE") == 3
    assert [image["fingerprint"] for image in project.pack()["images"]] == [image["fingerprint"] for image in before["images"]]


def test_config_reaches_both_sides_as_written(project):
    project.library({"a.cu": '__global__ void a(int *p) { *p = N + sizeof(TEXT); }'}, "sm_80 gfx90a host",
                    'demo.config := N=(1 << 4) TEXT="a, b; $$(x) \'c\'"').make()
    run(project.program('int x; OK(demo_a(device, &one, &x)); EXPECT(x == 31 && DEMO_N == 16 && !strcmp(DEMO_TEXT, "a, b; $(x) \'c\'"));'))


def test_a_launcher_runs_every_compiler(project):
    wrapper(project, "prefix", "env")
    output = project.library({"a.cu": fill("a")}, "sm_80", "KILN_LAUNCHER := ./prefix X=1").make("kernels", "V=1")
    assert runs(project, "prefix") == 3 and re.search(r"^\./prefix X=1 \S*ptxas -arch=sm_80", output, re.M)


def test_an_object_from_another_build_never_overwrites_its_source(project):
    project.library({"a.cu": fill("a")}, "host").make()
    project.write("a.cu.o", "left by nvcc")
    assert "Nothing to be done" in project.make() and (project / "a.cu").read_text() == fill("a")


def test_generated_headers_are_made_first(project):
    project.library({"a.cu": USES_HEADER}, "host", "demo.depends := value.h", "value.h: ; sleep 0.2; echo '#define VALUE 3' >$@").make()
    run(project.program("int x; OK(demo_a(device, &one, &x)); EXPECT(x == 3);"))


def test_ir_and_finished_images_are_sources(project):
    for name in "pcb":
        project.write(f"{name}.in", f'#ifdef __HIP__\n#include <hip/hip_runtime.h>\n#endif\nextern "C" __global__ void {name}(int n, float *x) {{ *x = n; }}')
    project.run(cuda_tool("nvcc"), "-x", "cu", "-ptx", "-arch=sm_80", "p.in", "-o", "p.ptx")
    project.run(cuda_tool("nvcc"), "-x", "cu", "-cubin", "-arch=sm_86", "c.in", "-o", "c.sm_75.cubin")
    hipcc = [need("hipcc"), "-x", "hip", "--offload-arch=gfx90a", "--cuda-device-only", "-emit-llvm"]
    project.run(*hipcc, "-S", "p.in", "-o", "p.ll")
    project.run(*hipcc, "-c", "b.in", "-o", "b.bc")
    project.library(dict.fromkeys(["p.ptx", "p.ll", "b.bc", "c.sm_75.cubin"]), "sm_80 sm_90 compute_80 compute_90 gfx90a").make()
    assert [f"{i['module']} {i['target']}" for i in project.pack()["images"]] == [
        "b gfx90a", "c sm_86", "p sm_80", "p sm_90", "p compute_80", "p gfx90a"]
    run(project.program("""int n = 0; short wrong = 0; float *x = NULL;
        FAILS(KILN_ERROR_ARGUMENT, "argument 0 has 2 bytes, but the kernel takes 4", demo_c(device, &one, KILN_ARG(wrong), KILN_ARG(x)));
        FAILS(KILN_ERROR_NO_IMAGE, "sm_86", demo_c(device, &one, KILN_ARG(n), KILN_ARG(x)));
        FAILS(KILN_ERROR_NO_IMAGE, "gfx90a", demo_b(device, &one, 1, x));"""))
    assert "its .target is sm_80" in project.make("kernels", "demo.targets=sm_75", status=2)


def test_exports_reach_the_elf_bindings(project):
    sources = {"a.cu": "static __device__ int state, other; __global__ void k() { state++; other++; }", "b.cu": fill("b")}
    project.library(sources, "sm_80 gfx90a gfx942", "demo.exports := sta*").make()
    project.run("kiln", "extract", "build/embed/demo.kiln", "-o", "out")
    for path in (project / "out").glob("a.*"):
        found = {name.lstrip("_ZL5"): binding for name, binding in bindings(path).items()}
        assert (found["state"], found["other"], found["kiln_fingerprint"]) == ("GLOBAL", "LOCAL", "GLOBAL"), path
