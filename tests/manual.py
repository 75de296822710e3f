"""Follows a page of the manual as a reader would: saves the files that it prints, and runs its commands."""

import re

from harness import ROOT

BLOCK = re.compile(r"(?:^`(?P<name>[^`\s]+)`:\n\n)?^```(?P<language>\w*)\n(?P<text>.*?)^```$", re.M | re.S)


def blocks(page):
    return list(BLOCK.finditer((ROOT / page).read_text()))


def first_project(project):
    """The README's saxpy.cu, Makefile and app.c."""
    for block in [block for block in blocks("README.md") if block["name"]][:3]:
        project.write(block["name"], block["text"])
    return project
