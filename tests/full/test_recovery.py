"""Whatever happens to a build or a command, the next one gives the bytes of a clean build."""

import itertools
import os
import random
import shutil
import signal
import subprocess

import pytest

from harness import TESTS, TOOLS, fill, need, run
from racing import held_make, second_make

PTX = ".version 8.0\n.target sm_80\n.address_size 64\n.entry {name}(.param .u32 a) {{ ret; }}\n"


@pytest.fixture(scope="module")
def mishap(tmp_path_factory):
    library = tmp_path_factory.mktemp("mishap") / "mishap.so"
    run("cc", "-shared", "-fPIC", "-Wall", "-Werror", TESTS / "doubles/mishap.c", "-o", library)
    return {"LD_PRELOAD": str(library), "MISHAP_LOG": str(library.with_name("log"))}


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if not path.name.startswith("kiln-tmp-")}


def clean_build(project, *settings):
    shutil.rmtree(project / "clean", ignore_errors=True)
    project.make("kernels", "KILN_BUILD=clean", *settings)
    return files(project / "clean/embed")


def make_until(event, project, mishap):
    """Whether make was killed before it could finish."""
    open(mishap["MISHAP_LOG"], "w").close()
    done = subprocess.run(["make", "kernels"], cwd=project.path, env={**os.environ, **mishap, "MISHAP_RENAME": str(event)},
                          stdin=subprocess.DEVNULL, capture_output=True, start_new_session=True)
    assert done.returncode in (0, -signal.SIGKILL), done.stderr
    return done.returncode != 0


def test_a_first_build_killed_around_each_rename_recovers(project, mishap):
    project.library({"a.ptx": PTX.format(name="a")}, "sm_80 compute_80")
    clean = clean_build(project)
    for event in itertools.count(1):
        shutil.rmtree(project / "build", ignore_errors=True)
        killed = make_until(event, project, mishap)
        project.make()
        assert files(project / "build/embed") == clean, event
        if not killed:
            break
    assert event > 20


def test_a_rebuild_killed_around_each_rename_recovers_whether_or_not_the_edit_is_undone(project, mishap):
    def edit(version):
        project.write("value.h", f"#define NAME k{version}\n")
        project.library({"a.cu": None}, "sm_80", f"demo.abi := {version}\ndemo.front_end := nvrtc")

    need(TOOLS / "cuda13/lib/libnvrtc.so.13")  # the quickest front end
    project.write("a.cu", '#include "value.h"\n' + fill("NAME"))
    clean = {}
    for version in (0, 1):
        edit(version)
        clean[version] = clean_build(project)
    project.make()
    for undo, event in ((undo, event) for event in itertools.count(1) for undo in (True, False)):
        before = version
        edit(version := 1 - version)
        killed = make_until(event, project, mishap)
        for name, contents in files(project / "build/embed").items():
            assert contents in (clean[0][name], clean[1][name]), f"{name} is torn at event {event}"
        if undo:
            edit(version := before)
        project.make()
        assert files(project / "build/embed") == clean[version], event
        if not killed:
            break
    assert event > 20


FILL_THE_DISK = """set -e; mkdir build; mount -t tmpfs none build
for pages in $(seq 1 500); do
    rm -rf build/*; mount -o remount,size=$((4 * pages))k build
    if make -s kernels >log 2>&1; then echo "fits in $pages"; exit; fi
    mount -o remount,size=64m build
    cat log; make -s kernels; diff -r -x 'kiln-tmp-*' build/embed clean/embed
done; exit 1"""


def test_a_disk_that_fills_at_each_page(project):
    """The disk is a small tmpfs that only this test's own processes see."""
    private = [need("unshare"), "--map-root-user", "--mount", "sh", "-c"]
    if run(*private, f"mount -t tmpfs none '{project.path}' && echo mounted", status=None) != "mounted\n":
        pytest.skip("this system lets no process mount a private tmpfs")
    project.library({"a.ptx": PTX.format(name="a")}, "sm_80 compute_80")
    clean_build(project)
    output = project.run(*private, FILL_THE_DISK)
    assert int(output.split()[-1]) > 15 and output.count("No space left on device") > 15


