"""Files as editors save them, in folders as people name them, give the same library."""

import os
import shlex

import pytest

from harness import BUILD, ROOT, Project, cuda_tool, need, run

SOURCES = {
    "include/span.h": "#ifndef SPAN_H\n#define SPAN_H\n#define STEP \\\n    3\nstruct Span { int *data; int count; };\n#endif\n",
    "a.cu": '#include "span.h"\n__global__ void a(Span span) {\n    span.data[0] = STEP;\n}\n',
    "p.ptx": ".version 8.0\n.target sm_80\n.address_size 64\n.entry p(.param .u32 n)\n{\n\tret;\n}\n",
    "l.ll": 'target triple = "amdgcn-amd-amdhsa"\ndefine amdgpu_kernel void @l(i32 %n) {\n  ret void\n}\n',
}
SAVED = {
    "crlf": lambda name, text: text.replace("\n", "\r\n"),
    "bom": lambda name, text: "\ufeff" + text,
    "no-final-newline": lambda name, text: text.rstrip("\n"),
}


def build(project, saved=lambda name, text: text, rename=str, include="include", env=None):
    need("hipcc")
    cuda_tool("nvcc")
    names = " ".join(rename(name) for name in SOURCES if "/" not in name)
    makefile = (f"KILN_LIBS := demo\ndemo.sources := {names}\ndemo.targets := sm_80 \\\n    gfx90a host\n"
                f"demo.flags := -I{shlex.quote(include)}\ninclude $(shell kiln --print-makefile)\n")
    for name, text in {**SOURCES, "Makefile": makefile}.items():
        project.write(name.replace("include", include) if "/" in name else rename(name), saved(name, text))
    project.make(env=env)
    project.make("-q", "kernels", env=env)
    return {path.name: path.read_bytes() for path in (project / "build/embed").iterdir()}


@pytest.fixture(scope="module")
def plain(module_project):
    return build(module_project)


@pytest.mark.parametrize("way", SAVED)
def test_however_the_files_are_saved(project, plain, way):
    assert build(project, saved=SAVED[way]) == plain


def code(project):
    """The instructions of every image."""
    project.run("kiln", "extract", "build/embed/demo.kiln", "-o", "out")
    dumps = {path.name: run(need("llvm-objdump-19"), "-s", path).split("Contents of section ") for path in (project / "out").iterdir()}
    found = {name: [section for section in dump if section.startswith(".text")] for name, dump in dumps.items()}
    assert len(found) == 5 and all(found.values())
    return found


@pytest.mark.parametrize("way", [
    {"saved": lambda name, text: {"ll": ";", "Makefile": "#"}.get(name.split(".")[-1], "//") + " naïve → 核\n" + text},
    {"rename": lambda name: name[:2] + name[2:].upper() if "." in name else name},
], ids=["non-ascii", "upper-case"])
def test_what_shows_in_the_ir_still_gives_the_same_code(project, module_project, plain, way):
    assert build(project, **way)["demo.h"] == plain["demo.h"] and code(project) == code(module_project)


def test_spaces_and_other_alphabets_in_every_folder(tmp_path, plain):
    prefix = tmp_path / "my tools é 核"
    run("make", "-C", ROOT, "install", f"BUILD={BUILD}", f"PREFIX={prefix}", "-o", "all")
    env = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    project = Project(tmp_path / "my project é 核")
    assert build(project, include="../my headers é 核", env=env) == plain
    project.write("app.c", '#include "demo.h"\nint main(void) { return demo_check(); }')
    project.write("app.mk", "app: ; $(CC) -Ibuild/embed app.c build/embed/libdemo.a $(shell pkg-config --cflags --libs kiln) -o $@")
    project.make("-f", "app.mk", env=env)
    run(project / "app")


def test_a_source_with_a_name_in_another_alphabet(project):
    project.library({"核_é.cu": "__global__ void größe(int *p) { *p = 5; }"}, "host").make()
    assert project.pack()["images"][0]["module"] == "核_é"
    run(project.program("""int x = 0, *p = &x; kiln_kernel *kernel; OK(demo_kiln_kernel("größe", &kernel));
        OK(kiln_launch(device, kernel, &one, (void *[]){&p})); EXPECT(x == 5);"""))


@pytest.mark.parametrize("name, words", [("my kernel.cu", "no name with a space"), *((f"a{c}b.cu", f"Make cannot take {c}") for c in ":;=%*?[(|'\",<")])
def test_a_name_that_make_cannot_take_is_named(project, name, words):
    project.library({name: ""}, "host")
    assert words in project.make(status=2)


def test_a_header_whose_name_make_cannot_take_is_still_watched(project):
    project.write("a;b.h", "\n")
    project.library({"a.cu": '#include "a;b.h"\n'}, "host").make()
    project.write("a;b.h", "#error changed\n")
    assert "#error changed" in project.make(status=2)
