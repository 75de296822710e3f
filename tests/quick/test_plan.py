"""`kiln plan` and the settings table. Only the last tests run a compiler."""

import re

import pytest

from harness import ROOT, fill, run

BASE = "KILN_LIBS := demo\ndemo.sources := a.cu\ndemo.targets := host\n"


def dry_run(project, settings, *goals, **options):
    project.write("a.cu", fill("a"))
    project.write("Makefile", f"{BASE}{settings}\ninclude $(shell kiln --print-makefile)\n")
    return project.make("-n", *(goals or ["kernels"]), **options)


def test_the_rules_are_plain(project):
    project.library({"a.cu": fill("a")}, "host")
    rules = project.make("kiln-plan").replace("\\\n    ", "")
    assert "\nbuild/kiln/demo/host/a.cu.ii: a.cu build/kiln/demo/host/front.recipe kiln.force\n\t$(kiln.run) front " in rules
    assert not re.search(r"\$\((eval|call|foreach|shell|if) ", rules) and not (project / "build").exists()


@pytest.mark.parametrize("written, meant", [
    ("demo.compres", "demo.compress"), ("demo.compression", "demo.compress"), ("demo.target", "demo.targets"),
    ("demo.CUDA_FLAGS", "demo.cuda_flags"), ("demo.cuda-flags", "demo.cuda_flags"), ("demo.max_reg", "demo.max_registers"),
    ("demo.a.cu.flgas", "demo.a.cu.flags"), ("demo.a.flags", "demo.a.cu.flags"), ("demo.a.cu.compress", "demo.compress"),
    ("demo.signature", "demo.<source>.signature"), ("dmeo.flags", "demo.flags"), ("KILN_LAUNCHR", "KILN_LAUNCHER"),
])
def test_a_misspelt_setting_gets_a_warning_that_names_the_right_one(project, written, meant):
    assert f"warning: {written} is not a setting, and has no effect. Did you mean {meant}?" in dry_run(project, f"{written} := 1")


def test_the_users_own_variables_get_no_warning_and_are_not_expanded(project):
    own = "demo.objects demo.o demo.api demo2.flags app.sources KILN_CFLAGS KILN_LDLIBS KILN_JOBS KILN_PREFIX"
    traps = "".join(f"{name} = $(error expanded)\n" for name in own.split())
    assert "warning" not in dry_run(project, f"demo2.sources := b.cu\ndemo.debug.flags := -g\n{traps}")


@pytest.mark.parametrize("line", ["demo.flags += -DLATE", "demo.compress := none", "kernels: demo.flags += -g"])
def test_a_setting_that_comes_too_late_gets_a_warning(project, line):
    assert "no effect" not in dry_run(project, "demo.flags := -DA=5% -DB\n")
    project.write("Makefile", (project / "Makefile").read_text() + line + "\n")
    assert re.findall(r"kiln: (\S+) is set after", project.make("-n", "kernels")) == re.findall(r"demo\.\w+", line)


def test_flags_for_a_finished_image_get_a_warning(project):
    project.write("k.cubin", "")
    assert "demo.k.cubin.cuda_flags has no effect" in dry_run(project, "demo.sources += k.cubin\ndemo.k.cubin.cuda_flags := -G")


@pytest.mark.parametrize("setting, words", [
    ("demo.share := some", "demo.share is 'some'; use exact, family or all"),
    ("demo.split := -1", "demo.split is '-1'; give a whole number"),
    ("demo.flags := -DX=(1", "demo.flags: the shell cannot read it"),
    ("demo.front_end := a ) $$(error b)\\", "demo.front_end is 'a ) $(error b)"),
])
def test_a_wrong_value_stops_only_the_goals_that_need_the_library(project, setting, words):
    assert words in dry_run(project, setting + "\n", status=2)
    assert "rm -r" in dry_run(project, f"{setting}\n\nclean: ; rm -r build", "clean")


def test_flags_go_through_the_shell_and_other_text_does_not(project):
    output = dry_run(project, "demo.flags := `echo -DA` \"-DB=x  $$VALUE\"\ndemo.abi := `x` $$n \\# it's", env={"VALUE": "$n"})
    assert ":flags: -DA '-DB=x  $n'" in output and ":abi: '`x` $n # it'\\''s'" in output


def test_more_sources_than_a_shell_script_can_list(project):
    sources = " ".join(f"kernels/of/a/large/project/source{number}.cu" for number in range(4000))
    project.write("Makefile", f"SHELL := /bin/bash\n{BASE}demo.sources := {sources}\ninclude $(shell kiln --print-makefile)\n")
    assert len(sources) > 128 * 1024 and "No rule to make target 'kernels/of" in project.make("-n", "kernels", status=2)


def test_the_manual_has_the_settings_table():
    page = (ROOT / "docs/make.md").read_text()
    for table in run("kiln", "settings").split("\n\n"):
        assert table in page, "paste the output of `kiln settings` into docs/make.md"


def test_recipes_read_settings_only_in_the_steps_that_the_table_lists(project):
    steps = dict(re.findall(r"^\| `(?:<name>\S*\.)?(\w+)` \|.*\| (.*) \|$", run("kiln", "settings"), re.M))
    steps.update(skip=steps["KILN_SKIP"], platform=steps["KILN_PLATFORM"], only="module", untuned="embed")
    project.library({"a.cu": fill("a")}, "sm_80 gfx90a host")
    recipes = [f"build/kiln/demo/{target}/{step}.recipe" for target in ("sm_80", "gfx90a", "host") for step in ("front", "assemble")]
    recipes += ["build/kiln/demo/module.recipe", "build/kiln/demo/embed.recipe"]
    project.make(*recipes)
    paths = [project / path for path in recipes]
    read = {(name, path.stem) for path in paths for name in re.findall(r"^setting\t(\w+)", path.read_text(), re.M)}
    assert len(read) > 30 and sorted((name, step) for name, step in read if step not in steps.get(name, "")) == []


def test_linkable_launchers_are_built_with_the_kernels(project):
    project.library({"a.cu": fill("a")}, "host", "demo.linkable := 1").make()
    assert re.search(r" T \w*demo\w*_a$", project.run("nm", "build/embed/libdemo_ffi.a"), re.M)
    project.make("-q", "kernels")
