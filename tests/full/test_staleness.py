"""A step runs again when what it read has changed, whatever the files' times say, and only then."""

import os
import re
import shutil

import pytest

from harness import fill, run
from racing import held_make, second_make

LONG_AGO = (1e9, 1e9)


def kernel(include='#include "name.h"'):
    """The header names the kernel, so a pack tells which header was read."""
    return f"{include}\n" + fill("NAME")


def name_it(project, path, name):
    written = project.write(path, f"#define NAME {name}\n")
    os.utime(written, LONG_AGO)
    return written


def names(project):
    return [found["name"] for found in project.pack()["kernels"]]


def rebuilt(project, *settings):
    """The kernels after a make, which must leave the next make with nothing to do."""
    project.make("kernels", *settings)
    project.make("-q", "kernels", *settings)
    return names(project)


@pytest.mark.parametrize("target", ["sm_80", "gfx90a", "host"])
def test_a_header_that_hides_another(project, target):
    name_it(project, "last/lib/name.h", "last")
    (project / "beyond").mkdir()
    project.library({"src/a.cu": kernel('#include "lib/name.h"')}, target, "demo.flags := -Ifirst -Ilast -Ibeyond")
    assert rebuilt(project) == ["last"]
    name_it(project, "beyond/lib/name.h", "beyond")
    project.make("-q", "kernels")
    name_it(project, "first/lib/name.h", "first")
    assert "because first/lib/ appeared" in project.make("kernels", "V=2") and names(project) == ["first"]
    name_it(project, "src/lib/name.h", "beside")
    assert rebuilt(project) == ["beside"]


def test_a_forced_header_is_looked_for_in_the_current_folder_first(project):
    name_it(project, "last/name.h", "last")
    project.library({"a.cu": kernel("#if 0\n#include <name.h>\n#endif")}, "compute_80", "demo.flags := -include name.h -Ilast")
    assert rebuilt(project) == ["last"]
    name_it(project, "name.h", "here")
    assert rebuilt(project) == ["here"]


def test_a_folder_that_appears_later_keeps_its_place_in_the_search(project):
    (project / "first").mkdir()
    project.library({"a.cu": kernel()}, "compute_80", "demo.flags := -Ifirst -Ilast").make("kernels", status=2)
    name_it(project, "last/name.h", "last")
    assert rebuilt(project) == ["last"]
    name_it(project, "first/name.h", "first")
    assert rebuilt(project) == ["first"]


@pytest.mark.parametrize("include, flags", [
    ("#define HEADER <name.h>\n#include HEADER", ""),
    ("#include HEADER", "'-DHEADER=<name.h>'"),
    ("", "-include name.h"),
    ("/* c */ # /* c */ include \\\r\n  <name.h>", ""),
    ("#include <outer.h>", "-Iouter"),
    ("#if __has_include(<extra.h>)\n#define NAME first\n#else\n#define NAME last\n#endif", ""),
    ("#define HAS(x) __has_include(x)\n#if HAS(<extra.h>)\n#define NAME first\n#else\n#define NAME last\n#endif", ""),
], ids=["macro", "flag's macro", "forced", "spelling", "include_next", "has_include", "has_include in a macro"])
def test_every_way_of_looking_for_a_header(project, include, flags):
    name_it(project, "last/name.h", "last")
    project.write("outer/outer.h", "#include_next <name.h>\n")
    project.library({"a.cu": kernel(include)}, "compute_80", f"demo.flags := {flags} -Ifirst -Ilast")
    assert rebuilt(project) == ["last"]
    name_it(project, "first/extra.h" if "extra" in include else "first/name.h", "first")
    assert rebuilt(project) == ["first"]
    shutil.rmtree(project / "first")
    assert rebuilt(project) == ["last"]


def test_contents_decide_and_times_do_not(project):
    header = name_it(project, "name.h", "one")
    project.library({"a.cu": kernel()}, "compute_80").make()
    name_it(project, "name.h", "two")  # the same size, time and inode
    assert rebuilt(project) == ["two"]
    for path in (header, project / "a.cu", project / "Makefile"):
        path.touch()
    assert project.make() == ""
    project.make("-q", "kernels")
    assert re.findall(r"^  (\w+)", project.run("make", "-B", "kernels"), re.M) == ["COMPILE", "IMAGE", "TYPES", "MODULE", "EMBED"]


def test_a_copy_of_a_built_project_compiles_nothing(project):
    """As when CI restores a cache: every file is new to the file system."""
    name_it(project, "name.h", "one")
    project.library({"a.cu": kernel()}, "compute_80").make()
    moved = project.path.rename(project.path.with_name("moved"))
    run("cp", "-r", moved, project.path)
    assert project.make() == ""
    project.make("-q", "kernels")


