"""Building for other platforms, and running the result under Wine or qemu."""

import contextlib
import fcntl
import os
import shlex
import subprocess
from pathlib import Path

import pytest

from harness import BUILD, ROOT, STRICT, TESTS, TOOLS, need, run

DARWIN = TOOLS / "zig/lib/zig/libc"
COMPILERS = {
    "x86_64-windows": ["x86_64-w64-mingw32-gcc"],
    "aarch64-linux": ["aarch64-linux-gnu-gcc"],
    "aarch64-macos": ["clang-19", "--target=arm64-apple-macos13", "-fuse-ld=lld", "-nostdlibinc", "-Qunused-arguments",
                      f"-isystem{DARWIN}/include/any-macos-any", f"-L{DARWIN}/darwin"],
}


class Platform:
    """An installed loader for another platform, with the compiler that links against it."""

    def __init__(self, name, prefix):
        self.name, self.cc, self.lib = name, COMPILERS[name], prefix / "lib" / name
        self.flags = shlex.split(run("pkg-config", "--cflags", "--libs", "kiln", env={"PKG_CONFIG_PATH": self.lib / "pkgconfig"}))

    def link(self, project, *inputs, output, archives=("build/embed/libdemo.a",), **options):
        return project.run(*self.cc, "-std=c11", *STRICT, "-D_GNU_SOURCE", "-Ibuild/embed", f"-I{TESTS}/programs",
                           *inputs, *archives, *self.flags, "-o", output, **options)


@contextlib.contextmanager
def installed(name, prefix):
    """Installs kiln with that platform's loader, beside any that `prefix` has, and puts it first on the path."""
    need(COMPILERS[name][0])
    need(TOOLS / name / "include/zstd.h", TOOLS / name / "Library/include/zstd.h")
    if name.endswith("macos"):
        need(DARWIN)
    names = [name, *(other for other in COMPILERS if other != name and (prefix / "lib" / other).exists())]
    make = ["make", "-C", ROOT, f"BUILD={BUILD}", f"CROSS={' '.join(names)}"]
    with open(ROOT / BUILD / "cross.lock", "w") as lock:  # test files run side by side, and share the build folder
        fcntl.flock(lock, fcntl.LOCK_EX)
        run(*make, "-j2", f"loader-{name}")
        run(*make, "install", f"PREFIX={prefix}", "-o", "all")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", f"{prefix}/bin", prepend=os.pathsep)
        yield Platform(name, prefix)


def windows_path(path):
    return "Z:" + str(path).replace("/", "\\")


class Wine:
    """A Windows of its own in `folder`, whose PATH has zstd's and liblzma's DLLs."""

    def __init__(self, folder):
        self.wine, self.server = need("wine"), need("wineserver")
        self.system32 = Path(folder) / "drive_c/windows/system32"
        self.env = {"WINEPREFIX": str(folder), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
                    "WINEPATH": windows_path(TOOLS / "x86_64-windows/Library/bin"), "LC_ALL": "C.UTF-8"}

    def _aside(self, *command):
        """Wine's services outlive the command, and would keep a pipe open."""
        subprocess.run(command, env={**os.environ, **self.env}, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL,
                       stderr=subprocess.DEVNULL, check=True, timeout=600)

    def __enter__(self):
        self._aside(self.server, "-p300")
        self._aside(self.wine, "wineboot", "--init")
        return self

    def __exit__(self, *_):
        self._aside(self.server, "-k")

    def run(self, *command, env=None, **options):
        return run(self.wine, *command, env={**self.env, **(env or {})}, **options)


def qemu(*command, env=None, **options):
    libraries = ["-L", "/usr/aarch64-linux-gnu", "-E", f"LD_LIBRARY_PATH={TOOLS}/aarch64-linux/lib"]
    return run(need("qemu-aarch64"), *libraries, *command, env=env, **options)
