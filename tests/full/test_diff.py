"""kiln diff, on builds that differ in one known way."""

import json
import re
import shutil

import pytest

from harness import TESTS, fill, inspect, run

USAGE = (TESTS / "data/usage.cu").read_text()
HOG = USAGE[: USAGE.index("__device__ __noinline__")]
STEADY = "__global__ void steady(int *y, int n) { for (int i = 0; i < n; i++) y[i] += y[n - i]; }\n"
LEAN = '__global__ void __launch_bounds__(1024) work(double *y) { y[threadIdx.x] = 1; }\n'
GREEDY = '__global__ void __launch_bounds__(1024) work(double *y) { __shared__ double s[8]; s[threadIdx.x] = *y; hog(y); *y = s[1]; }\n'


def build(project, name, source, targets, more=""):
    project.library({"k.cu": source}, targets, more).make()
    return shutil.copy(project / "build/embed/demo.kiln", project / f"{name}.kiln")


def changes(*arguments, status=0):
    return json.JSONDecoder().raw_decode(run("kiln", "diff", "--json", *arguments, status=status))[0]["changes"]


def about(found, subject="kernel"):
    return {(change["name"], change["target"], change["what"]) for change in found if change["subject"] == subject}


def from_ptx(project, name, body, target="sm_80", options=(), version="8.0"):
    source = project.write(f"{name}/k.ptx", f".version {version}\n.target {target}\n.address_size 64\n{body}")
    project.run("kiln", "pack", "-o", f"{name}.kiln", *options, source)
    return project / f"{name}.kiln"


def entry(name, parameters=""):
    return f".visible .entry {name}({parameters}) {{ ret; }}\n"


@pytest.fixture(scope="module")
def pair(module_project):
    targets = "sm_80 compute_80 gfx90a"
    return (build(module_project, "old", HOG + STEADY + LEAN, targets),
            build(module_project, "new", HOG + fill("fresh") + STEADY + GREEDY, targets))


def figure(path, key, target="sm_80"):
    return next(site[key] for kernel in inspect(path)[0]["kernels"] for site in kernel["usage"] if (kernel["name"], site["target"]) == ("work", target))


def test_a_build_does_not_differ_from_itself(pair):
    assert run("kiln", "diff", pair[0], pair[0], "--fail-on=change", "--max-size-growth=0") == "no differences\n"


def test_only_the_kernels_that_changed_are_listed(pair):
    found = changes(*pair)
    assert {name for name, _, _ in about(found)} == {"fresh", "work"} and ("fresh", None, "added") in about(found)
    assert not any(change["breaks"] or change["fails"] for change in found)
    for target in ("sm_80", "gfx90a"):
        for key in ("registers", "spill_bytes", "shared_bytes", "code_bytes"):
            (change,) = [c for c in found if (c["name"], c["target"], c["what"]) == ("work", target, key)]
            assert [change["before"], change["after"]] == [figure(path, key, target) for path in pair]
    assert re.search(r"kernel work for sm_80: registers \d+ -> \d+ \(\+\d+\); spill bytes 0 -> ", run("kiln", "diff", *pair))


@pytest.mark.parametrize("kind, key", [("register", "registers"), ("spill", "spill_bytes"), ("stack", "stack_bytes"), ("shared", "shared_bytes"), ("size", None)])
def test_a_limit_allows_its_own_growth_and_no_more(pair, kind, key):
    sizes = [[figure(path, key, target) if key else path.stat().st_size for path in pair] for target in ("sm_80", "gfx90a")]
    growth, option = max(after - before for before, after in sizes), f"--max-{kind}-growth"
    run("kiln", "diff", *pair, option, growth)
    assert f"not allowed:\n  {option} {growth - 1}: " in run("kiln", "diff", *pair, option, growth - 1, status=1)
    run("kiln", "diff", *reversed(pair), option, 0)


def test_a_limit_can_be_a_percentage(pair):
    percent = 100 * (pair[1].stat().st_size / pair[0].stat().st_size - 1)
    run("kiln", "diff", *pair, f"--max-size-growth={percent + 0.01:.2f}%")
    failed = [change for change in changes(*pair, f"--max-size-growth={percent - 0.01:.2f}%", status=1) if change["fails"]]
    assert [change["what"] for change in failed] == ["size"]


def test_a_new_kernel_changes_the_interface_but_only_its_removal_breaks_it(pair):
    run("kiln", "diff", *pair, "--fail-on=break,coverage")
    run("kiln", "diff", *pair, "--fail-on=interface", status=1)
    assert "kernel fresh: removed [breaks the interface]" in run("kiln", "diff", *reversed(pair), "--fail-on", "break", status=1)


