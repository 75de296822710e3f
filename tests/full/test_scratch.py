"""The scratch planner, and the launcher's pool."""

import random
import re

import pytest

from harness import NO_DRIVERS, TESTS, inspect, loader_sources, need, run, runtime_includes, scenarios

SOURCE = TESTS / "programs/kernels/scratch/blocks.cu"
PROGRAM, POOL = TESTS / "programs/scratch.c", TESTS / "programs/pool.c"
DEVICES = {"cuda": "sm_90", "hip": "gfx942"}


@pytest.fixture(scope="module")
def built(module_project):
    module_project.library({SOURCE: None}, "sm_80 sm_90 compute_80 gfx90a gfx942 host").make()
    module_project.link(PROGRAM)
    runtime = ["-g", *runtime_includes(), *loader_sources()]
    module_project.link(POOL, "-fsanitize=address,undefined", "-fno-sanitize-recover=all", *runtime, output="asan")
    module_project.link(POOL, "-fsanitize=thread", *runtime, output="tsan")
    return module_project


def kernels(path):
    return {kernel["name"]: kernel for kernel in inspect(path)[0]["kernels"]}


@pytest.mark.parametrize("name", scenarios(PROGRAM))
def test_on_host(built, name):
    assert run(built / "app", name, env=NO_DRIVERS) == f"ok {name}\n"


@pytest.mark.parametrize("vendor", DEVICES)
@pytest.mark.parametrize("name", scenarios(POOL))
def test_the_pool(built, vendor, name):
    assert run(built / "asan", name, env=built.double(vendor, DEVICES[vendor])) == f"ok {name}\n"


def test_the_pool_is_clean_under_tsan(built):
    assert run("setarch", "-R", built / "tsan", "threads_race", env=built.double("cuda", "sm_90")) == "ok threads_race\n"


@pytest.mark.parametrize("image", ["sm_80.cubin", "compute_80.ptx", "gfx90a.hsaco", "gfx942.hsaco", "host.so"])
def test_each_image_carries_its_own_plan(built, tmp_path, image):
    built.run("kiln", "extract", "app", "-o", tmp_path)
    run("kiln", "pack", "-o", tmp_path / "one.kiln", tmp_path / f"blocks.{image}")
    found = kernels(tmp_path / "one.kiln")
    # 256 bytes stay live. The other three requests, of 256, 512 and 256, share the rest.
    assert {name: kernel["scratch_bytes"] for name, kernel in found.items()} == {"mix": 768, "where": 128, "none": 0}
    assert [param["size"] for param in found["mix"]["params"]] == [8, 4, 4]
    assert "offset 256: 512 bytes, aligned to 32, in mix > pass_left<double>" in run("kiln", "inspect", tmp_path / "one.kiln")


def test_the_size_is_no_part_of_the_interface(project):
    body = "#include <kiln_scratch.h>\n__global__ void k(int *out) { %s }\n"
    project.library({"k.cu": body % "*out = 1;"}, "sm_80").make()
    header = (project / "build/embed/demo.h").read_text()
    project.write("k.cu", body % "kiln::scratch<int, 9> s; s[*out] = 1; *out = s[0];")
    project.make()
    assert (project / "build/embed/demo.h").read_text() == header
    assert project.pack()["kernels"][0]["scratch_bytes"] == 36


@pytest.mark.parametrize("flags", ["demo.cuda_flags := -G", "demo.cuda_flags := -lineinfo", "demo.relocatable := $(demo.sources)"])
def test_other_ways_to_compile_give_the_same_size(project, flags):
    project.library({"k.cu": SOURCE.read_text().replace("template <class T>", "template <class T> static")}, "sm_90", flags).make()
    assert kernels(project / "build/embed/demo.kiln")["mix"]["scratch_bytes"] == 768


RECURSIVE = """#include <kiln_scratch.h>
__device__ int pong(int n);
__device__ __attribute__((noinline)) int ping(int n) { kiln::scratch<int, 4> s; s[0] = n; return n ? pong(n - 1) * s[n & 3] : 1; }
__device__ __attribute__((noinline)) int pong(int n) { return ping(n) * 3 + ping(n / 2); }
__global__ void k(int *out) { *out = ping(*out); }
"""
INDIRECT = """#include <kiln_scratch.h>
__device__ int needy(int n) { kiln::scratch<int, 4> s; s[n] = n; return s[0]; }
__device__ int frugal(int n) { return n; }
__device__ int (*table[])(int) = {frugal, %s};
__global__ void k(int *out) { kiln::scratch<int> s; s[0] = out[1]; *out = table[*out](needy(s[0])); }
"""


@pytest.mark.parametrize("target", ["sm_80", "gfx90a", "host"])
def test_a_recursion_that_holds_scratch_is_printed(project, target):
    output = project.library({"k.cu": RECURSIVE}, target).make(status=2)
    assert "k.cu" in output and "the recursion ping -> pong -> ping" in output


