"""Every command and code block of the README, exactly as printed."""

import re

from harness import BUILD, NO_DRIVERS, ROOT, inspect, need_targets, run
from manual import first_project, follow, pieces, shell

# These hold this very test, or take minutes, so .ci/run runs them itself.
IN_CI = set(re.findall(r"^make (?:-j.*\" )?([-\w]+)", (ROOT / ".ci/run").read_text(), re.M))
BENCHMARKS = {"bench", "bench-gpu"}


def in_checkout(line, home):
    goal = re.match(r"make ([-\w]+)\s*(#|$)", line)
    if goal and goal[1] in BENCHMARKS:
        assert re.search(rf"^{goal[1]}:", (ROOT / "Makefile").read_text(), re.M)
    elif not (goal and goal[1] in IN_CI):
        # A command that leaves PREFIX out must not reach /usr/local.
        run("bash", "-ec", line, cwd=ROOT, env={"HOME": home, "DESTDIR": home / "root", "BUILD": BUILD})


def test_the_readme(project, tmp_path):
    need_targets("sm_80 gfx90a")
    assert {"demo", "test", "test-all", "test-gpu"} <= IN_CI
    checkout_goals = "|".join([*IN_CI, *BENCHMARKS, "install", "uninstall", "dist", "deb"])
    begun, results, waiting = False, [], []
    for piece in pieces("README.md"):
        begun = begun or bool(piece["name"])
        command = " ".join((piece["inline"] or "").split())
        if piece["language"] == "sh" and not begun:
            for line in piece["text"].splitlines():
                in_checkout(line, tmp_path)
        elif not command:
            follow(project, piece)
        elif re.fullmatch(r"kiln [a-z][-a-z]*", command):  # a command's name
            run(*command.split(), "--help")
        elif re.match(rf"make ({checkout_goals})( |$)", command) or (command == "make" and not begun):
            in_checkout(command, tmp_path)
        elif command == "make kernels" and not begun:  # the first project has not been written yet
            waiting.append(command)
        elif re.match(r"(make|kiln|cmake) |\./", command):
            shell(project, command, piece["inline_printed"])
            results.append(piece["inline_printed"])
    for command in waiting:
        project.run(*command.split())
    assert "11 22 33 44" in results
    assert list(tmp_path.glob("root/**/.local/bin/kiln"))


def test_the_first_project_holds_every_vendor_and_needs_none(project):
    need_targets("sm_80 gfx90a")
    first_project(project).run("make", "-j2")
    assert project.run("./app", env=NO_DRIVERS) == "11 22 33 44\n"
    assert {"sm_90a", "gfx90a"} < {image["target"] for image in inspect(project / "app")[0]["images"]}
    assert not re.search("cuda|hip|kiln|stdc", " ".join(re.findall("NEEDED.*", project.run("readelf", "-d", "app"))))
