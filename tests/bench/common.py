"""Running and timing programs, and the rows of a report."""

import os
import resource
import shlex
import shutil
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

BENCH = Path(__file__).resolve().parent
PREFIX = Path(os.environ.get("KILN_PREFIX", "build")).resolve()
KILN = PREFIX / "bin/kiln"
WORK = PREFIX / "bench"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
TOOLS = Path(os.environ.get("KILN_TOOLS") or CACHE / "kiln")
JOBS = f"-j{len(os.sched_getaffinity(0))}"


class Unavailable(Exception):
    """A benchmark cannot run here. The message says why."""


@dataclass
class Row:
    """kiln beside its peer. Less is better for both. With no peer, `peer` is 0."""

    measure: str
    unit: str
    kiln: float
    peer: float = 0
    peer_name: str = ""


@dataclass
class Cost:
    cpu: float
    wall: float
    output: str


def timed(*command: str | Path, cwd: Path | None = None) -> Cost:
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}
    environment["PKG_CONFIG_PATH"] = str(PREFIX / "lib/pkgconfig")
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    done = subprocess.run([str(word) for word in command], cwd=cwd, env=environment, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False)
    wall, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    if done.returncode:
        raise RuntimeError(f"{shlex.join(done.args)} failed:\n{done.stdout[-3000:]}")
    return Cost(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, wall, done.stdout)


def tool(*candidates: str | Path) -> str:
    for candidate in candidates:
        if found := shutil.which(str(candidate)):
            return found
    raise Unavailable(f"{candidates[0]} is not installed")


def nvcc() -> str:
    return tool("nvcc", "/usr/local/cuda/bin/nvcc", TOOLS / "cuda13/bin/nvcc")


def kiln_flags() -> list[str]:
    return shlex.split(timed("pkg-config", "--cflags", "--libs", "kiln").output)