@pytest.mark.parametrize("target", ["sm_80", "gfx90a"])
def test_an_indirect_call_is_refused_only_where_it_matters(project, target):
    output = project.library({"k.cu": INDIRECT % "needy"}, target).make(status=2)
    assert "'needy': its address is taken in 'table', and 'k' has the indirect call `" in output
    project.write("k.cu", INDIRECT % "frugal")
    project.make()
    assert project.pack()["kernels"][0]["scratch_bytes"] == 20


def test_on_host_a_request_outside_the_plan_fails_the_launch(project):
    source = INDIRECT.replace("table[*out](needy(s[0]))", "table[1](0)") % "needy"
    project.library({"k.cu": source}, "host").make()
    run(project.program('int x[2] = {0}; FAILS(KILN_ERROR_DRIVER, "outside the plan", demo_k(device, &one, x));'))


def ptx(*functions):
    return ".version 8.0\n.target sm_80\n.address_size 64\n" + "\n".join(functions)


@pytest.mark.parametrize("body, words", [
    ("kiln.scratch %rd, 0, 4;", "requests 0 bytes"),
    ("kiln.scratch %rd, 8, 3;", "aligned to 3"),
    ("kiln.scratch %rd, 8, 512;", "up to 256"),
    ("kiln.scratch %rd, 8;", "expected `kiln.scratch register, bytes, alignment;`"),
    ("kiln.scratch %rd, 1073741824, 4; kiln.scratch %rd, 4, 4;", "more than 1 GiB"),
    ("again: kiln.scratch %rd, 8, 4; @%p bra again;", "never released"),
    ("call leaks;", "outlives the function 'leaks'"),
    ("@%p kiln.scratch %rd, 8, 4;", "no predicate"),
])
def test_bad_requests(project, body, words):
    leaks = ".func leaks() { .reg .b64 %rd; kiln.scratch %rd, 8, 4; ret; }" * ("leaks" in body)
    source = ptx(leaks, f".entry k() {{ .reg .b64 %rd; .reg .pred %p; {body} ret; }}")
    assert words in project.library({"k.ptx": source}, "compute_80").make(status=2)


def test_kiln_pack_plans_what_it_assembles_and_takes_no_unplanned_ptx(project):
    need("clang-19")
    project.write("k.ll", 'define amdgpu_kernel void @k() {\n%s\nret void\n}\n' % LANGUAGES["ll"]["hold"].format(0, 24, 8))
    project.run("kiln", "pack", "-o", "amd.kiln", "--targets", "gfx942", "k.ll")
    assert kernels(project / "amd.kiln")["k"]["scratch_bytes"] == 24
    project.write("k.ptx", ptx(".entry k() { .reg .b64 %rd; kiln.scratch %rd, 8, 4; ret; }"))
    assert "has no plan yet" in project.run("kiln", "pack", "-o", "k.kiln", "k.ptx", status=1)


def test_labels_keep_to_their_braces_and_tables_of_them_are_followed(project):
    body = """.reg .b64 %rd; .reg .b32 %r; .reg .pred %p;
        { wait: @%p bra wait; } kiln.scratch %rd, 64, 4; { wait: @%p bra wait; }
        table: .branchtargets one, two;
        brx.idx %r, table;
        one: kiln.release; ret;
        two: kiln.scratch %rd, 32, 4; kiln.release; kiln.release; ret;"""
    project.library({"k.ptx": ptx(f".entry k {{ {body} }}")}, "sm_80").make()
    assert project.pack()["kernels"][0]["scratch_bytes"] == 96


