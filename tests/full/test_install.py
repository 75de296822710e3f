"""Each way of getting kiln, followed by an outside project. Nothing here touches the system's folders."""

import functools
import os
import re
import shutil
import tarfile

import pytest

from harness import BUILD, NO_DRIVERS, ROOT, Project, need, run
from manual import first_project, pieces

QUICK = {"CFLAGS": "-O0"}
GIT = ["git", "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "protocol.file.allow=always"]


@pytest.fixture(scope="module", autouse=True)
def no_other_kiln(prefix):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", os.environ["PATH"].replace(f"{prefix}/bin:", ""))
        patch.delenv("PKG_CONFIG_PATH")
        yield


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    return run("make", "-s", "dist", f"BUILD={tmp_path_factory.mktemp('dist')}", cwd=ROOT).splitlines()[-1]


def unpack(tarball, folder):
    run("tar", "-xf", tarball, "-C", folder)
    return next(folder.glob("kiln-*"))


@pytest.fixture(scope="module")
def url(tarball, tmp_path_factory):
    """A repository of the working tree, so that what is not committed yet is tested too."""
    need("git")
    source = unpack(tarball, tmp_path_factory.mktemp("repository"))
    for command in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "All"]):
        run(*GIT, *command, cwd=source)
    return f"file://{source}"


@pytest.fixture(scope="module")
def from_tarball(tarball, tmp_path_factory):
    """A folder with an installation and a Debian package, whose sources are gone."""
    folder = tmp_path_factory.mktemp("tarball")
    source = unpack(tarball, folder)
    run("make", "-j2", "install", f"PREFIX={folder}/my prefix", cwd=source, env=QUICK)
    run("make", "dist", *(["deb"] if shutil.which("dpkg-shlibdeps") else []), cwd=source, env=QUICK)
    for product in (*source.glob("build/*.deb"), *source.glob("build/*.tar.gz")):
        shutil.move(product, folder)
    shutil.rmtree(source)
    return folder


def check_outside_project(project, prefix):
    env = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    first_project(project).make("app", "demo.targets=host", env=env)
    assert project.run("./app", env=NO_DRIVERS) == "11 22 33 44\n"


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


def test_from_the_tarball(from_tarball, project):
    check_outside_project(project, from_tarball / "my prefix")


def test_the_tarball_holds_the_sources_and_remakes_itself(tarball, from_tarball):
    with tarfile.open(tarball) as archive:
        names = {name.split("/", 1)[1] for name in archive.getnames()}
    assert {"LICENSE", "Makefile", "runtime/kiln.h"} < names and not any(name.startswith(("build/", ".git/")) for name in names)
    run("cmp", tarball, *from_tarball.glob("*.tar.gz"))


def test_from_the_debian_package(from_tarball, project, tmp_path):
    need("dpkg-shlibdeps")
    (package,) = from_tarball.glob("*.deb")
    root = tmp_path / "root"
    for folder in ("info", "updates"):
        (root / "var/lib/dpkg" / folder).mkdir(parents=True)
    (root / "var/lib/dpkg/status").touch()
    # The root is empty, so the dependencies are held against this machine's packages instead.
    dpkg = ["dpkg", f"--root={root}", f"--log={tmp_path}/log", "--force-depends,not-root,bad-path"]
    depends = run("dpkg-deb", "--field", package, "Depends").strip()
    assert "libc6" in depends and not re.search("cuda|hip|nvidia", depends)
    run("dpkg-checkbuilddeps", "-I", "-d", depends, os.devnull)
    run(*dpkg, "--install", package)
    assert run(*dpkg, "--verify", "kiln") == "" and (root / "usr/share/man/man1/kiln.1.gz").exists()
    check_outside_project(project, root / "usr")
    run(*dpkg, "--purge", "kiln")
    assert files_in(root / "usr") == []


def test_from_a_git_url(url, project, tmp_path):
    run(*GIT, "clone", url, tmp_path / "clone")
    run("make", "-j2", "install", f"PREFIX={tmp_path}/prefix", cwd=tmp_path / "clone", env=QUICK)
    shutil.rmtree(tmp_path / "clone")
    check_outside_project(project, tmp_path / "prefix")


def test_as_a_submodule(url, tmp_path):
    project = first_project(Project(tmp_path / "my project"))
    project.run(*GIT, "init")
    project.run(*GIT, "submodule", "add", url, "third_party/kiln")
    (text,) = [piece["text"] for piece in pieces("docs/install.md") if piece["language"] == "make"]
    project.write("Makefile", text.replace("sm_80 gfx90a ", "") + "clean:\n\trm -rf build app\n")
    project.make("clean")
    assert not (project / "build").exists()
    project.run("make", "-j2", env=QUICK)
    assert project.run("./app", env=NO_DRIVERS) == "11 22 33 44\n"
    project.run("make", "-q")
    assert project.run("git", "-C", "third_party/kiln", "status", "--short", "--ignored") == ""
    project.make("kiln-matrix", "KILN_MATRIX_TARGETS=host")
    assert [path.name for path in sorted(project.path.glob("build/matrix/default/*"))] == ["embed", "kiln"]
    main = project / "third_party/kiln/tools/main/main.c"
    main.write_text(main.read_text().replace('"kiln " KILN_VERSION', '"updated"'))
    assert "COMPILE" in project.run("make", "-j2", env=QUICK)
    assert project.run("build/kiln-prefix/bin/kiln", "--version") == "updated\n"


