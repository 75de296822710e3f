"""How setuptools builds kiln's wheel: `make python` does the work. pyproject.toml names these classes."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from setuptools import Distribution, Extension
from setuptools.command.build_ext import build_ext
from setuptools.command.editable_wheel import editable_wheel
from setuptools.command.sdist import sdist

ROOT = Path(__file__).resolve().parents[3]
VERSION = re.findall(r'#define KILN_VERSION "(.*)"', (ROOT / "runtime/kiln.h").read_text())[0]
SOURCES = "CMakeLists.txt LICENSE Makefile README.md kiln.mk docs embed examples kernels mk runtime tests tools".split()

# The command is in setuptools or in `wheel`, depending on their versions.
bdist_wheel: Any = Distribution().get_command_class("bdist_wheel")


class BuildWithMake(build_ext):
    def run(self) -> None:
        # Relative, since Make takes no blanks in a path. A newer compiler's warnings must not stop a user's build.
        build = os.path.relpath(self.build_temp, ROOT)
        environment = {"CFLAGS": "-O2", **os.environ}
        subprocess.run(["make", f"-j{len(os.sched_getaffinity(0))}", "python", f"BUILD={build}", f"PYTHON={sys.executable}", "WARNINGS="],
                       cwd=ROOT, env=environment, check=True)
        package = Path(self.build_lib, "kiln")
        shutil.rmtree(package, ignore_errors=True)
        shutil.copytree(ROOT / build / "python/kiln", package, ignore=shutil.ignore_patterns("__pycache__"))

    def get_source_files(self) -> list[str]:
        return []


class StableAbiWheel(bdist_wheel):
    def initialize_options(self) -> None:
        super().initialize_options()
        self.distribution.ext_modules = [Extension("kiln._native", [], py_limited_api=True)]
        self.py_limited_api = "cp311"


class WholeSource(sdist):
    def make_release_tree(self, base_dir: str, files: list[str]) -> None:
        super().make_release_tree(base_dir, files)
        for name in SOURCES:
            if (ROOT / name).is_dir():
                shutil.copytree(ROOT / name, Path(base_dir, name), dirs_exist_ok=True, copy_function=self._copy_if_absent,
                                ignore=shutil.ignore_patterns("build", "target", "__pycache__"))
            else:
                self._copy_if_absent(str(ROOT / name), os.path.join(base_dir, name))

    @staticmethod
    def _copy_if_absent(source: str, destination: str) -> None:
        """setuptools has made hard links to some of the files."""
        if not os.path.exists(destination):
            shutil.copy2(source, destination)


class NoEditableWheel(editable_wheel):
    def run(self) -> None:
        raise SystemExit("kiln has no editable installation; run `make python`, and put build/python on PYTHONPATH")
