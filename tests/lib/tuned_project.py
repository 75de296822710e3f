"""A project that tunes tests/programs/kernels/tuned."""

import re

from harness import TESTS

SOURCE = TESTS / "programs/kernels/tuned/work.cu"
RULES = f"""
tuner: {TESTS}/programs/tuner.c build/embed/libdemo.a build/embed/demo.h
\t$(CC) -Ibuild/embed $(wordlist 1,2,$^) $(shell pkg-config --cflags --libs kiln-tune) -o $@
"""


def build_tuner(project, targets, ways):
    project.library({"work.cu": SOURCE.read_text()}, targets, f"demo.variants := WAY={ways}\ndemo.tuning := demo.tuning", RULES)
    return project.make("tuner")


def tune(project, *arguments, **options):
    return project.run("kiln", "tune", "tuner", "-o", "demo.tuning", *arguments, **options)


def verdicts(project):
    """The last one for each variant: "time", or the reason against it."""
    lines = re.findall(r"^ +(time|rejected) WAY=(\d) (.*)", (project / "demo.tuning").read_text(), re.M)
    return {int(way): "time" if kind == "time" else rest for kind, way, rest in lines}
