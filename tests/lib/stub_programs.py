"""Builds programs against the drop-in stubs."""

import re
import shlex
from pathlib import Path

from harness import TESTS, TOOLS, cuda_root, need, run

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


def real_hip(version):
    """HIP 7's needs a newer glibc than Debian 12's, and serves only as a list of symbols."""
    multiarch = run("cc", "-print-multiarch").strip()
    folder = {5: Path("/usr/lib", multiarch), 6: TOOLS / "hip6/lib", 7: TOOLS / "rocm7/lib" / multiarch}[version]
    return need(folder / f"libamdhip64.so.{version}")
