"""Follows a page of the manual as a reader would: saves the files that it prints, and runs its commands."""

import re

from harness import NO_DRIVERS, ROOT

# A file is a block below a line that holds only its name. Inline code counts where it is a command.
PIECE = re.compile(
    r"(?:^`(?P<name>[^`\s]+)`:\n\n)?^```(?P<language>\w*)\n(?P<text>.*?)^```$(?:\s+(?:It|That|This) prints\s+`(?P<printed>[^`]+)`)?"
    r"|`(?P<inline>[^`]+)`(?:\s+prints\s+`(?P<inline_printed>[^`]+)`)?", re.M | re.S)


def pieces(page):
    return list(PIECE.finditer((ROOT / page).read_text()))


def first_project(project):
    """The README's saxpy.cu, Makefile and app.c."""
    for piece in [piece for piece in pieces("README.md") if piece["name"]][:3]:
        project.write(piece["name"], piece["text"])
    return project


def shell(project, script, printed=None):
    output = project.run("bash", "-euo", "pipefail", "-c", script, env={**NO_DRIVERS, "MAKEFLAGS": "-j2"})
    assert printed is None or printed in output.splitlines(), f"{script} did not print {printed}:\n{output}"


def follow(project, piece):
    """Saves or runs one block. There is no third kind, so none goes untried."""
    if piece["name"]:
        project.write(piece["name"], piece["text"])
    else:
        assert piece["language"] == "sh", f"put its file's name above this block, or mark it as sh:\n{piece['text']}"
        shell(project, piece["text"], piece["printed"])