class Programs:
    """Random call graphs. A body is a list of ("hold", id, bytes, align, body), ("call", id, callee),
    ("either", body, body) and ("repeat", body). Function i calls only those before it."""

    def __init__(self, seed):
        self.random, self.ids = random.Random(seed), iter(range(10**6))
        self.functions = []
        for _ in range(12):
            self.functions.append(self.body(3))

    def body(self, depth):
        return [self.statement(depth) for _ in range(self.random.randint(0, 2) if depth else 0)]

    def statement(self, depth):
        kind = self.random.choice(["hold", "hold", "call", "either", "repeat"])
        if kind == "call" and self.functions:
            return "call", next(self.ids), self.random.randrange(len(self.functions))
        if kind == "either":
            return kind, self.body(depth - 1), self.body(depth - 1)
        if kind == "repeat":
            return kind, self.body(depth - 1)
        return "hold", next(self.ids), self.random.randint(1, 500), 1 << self.random.randint(0, 8), self.body(depth - 1)

    def blocks(self, body, spell, out):
        """Appends to the last of `out`, a list of basic blocks."""
        def block():
            out.append([spell["label"].format(f"b{len(out)}")])
            return f"b{len(out) - 1}"

        for kind, *rest in body:
            if kind == "hold":
                out[-1].append(spell["hold"].format(*rest))
                self.blocks(rest[3], spell, out)
                out[-1].append(spell["release"])
            elif kind == "call":
                out[-1].append(spell["call"].format(*rest))
            else:
                before, starts, ends = out[-1], [], []
                for branch in rest:
                    starts.append(block())
                    self.blocks(branch, spell, out)
                    ends.append(out[-1])
                after = block()
                before.append(spell["fork"].format(starts[0], starts[-1]))
                for end in ends:
                    end.append(spell["fork"].format(starts[0] if kind == "repeat" else after, after))

    def text(self, spell):
        """Blocks are shuffled, so that the order of the text says nothing."""
        parts = []
        for index, body in enumerate(self.functions):
            out = [[]]
            self.blocks(body, spell, out)
            out[-1].append(spell["return"])
            later = self.random.sample(out[1:], len(out) - 1)
            parts.append(spell["function"].format(index, "\n".join(line for block in (out[0], *later) for line in block)))
            parts.append(spell["kernel"].format(index))
        return spell["start"] + "\n".join(parts) + "\n"

    def walk(self, body, base, live, offsets):
        """Checks every path, and returns the highest end."""
        end = 0
        for kind, *rest in body:
            if kind == "hold":
                start, (size, align, inner) = base + offsets[rest[0]], rest[1:]
                assert start % align == 0
                assert all(start + size <= other or other_end <= start for other, other_end in live)
                end = max(end, start + size, self.walk(inner, base, [*live, (start, start + size)], offsets))
            elif kind == "call":
                end = max(end, self.walk(self.functions[rest[1]], base + offsets.get(rest[0], 0), live, offsets))
            else:
                end = max(end, *(self.walk(branch, base, live, offsets) for branch in rest))
        return end

    def plain_sum(self, body, end=0, align=1):
        """Each request and each call site with bytes of its own."""
        for kind, *rest in body:
            size, own = rest[1:3] if kind == "hold" else self.plain_sum(self.functions[rest[1]]) if kind == "call" else (0, 1)
            end, align = -(-end // own) * own + size, max(align, own)
            for inner in rest[3:] if kind == "hold" else () if kind == "call" else rest:
                end, align = self.plain_sum(inner, end, align)
        return end, align


LANGUAGES = {
    "ptx": {"target": "sm_80", "start": ptx(), "label": "{}:", "release": "kiln.release;", "return": "ret;",
            "hold": "kiln.scratch %rd, {1}, {2}; // id {0}", "call": "call f{1}, (); // id {0}", "fork": "@%p bra {}; bra {};",
            "function": ".func f{}() {{ .reg .b64 %rd; .reg .pred %p; setp.eq.u32 %p, 0, 1;\n{}\n}}",
            "kernel": ".entry k{0}() {{ call f{0}; ret; }}", "offset": r"%kiln_frame, (\d+);.* // id (\d+)"},
    "ll": {"target": "gfx90a", "start": 'target triple = "amdgcn-amd-amdhsa"\n', "label": "{}:", "return": "ret void",
           "release": 'call void asm sideeffect "kiln.release", ""()', "call": "call void @f{1}(i1 %c) ; id {0}",
           "hold": '%p{0} = call i64 asm sideeffect "kiln.scratch $0, $1, $2", "=v,n,n"(i64 {1}, i64 {2}) ; id {0}',
           "fork": "br i1 %c, label %{}, label %{}", "function": "define internal void @f{}(i1 %c) {{\n{}\n}}",
           "kernel": "define amdgpu_kernel void @k{0}(i32 %n) {{\n%c = trunc i32 %n to i1\ncall void @f{0}(i1 %c)\nret void\n}}",
           "offset": r"%kiln.frame, (\d+)(?:\n  call.*)? ; id (\d+)"},
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_random_call_graphs(project, language):
    spell, programs = LANGUAGES[language], {f"p{seed}": Programs(seed) for seed in range(25)}
    project.library({f"{name}.{language}": each.text(spell) for name, each in programs.items()}, spell["target"],
                    "demo.compress := none").make()
    recorded = kernels(project / "build/embed/demo.kiln")
    planned = plain = 0
    for name, each in programs.items():
        text = (project / f"build/kiln/demo/{spell['target']}/{name}.{language}.image.{language}").read_text()
        offsets = {int(id): int(offset) for offset, id in re.findall(spell["offset"], text)}
        for index, body in enumerate(each.functions):
            size, (total, align) = recorded[f"k{index}@{name}"]["scratch_bytes"], each.plain_sum(body)
            assert each.walk(body, 0, [], offsets) <= size <= -(-total // align) * align and size % align == 0
            planned, plain = planned + size, plain + total
    assert 0 < planned < 0.8 * plain
