"""Builds programs against the drop-in stubs."""

import re
import shlex

from harness import TESTS, cuda_root, need, run

SOURCES = TESTS / "programs/stubs"


def flags(*packages):
    return shlex.split(run("pkg-config", "--cflags", "--libs", *packages))


def needed(path):
    return set(re.findall(r"\(NEEDED\).*\[(.*)\]", run("readelf", "-d", path)))


def cuda_user(project, *options, output="cuda_user"):
    include = need(cuda_root() / "include/nvrtc.h").parent
    project.run("cc", "-std=c11", "-Wall", "-Werror", "-isystem", include, *options, SOURCES / "cuda_user.c",
                *flags("kiln-cuda", "kiln-nvrtc"), "-o", output)
    return project / output


def nvrtc_library():
    return need(*sorted(cuda_root().glob("lib*/libnvrtc.so.*")) or ["libnvrtc.so"])
