"""compile_commands.json entries for kernels, under Make. test_cmake.py covers CMake."""

import json

from harness import Project, fill, need

SOURCE = '#include "n.h"\n' + fill("a", "N + TILE + BLOCK + OWN")


def entries(project, name="build/compile_commands.json"):
    return json.loads((project / name).read_text())


def test_each_entry_compiles_and_none_is_compiled_to_write_them(tmp_path):
    project = Project(tmp_path / 'my "project"')
    project.write("my include/n.h", "#define N 1\n")
    project.library({"src/a.cu": SOURCE, "k.ptx": ""}, "sm_80 compute_80 gfx90a host",
                    "demo.flags := '-Imy include'\ndemo.config := BLOCK=2\ndemo.variants := TILE=3\ndemo.src/a.cu.flags := -DOWN=4")
    project.make("-n", "kiln-compile-commands")
    assert not (project / "build").exists()
    assert project.make("kiln-compile-commands") == ""
    found = entries(project)
    assert [entry["output"].split("/")[-2] for entry in found] == ["host", "gfx90a", "sm_80"]
    assert {(entry["directory"], entry["file"]) for entry in found} == {(str(project.path), str(project / "src/a.cu"))}
    for entry in found[:2]:
        project.run(*entry["arguments"], "-o", "compiled")
    project.write("for-clang/compile_commands.json", json.dumps(found[:1]))
    project.run(need("clang-tidy", "clang-tidy-19"), "-p", "for-clang", "--checks=-*,misc-redundant-expression", "src/a.cu")


def test_nvccs_entry_compiles(project):
    project.library({"a.cu": fill("a", "TILE")}, "sm_80", "demo.variants := TILE=3,77").make("kiln-compile-commands")
    project.run(*entries(project)[1]["arguments"], "-o", "a.ptx")
    assert ", 77;" in (project / "a.ptx").read_text()


def test_other_entries_are_kept_and_its_own_replaced(project):
    theirs = [{"directory": "/", "file": name, "command": f"cc {name}"} for name in ("x.c", "y.c")]
    project.write("commands.json", json.dumps(theirs, indent=1).replace("\n", "\r\n"))
    project.library({"a.cu": fill("a"), "b.cu": fill("b")}, "host", "KILN_COMPILE_COMMANDS := commands.json")
    for sources in ("a.cu b.cu", "b.cu", "b.cu"):
        project.make("kiln-compile-commands", f"demo.sources={sources}")
        found = entries(project, "commands.json")
        assert [entry["file"].split("/")[-1] for entry in found[:-2]] == sources.split() and found[-2:] == theirs
    project.write("commands.json", "{}")
    assert "commands.json: this is no list" in project.make("kiln-compile-commands", status=2)
    assert "Did you mean host" in project.make("kiln-compile-commands", "demo.targets=hots", status=2)