def test_a_new_kernels_spills_count(project, pair):
    assert "kernel work for sm_80: spill bytes 0 -> " in run("kiln", "diff", from_ptx(project, "a", entry("k")), pair[1], "--max-spill-growth=0", status=1)


@pytest.mark.parametrize("after, words", [
    ("struct P { int a, b; }; __global__ void k(P p, int *to, int *from) { *to = *from + p.a + 1; }", "kernel k for compute_80: code"),
    ("struct P { int b, a; }; __global__ void k(P p, int *to, int *from) { *to = *from + p.a; }", "a type's definition or the config changed [breaks"),
    ("struct P { int a, b; }; __global__ void k(P p, int *from, int *to) { *to = *from + p.a; }", "a parameter's name"),
    ("struct P { int a, b; }; __global__ void k(P p, float *to, int *from) { *to = *from; }", "parameters (P, int*, int*) -> (P, float*, int*) [breaks"),
])
def test_declarations(project, after, words):
    old = build(project, "old", "struct P { int a, b; }; __global__ void k(P p, int *to, int *from) { *to = *from + p.a; }", "compute_80")
    assert words in run("kiln", "diff", old, build(project, "new", after, "compute_80"), "--fail-on=break", status=int("code" not in words))


def test_a_host_kernel_is_listed_when_its_image_changes(project):
    assert about(changes(build(project, "old", fill("k", 1), "host"), build(project, "new", fill("k", 2), "host"))) == {("k", None, "image")}


@pytest.mark.parametrize("body, options, words", [
    (entry("_Z1kv") + entry("c", ".param .u64 a"), [], "global table: removed [breaks"),
    (".visible .global .u32 table;" + entry("_Z1kv") + entry("c", ".param .u32 a"), [], "kernel c: parameter sizes (8) -> (4) [breaks"),
    (".visible .global .u32 table;" + entry("_Z1kv") + entry("c", ".param .u64 a"), ["--abi=2"], "abi none -> 2 [breaks"),
    (".visible .global .u32 table;" + entry("_Z1kv") + entry("c", ".param .u64 a") + entry("_Z1ki", ".param .u32 a"), [], "kernel k(): name k -> k() [breaks"),
])
def test_breaks(project, body, options, words):
    old = from_ptx(project, "old", ".visible .global .u32 table;" + entry("_Z1kv") + entry("c", ".param .u64 a"))
    assert words in run("kiln", "diff", old, from_ptx(project, "new", body, options=options), "--fail-on=break", status=1)


def test_lost_coverage(project):
    old, narrow = from_ptx(project, "old", entry("k")), from_ptx(project, "narrow", entry("k"), "sm_86")
    failed = [change for change in changes(old, narrow, "--fail-on=coverage", status=1) if change["fails"]]
    assert [(c["name"], c["before"], c["after"]) for c in failed] == [("sm_80", "jit", "none")]
    assert about(changes(narrow, old, "--fail-on=coverage")) == {("k", "compute_80", "added"), ("k", "compute_86", "removed")}
    newer = from_ptx(project, "newer", entry("k"), version="8.4")
    assert "device sm_90: min driver 12.0 -> 12.4" in run("kiln", "diff", old, newer, "--fail-on=coverage", status=1)


def test_several_libraries_are_paired_by_name(project):
    project.library({"k.ptx": f".version 8.0\n.target sm_80\n.address_size 64\n{entry('k')}"}, "compute_80",
                    "KILN_LIBS += more\nmore.sources := k.ptx\nmore.targets := compute_80").make()
    project.run("ld", "-r", "--whole-archive", "build/embed/libmore.a", "build/embed/libdemo.a", "-o", "both.o")
    found = changes(project / "both.o", project / "build/embed/libdemo.a", "--fail-on=break", status=1)
    assert [(change["library"], change["what"]) for change in found] == [("more", "removed"), ("more", "size")]


@pytest.mark.parametrize("option", ["--max-size-growth=-1", "--max-size-growth=1e3", "--max-size-growth=5%%", "--max-size-growth=",
                                    "--max-spill-growth=1.2.3", "--max-size-growth=10KB", "--fail-on=", "--fail-on=break,nope"])
def test_bad_thresholds(option):
    assert f"{option.split('=')[0]} takes " in run("kiln", "diff", "a", "b", option, status=2)