def test_writes_that_are_cut_short(project):
    project.library({"a.cu": fill("a")}, "sm_80")
    clean = clean_build(project)
    for blocks in (0, 1, 2, 4, 8, 32):
        shutil.rmtree(project / "build", ignore_errors=True)
        project.run("sh", "-c", f"ulimit -f {blocks}; exec make kernels", status=2)
        project.make()
        assert files(project / "build/embed") == clean, blocks


class Editor:
    """A project, and the things that a developer does to one."""

    def __init__(self, project, choose):
        self.project, self.choose = project, choose
        self.sources, self.numbers, self.deck = [], itertools.count(), []
        self.settings = {"targets": "host", "depends": "made/made.h", "host_flags": "@options", "cuda_flags": "--options-file options"}
        self.folder, self.offset, self.relocatable, self.more_flags = "include", 0, False, ""
        for move in (self.edit_header, self.edit_nested_header, self.edit_options_file, self.retarget_link, self.edit_generator, self.add_source):
            move()
        self.write_makefile()

    def pick(self, *options):
        return self.choose.choice(options)

    def define(self, path, name):
        return self.project.write(path, f"#define {name} {next(self.numbers):6}\n")

    def write_source(self, name):
        includes = "".join(f'#include "{header}.h"\n' for header in ("value", "linked", "made"))
        kernel = f"k{next(self.numbers) % 3}({self.pick('int', 'float')} *p)"
        self.project.write(name, f"{includes}__global__ void {kernel} {{ p[0] = VALUE + OFFSET; p[1] = NESTED; p[2] = LINKED; p[3] = MADE; p[4] = OPTION; }}\n")

    def write_makefile(self):
        flags = f"-Ifirst -I{self.folder} -isystem current -I$(CURDIR)/made -DOFFSET={self.offset} {self.more_flags}"
        settings = {**self.settings, "flags": flags, "relocatable": self.sources[0] if self.relocatable else ""}
        self.project.library(dict.fromkeys(self.sources), "sm_80", "\n".join(f"demo.{n} := {v}" for n, v in settings.items()),
                             "made/made.h: made.in ; mkdir -p made && cp $< $@")

    def edit_source(self):
        self.write_source(self.pick(*self.sources))

    def comment_source(self):
        path = self.project / self.pick(*self.sources)
        path.write_text("// a comment\n" + path.read_text())

    def add_source(self):
        name = self.pick(*sorted({"a.cu", "b.cu", "sub/a.cu", "c.cu"} - set(self.sources)))
        if not (self.project / name).exists():  # else it comes back as it was, with its old time
            self.write_source(name)
        self.sources = [*self.sources[-1:], name]

    def remove_source(self):
        self.sources = self.sources[-1:]

    def edit_header(self):
        self.project.write("include/value.h", f'#include "nested.h"\n#define VALUE {next(self.numbers)}\n')

    def edit_nested_header(self):
        self.define("include/nested.h", "NESTED")

    def edit_and_keep_the_time(self):
        before = (self.project / "include/nested.h").stat()
        os.utime(self.define("include/nested.h", "NESTED"), ns=(before.st_atime_ns, before.st_mtime_ns))

    def restore_an_older_source(self):
        self.write_source(self.sources[0])
        os.utime(self.project / self.sources[0], (1e9, 1e9))

    def hide_or_reveal_a_header(self):
        path = self.project / self.pick("first/linked.h", "linked.h")
        if path.exists():
            path.unlink()
        else:
            os.utime(self.define(path, "LINKED"), (1e9, 1e9))

    def retarget_link(self):
        release = f"release{next(self.numbers)}"
        os.utime(self.define(f"{release}/linked.h", "LINKED"), (1e9, 1e9))
        for path in ("current", "first/linked.h", "linked.h"):
            (self.project / path).unlink(missing_ok=True)
        (self.project / "current").symlink_to(release)

    def respell_a_folder(self):
        self.folder = self.pick(*sorted({"include", "./include/", "include/../include", "$(CURDIR)/include"} - {self.folder}))

    def edit_options_file(self):
        self.project.write("options", f"-DOPTION={next(self.numbers)}\n")

    def edit_generator(self):
        self.define("made.in", "MADE")

    def toggle_own_dependency_flags(self):
        self.more_flags = "" if self.more_flags else "-MMD -MP"

    def toggle_relocatable(self):
        self.relocatable = not self.relocatable

    def change_flag(self):
        self.offset = 1 - self.offset

    def change_setting(self):
        name, values = self.pick(("abi", ["", "2"]), ("config", ["", "N=1"]), ("compress", ["none", "fast", "default"]),
                                 ("ptxas_flags", ["", "-O1"]), ("share", ["exact", "all"]), ("variants", ["", "WAY=1,2", "WAY=2"]))
        self.settings[name] = self.pick(*values)

    def change_targets(self):
        self.settings["targets"] = self.pick("host", "sm_80", "sm_80 sm_86", "sm_80 compute_80 host")

    def delete_a_build_file(self):
        built = sorted(path for path in self.project.path.glob("build/**/*") if path.is_file())
        if built:
            self.pick(*built).unlink()

    def edit_during_a_build(self):
        self.edit_header()
        with held_make(self.project):
            self.edit_and_keep_the_time()

    def run_two_makes(self):
        self.edit_header()
        with held_make(self.project, self.pick("*", "*.image.*")):
            self.edit_nested_header()
            second = second_make(self.project)
        assert second.wait() == 0

    def edit(self):
        """Makes every move once, in a random order, before it repeats one."""
        if not self.deck:
            self.deck = [
                self.edit_source, self.comment_source, self.add_source, self.remove_source, self.edit_header, self.edit_nested_header,
                self.edit_and_keep_the_time, self.restore_an_older_source, self.hide_or_reveal_a_header, self.retarget_link,
                self.respell_a_folder, self.edit_options_file, self.edit_generator, self.toggle_own_dependency_flags,
                self.toggle_relocatable, self.change_flag, self.change_setting, self.change_setting, self.change_targets,
                self.delete_a_build_file, self.edit_during_a_build, self.run_two_makes]
            self.choose.shuffle(self.deck)
        move = self.deck.pop()
        move()
        self.write_makefile()
        return move.__name__