@pytest.mark.parametrize("flag", ["-I", "-isystem "])
def test_a_link_that_is_pointed_elsewhere(project, flag):
    """gcc lists a system header by its real path, if that is the shorter."""
    link = project / "the-current-release"
    for version in "ab":
        name_it(project, f"{version}/name.h", version)
    link.symlink_to("a")
    project.library({"a.cu": kernel()}, "compute_80", f"demo.flags := {flag}{link}")
    assert rebuilt(project) == ["a"]
    link.unlink()
    link.symlink_to("b")
    assert rebuilt(project) == ["b"]


def test_finished_images_and_scripts_with_older_times(project):
    text = ".version 8.0\n.target sm_80\n.address_size 64\n.visible .entry {}() {{ ret; }}\n"
    for name in ("one", "two"):
        project.write("k.ptx", text.format(name))
        project.run("kiln", "pack", "-o", "k.kiln", "k.ptx")
        project.run("kiln", "export", "k.kiln", "-o", "k.fatbin")
        os.utime(project / "k.fatbin", LONG_AGO)
        assert rebuilt(project.library({"k.fatbin": None}, "compute_80")) == [name]
    for name in ("one", "two"):
        compiler = project.write("cxx", f'#!/bin/sh\nexec c++ -DNAME={name} "$@"\n')
        compiler.chmod(0o755)
        os.utime(compiler, LONG_AGO)
        assert rebuilt(project.library({"a.cu": kernel("")}, "host", "CXX := ./cxx")) == [name]


@pytest.mark.parametrize("depends, rules", [
    ("gen/name.h", "gen/name.h: name.in ; $(generate)"),
    ("gen/stamp", "gen/stamp: name.in ; $(generate); touch $@"),
    ("headers", ".PHONY: headers\nheaders: ; $(generate)"),
], ids=["file", "stamp", "phony"])
def test_generated_headers_and_options_under_j(project, depends, rules):
    """The compiler spells the header's path otherwise than the rule does."""
    project.library({"a.cu": kernel(), "b.cu": fill("other")}, "compute_80", f"""
demo.flags := -I$(CURDIR)/gen/../gen
demo.cuda_flags := --options-file gen/options
demo.depends := {depends}
generate = @mkdir -p gen; sleep 0.2; head -1 name.in >gen/name.h; tail -1 name.in >gen/options""", rules)
    for name, other, compiled in [("one", "x", 2), ("two", "x", 1), ("two", "y", 2)]:
        project.write("name.in", f"#define NAME {name}\n-Dother={other}\n")
        assert project.make().count("COMPILE") == compiled and sorted(names(project)) == [name, other]
    assert "COMPILE" not in project.make()


def test_a_generated_header_is_remade_after_it_broke_the_build(project):
    project.library({"a.cu": kernel()}, "compute_80", after="name.h: name.in ; cp $< $@")
    project.write("name.in", "#define NAME one\n")
    project.make("name.h")
    project.make()
    project.write("name.in", "#error\n")
    project.make("kernels", status=2)
    project.write("name.in", "#define NAME two\n")
    assert rebuilt(project) == ["two"]


@pytest.mark.parametrize("change", ["edit", "hide", "link"])
def test_a_change_just_after_the_compiler_read_the_header(project, change):
    name_it(project, "a/name.h", "before")
    name_it(project, "b/name.h", "after")
    (project / "last").symlink_to("a")
    project.library({"a.cu": kernel()}, "compute_80", "demo.flags := -Ifirst -Ilast")
    with held_make(project) as make:
        assert make.poll() is None
        if change == "link":
            (project / "last").unlink()
            (project / "last").symlink_to("b")
        else:
            name_it(project, "a/name.h" if change == "edit" else "first/name.h", "after")
    assert names(project) == ["before"] and rebuilt(project) == ["after"]


def test_an_edit_that_only_the_types_step_saw_is_not_kept(project):
    source = "struct point {{ int {}; }};\n__global__ void k(point p, int *out) {{ *out = 1; }}\n"
    project.library({"a.cu": source.format("right")}, "sm_80")
    with held_make(project, "*ptxas*"):
        project.write("a.cu", source.format("wrong"))
    assert "wrong" in (project / "build/embed/demo.h").read_text()
    project.write("a.cu", source.format("right"))
    project.make()
    assert "right" in (project / "build/embed/demo.h").read_text()


@pytest.mark.parametrize("held", ["*nvcc*", "*ptxas*"])
def test_two_makes_at_once(project, held):
    project.library({"a.cu": fill("before")}, "sm_80")
    with held_make(project, held) as first:
        project.write("a.cu", fill("after"))
        second = second_make(project)
        assert first.poll() is None
    assert second.wait() == 0 and names(project) == ["after"]
    assert "COMPILE" not in project.make() and names(project) == ["after"]


def test_a_source_with_its_own_flags_becomes_relocatable_and_back(project):
    project.library({"a.cu": fill("a")}, "host", "demo.a.cu.flags := -DX").make()
    whole = project.pack()["fingerprint"]
    project.make("kernels", "demo.relocatable=a.cu")
    assert project.pack()["fingerprint"] != whole
    project.make()
    assert project.pack()["fingerprint"] == whole
