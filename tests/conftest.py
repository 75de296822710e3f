import os
import shutil

import pytest

from harness import BUILD, ROOT, Project, run


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="a test that would be skipped fails")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
        report.longrepr = f"{report.longrepr[2]} (and --no-skips was given)"


@pytest.fixture(scope="session", autouse=True)
def prefix(tmp_path_factory):
    """Every test uses an installed kiln that has then been moved, as a user's may have been."""
    base = tmp_path_factory.mktemp("install")
    for name in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "KILN_DEVICE", "V"):
        os.environ.pop(name, None)
    run("make", "-C", ROOT, "install", f"BUILD={BUILD}", f"DESTDIR={base}", "PREFIX=/opt/kiln", "-o", "all")
    moved = base / "moved"
    shutil.move(base / "opt/kiln", moved)
    os.environ["PATH"] = f"{moved}/bin:{os.environ['PATH']}"
    os.environ["PKG_CONFIG_PATH"] = f"{moved}/lib/pkgconfig"
    return moved


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture(scope="module")
def module_project(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("module") / "project")