def test_with_fetchcontent(url, project):
    need("cmake"), need("ninja")
    first_project(project).write("CMakeLists.txt", f"""cmake_minimum_required(VERSION 3.20)
project(p C)
include(FetchContent)
FetchContent_Declare(kiln GIT_REPOSITORY {url} GIT_TAG main)
FetchContent_MakeAvailable(kiln)
kiln_add_library(demo SOURCES saxpy.cu TARGETS host)
add_executable(app app.c)
target_link_libraries(app PRIVATE demo)
""")
    project.run("cmake", "-B", "out", "-G", "Ninja", env=QUICK)
    project.run("ninja", "-C", "out")
    assert project.run("out/app", env=NO_DRIVERS) == "11 22 33 44\n"
    assert "no work to do" in project.run("ninja", "-C", "out")


def test_upgrading_and_uninstalling_touch_only_kilns_files(tmp_path):
    make = ["make", "-C", ROOT, "-o", "all", f"BUILD={BUILD}", f"DESTDIR={tmp_path}/it's staged", "PREFIX=/opt/x"]
    root = tmp_path / "it's staged/opt/x"
    others = ["bin/other", "share/kiln/mine.mk", "share/man/man1/kiln-other.1"]
    for name in [*others, "share/kiln/old/gone.mk"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    (root / "share/kiln/installed-files").write_text("share/kiln/old/gone.mk\n")
    run(*make, "install")
    assert (root / "lib/libkiln.so").resolve().name == "libkiln.so.0" and not (root / "share/kiln/old").exists()
    run(*make, "uninstall", "BUILD=absent")
    assert files_in(root) == others and not (root / "lib/cmake").exists()
    assert "is not installed in" in run(*make, "uninstall", status=2)


def test_a_tilde_in_the_prefix_is_the_home_folder(tmp_path):
    run("make", "-C", ROOT, "-o", "all", f"BUILD={BUILD}", "PREFIX=~/x", "install", env={"HOME": tmp_path})
    assert (tmp_path / "x/bin/kiln").exists()


@functools.lru_cache
def commands_and_options(prefix):
    """Each option that a command's help names and its parser accepts."""
    kiln = prefix / "bin/kiln"
    names = re.findall(r"^  ([a-z]\S*) ", run(kiln, "--help"), re.M)
    assert {"inspect", "rewrite"} < set(names)
    return {name: {option for option in re.findall(r"(?<![\w-])--[a-z][-a-z]*", run(kiln, name, "--help"))
                   if f"unknown option '{option}'" not in run(kiln, name, option, "--wrong", "--wrong", status=2)}
            for name in names}


def test_every_command_has_a_man_page(prefix):
    pages = prefix / "share/man/man1"
    assert run(need("mandoc"), "-Tlint", "-Wwarning", *pages.iterdir()) == ""
    overview = re.sub(".\b", "", run("mandoc", "-Tascii", pages / "kiln.1"))
    for name in commands_and_options(prefix):
        text = re.sub(".\b", "", run("mandoc", "-Tascii", pages / f"kiln-{name}.1"))
        words = run(prefix / "bin/kiln", name, "--help").replace("`", "").split()[1:]
        assert f"kiln-{name}(1)" in overview and all(word.rstrip(".") in text for word in words), name


def complete(shell, prefix, *words):
    share = prefix / "share"
    if shell == "bash":
        script = 'source "$0"; COMP_WORDS=(kiln "$@"); COMP_CWORD=$#; _kiln; printf "%s\\n" "${COMPREPLY[@]}"'
        return run("bash", "-c", script, share / "bash-completion/completions/kiln", *words).split()
    if shell == "zsh":  # its completion system runs only at a terminal, so its three entry points are stood in for
        script = ('compadd() { print -l -- ${(M)@[2,-1]:#$PREFIX*} }; _describe() { compadd -- ${${(P)2}%%:*} }; _files() {}\n'
                  'words=(kiln "$@") CURRENT=$(($# + 1)) PREFIX=$@[-1]; source $0')
        return run(need("zsh"), "-fc", script, share / "zsh/site-functions/_kiln", *words).split()
    script = f"function kiln; end; source $argv[1]; complete -C 'kiln {' '.join(words)}'"
    output = run(need("fish"), "--no-config", "-c", script, share / "fish/vendor_completions.d/kiln.fish")
    return [line.split("\t")[0] for line in output.splitlines()]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_completion(prefix, shell):
    commands = commands_and_options(prefix)
    assert set(commands) <= set(complete(shell, prefix, ""))
    assert complete(shell, prefix, "insp") == ["inspect"] and complete(shell, prefix, "--pr") == ["--print-makefile"]
    assert "--hide" in commands["rewrite"]
    for name, options in commands.items():
        assert set(complete(shell, prefix, name, "--")) == options | {"--help"}, name
