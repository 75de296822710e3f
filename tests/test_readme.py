"""The README's first project, exactly as it is printed."""

import re

from harness import NO_DRIVERS, ROOT, inspect, need_targets


def test_the_first_project(project):
    files = re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", (ROOT / "README.md").read_text(), re.M | re.S)
    assert [name for name, _ in files] == ["saxpy.cu", "Makefile", "app.c"]
    need_targets("sm_80 gfx90a")
    for name, text in files:
        project.write(name, text)
    project.run("make", "-j2")
    assert project.run("./app", env=NO_DRIVERS) == "11 22 33 44\n"
    assert {"sm_90a", "gfx90a"} < {image["target"] for image in inspect(project / "app")[0]["images"]}
    assert not re.search("cuda|hip|kiln|stdc", " ".join(re.findall("NEEDED.*", project.run("readelf", "-d", "app"))))