def test_random_edits_leave_the_build_equal_to_a_clean_one(project):
    """A build follows each move, since a second move would often hide that the first was missed."""
    editor, history = Editor(project, random.Random(int(os.environ.get("KILN_TEST_SEED", 8)))), []
    project.make()
    for _ in range(int(os.environ.get("KILN_TEST_EDITS", 22))):
        history.append(editor.edit())
        project.make()
        assert files(project / "build/embed") == clean_build(project), history
        project.make("-q", "kernels")


@pytest.mark.parametrize("command", ["pack --compress fast -o out/p.kiln k.ptx", "rewrite k.ptx --hide ns::* -o out/k.ptx",
                                     "extract p.kiln -o out", "verify p.kiln", "inspect --json p.kiln"], ids=lambda text: text.split()[0])
def test_each_allocation_of_a_command_may_fail(project, mishap, command):
    project.write("k.ptx", PTX.format(name="_ZN2ns1kEj").replace(".entry", ".visible .entry"))
    project.run("kiln", "pack", "-o", "p.kiln", "k.ptx")
    (project / "out").mkdir()
    printed, written = project.run("kiln", *command.split()), files(project / "out")
    for number in itertools.count(1):
        for path in (project / "out").iterdir():
            path.unlink()
        open(mishap["MISHAP_LOG"], "w").close()
        done = subprocess.run(["kiln", *command.split()], cwd=project.path, capture_output=True, text=True,
                              env={**os.environ, **mishap, "MISHAP_ALLOCATION": str(number)})
        left = {path.name: path.read_bytes() for path in (project / "out").iterdir()}
        if done.returncode == 0:
            # inspect lists an image that it cannot read, with the reason.
            assert (done.stdout, left) == (printed, written) or "out of host memory" in done.stdout, number
        else:
            assert done.returncode == 1 and "memory" in done.stderr.lower() and left in ({}, written), (number, done.stderr)
        if not os.path.getsize(mishap["MISHAP_LOG"]):
            break
    assert number > 10
