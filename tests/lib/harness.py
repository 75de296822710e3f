"""What the tests share: running programs, finding witnesses, and a user's project."""

import functools
import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
TESTS = ROOT / "tests"
BUILD = os.environ.get("KILN_TEST_BUILD", "build")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
TOOLS = Path(os.environ.get("KILN_TOOLS") or CACHE / "kiln")
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Werror"]
NO_DRIVERS = {"KILN_CUDA_LIBRARY": "/absent/libcuda.so.1", "KILN_HIP_LIBRARY": "/absent/libamdhip64.so"}


def run(*command, status=0, cwd=None, env=None, timeout=900):
    """Returns stdout and stderr together. `status` is the exit status to expect, or a tuple of them.

    None takes any status and "fail" any but 0, but neither takes a crash or a hang, even behind a shell or `timeout`.
    """
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=timeout,
    )
    if status in (None, "fail"):
        expected = (status == "fail") <= done.returncode < 124 or done.returncode in (127, 255)
    else:
        expected = done.returncode in (status if isinstance(status, tuple) else (status,))
    assert expected, f"{shlex.join(done.args)} exited with {done.returncode}:\n{done.stdout}"
    return done.stdout


def need(*candidates):
    """The first of these programs or files that exists. Skips the test if none does."""
    for candidate in candidates:
        found = shutil.which(str(candidate)) or (os.path.isabs(candidate) and os.path.exists(candidate) and candidate)
        if found:
            return Path(found)
    pytest.skip(f"{candidates[0]} is not installed; `make test-all` sets it up where it can")


def cuda_tool(name):
    return need(name, f"/usr/local/cuda/bin/{name}", TOOLS / "cuda13/bin" / name, TOOLS / "cuda-tools/bin" / name)


@functools.lru_cache
def cuda_home():
    """The toolkit behind nvcc, which may be a wrapper script anywhere, so nvcc itself is asked."""
    plan = run(cuda_tool("nvcc"), "--dryrun", "-E", "-x", "cu", os.devnull)
    return Path(re.search(r"^#\$ _HERE_=(.*)$", plan, re.M)[1]).resolve().parent


def cuda_root():
    """The folder with the toolkit's include/ and lib/."""
    return next(path for path in (*cuda_home().glob("targets/*"), cuda_home()) if (path / "include/cuda.h").exists())


def need_targets(targets):
    for target in targets.split():
        if target.startswith(("sm_", "compute_")):
            cuda_tool("nvcc")
        elif target.startswith("gfx"):
            need("hipcc")
            if not target.startswith(("gfx90", "gfx103")):
                need("clang-19")
                need(TOOLS / "rocm/lib/amdgcn/bitcode/ockl.bc")


@functools.lru_cache
def kiln_flags():
    return shlex.split(run("pkg-config", "--cflags", "--libs", "kiln"))


@functools.lru_cache
def _ask_the_build(goal):
    return run("make", "-s", "--no-print-directory", f"BUILD={BUILD}", goal, cwd=ROOT).split()


def loader_sources():
    """For a test that builds the loader its own way, such as with a sanitizer."""
    return [ROOT / name for name in _ask_the_build("loader-sources")]


def runtime_includes():
    return [f"-I{ROOT / flag[2:]}" for flag in _ask_the_build("source-includes") if flag.startswith("-Iruntime")]


def inspect(path):
    return json.loads(run("kiln", "inspect", "--json", path))["packs"]


def bindings(path):
    """Each symbol's ELF binding, or UNDEFINED, as readelf sees it."""
    found = {}
    for line in run("readelf", "-sW", path).splitlines():
        match = re.match(r"\s*\d+: \w+\s+\w+ .*?\b(LOCAL|GLOBAL|WEAK)\b.* (\S+) (\S+)$", line)
        if match:
            found[match[3]] = "UNDEFINED" if match[2] == "UND" else match[1]
    return found


