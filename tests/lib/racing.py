"""Holds a build up just after one of its compilers has run, so that a test can act at that moment."""

import contextlib
import subprocess
import time
from collections.abc import Iterator

from harness import Project

LAUNCHER = """#!/bin/sh
"$@" || exit
case "$*" in $HOLD) [ ! -e was-held ] || exit 0;; *) exit 0;; esac
touch was-held; mkdir held
for _ in $(seq 2400); do [ -d held ] || exit 0; sleep 0.05; done
exit 1
"""


@contextlib.contextmanager
def held_make(project: Project, command: str = "*") -> Iterator[subprocess.Popen]:
    """Runs the block once the first compiler whose command line matches the shell pattern has finished.

    Gives the make's process. A make that runs no such compiler has ended by then."""
    project.write("hold", LAUNCHER).chmod(0o755)
    (project / "was-held").unlink(missing_ok=True)
    with subprocess.Popen(["make", "-s", "kernels", "KILN_LAUNCHER=./hold", f"HOLD={command}"], cwd=project.path) as make:
        while make.poll() is None and not (project / "held").exists():
            time.sleep(0.02)
        try:
            yield make
        finally:
            with contextlib.suppress(FileNotFoundError):
                (project / "held").rmdir()
    assert make.returncode == 0


def second_make(project: Project) -> subprocess.Popen:
    """Starts another make, and returns when it has ended or is waiting for a step of the first."""
    make = subprocess.Popen(["make", "-s", "kernels"], cwd=project.path)
    while make.poll() is None and not waits_for_a_lock(project):
        time.sleep(0.02)
    return make


def waits_for_a_lock(project: Project) -> bool:
    inodes = [f":{path.stat().st_ino} " for path in project.path.glob("build/**/kiln.lock")]
    with open("/proc/locks") as locks:
        return any("->" in line and inode in line for line in locks for inode in inodes)
