"""Builds the Python package for the interpreter that runs the tests."""

import fcntl
import importlib
import sys

from harness import BUILD, ROOT, run

PIP = [sys.executable, "-m", "pip", "--isolated", "--no-cache-dir", "--disable-pip-version-check"]


def package_path():
    """The folder for PYTHONPATH. Test files that run side by side take turns to build it."""
    with open(ROOT / BUILD / "python.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        run("make", "-j2", "-C", ROOT, "python", f"BUILD={BUILD}", f"PYTHON={sys.executable}", "-o", "all")
    return ROOT / BUILD / "python"


def import_kiln():
    if "kiln" not in sys.modules:
        sys.path.insert(0, str(package_path()))
    return importlib.import_module("kiln")