def fill(name, value=1):
    return f"__global__ void {name}(int *out) {{ out[threadIdx.x] = {value}; }}\n"


class Project:
    """A folder outside the checkout, with a Makefile such as a user writes."""

    def __init__(self, path):
        self.path = path
        path.mkdir(parents=True)

    def __truediv__(self, name):
        return self.path / name

    def write(self, name, contents):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return path

    def library(self, sources, targets, more="", after=""):
        """`sources` maps names to contents, or to None for a file that is there already."""
        need_targets(targets)
        for name, contents in sources.items():
            if contents is not None:
                self.write(name, contents)
        self.write(
            "Makefile",
            f"KILN_LIBS := demo\ndemo.sources := {' '.join(map(str, sources))}\n"
            f"demo.targets := {targets}\n{more}\ninclude $(shell kiln --print-makefile)\n{after}\n",
        )
        return self

    def run(self, *command, **options):
        return run(*command, cwd=self.path, **options)

    def make(self, *arguments, **options):
        return self.run("make", "-j2", *(arguments or ["kernels"]), **options)

    def pack(self, name="demo"):
        return inspect(self / f"build/embed/{name}.kiln")[0]

    def link(self, *inputs, output="app", compiler="cc", libraries=("demo",)):
        standard = "-std=c++17" if "++" in str(compiler) else "-std=c11"
        archives = [f"build/embed/lib{name}.a" for name in libraries]
        self.run(compiler, standard, *STRICT, "-D_GNU_SOURCE=1", "-Ibuild/embed", f"-I{TESTS}/programs",
                 *inputs, *archives, *kiln_flags(), "-lm", "-o", output)
        return self / output

    def double(self, vendor, devices):
        """Builds a driver double, and returns the environment in which a program gets it."""
        flags = ["-isystem", cuda_root() / "include"] if vendor == "cuda" else ["-D__HIP_PLATFORM_AMD__"]
        if vendor == "hip":
            need("/usr/include/hip/hip_runtime_api.h")
        library = self / f"{vendor}.so"
        if not library.exists():
            self.run("cc", "-std=c11", "-Wall", "-Werror", "-shared", "-fPIC", *flags, TESTS / f"doubles/{vendor}.c", "-o", library)
        return {**NO_DRIVERS, f"KILN_{vendor.upper()}_LIBRARY": library, "DOUBLE": library, "DOUBLE_DEVICES": devices}

    def example(self, name):
        shutil.copytree(ROOT / "examples" / name, self.path, dirs_exist_ok=True)
        return self

    def program(self, body, before="", **options):
        """Builds `body` as main(), with `device` open and `one` a launch of one thread."""
        self.write("app.c", f"""{before}
#include "demo.h"
#include "expect.h"
int main(void) {{
    kiln_device *device;
    kiln_launch_config one = {{{{1, 1, 1}}, {{1, 1, 1}}, 0, NULL, NULL, 0}};
    (void)one;
    OK(demo_check());
    OK(kiln_device_open("host", &device));
    {body}
    return 0;
}}
""")
        return self.link("app.c", **options)


def conformance_library(project, targets):
    """The kernels of tests/programs/kernels, which tests/programs/conformance.c runs on any device."""
    sources = {TESTS / "programs/kernels" / name: None for name in ("signatures.cu", "semantics.cu")}
    project.library(sources, targets, "demo.exports := tally").make()
    return project.link(TESTS / "programs/conformance.c", f"-I{TESTS}/programs/kernels", "-Wno-psabi")


def scenarios(source):
    """The names of a test program's scenarios."""
    return re.findall(r"SCENARIO\((\w+)\)", source.read_text())


def demo_make(project, prefix, *arguments):
    """Runs kernels/Makefile, with everything that it builds in the project's folder."""
    return run("make", f"-j{os.cpu_count()}", "-f", "kernels/Makefile", f"KILN_PREFIX={prefix}",
               f"KILN_BUILD={project / 'build'}", *arguments, cwd=ROOT)
