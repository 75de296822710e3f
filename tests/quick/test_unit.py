"""Builds and runs the cmocka programs of tests/unit."""

import pytest

from harness import BUILD, ROOT, TESTS, need, run


@pytest.mark.parametrize("name", sorted(path.stem for path in TESTS.glob("unit/test_*.c")))
def test_unit(name):
    need("/usr/include/cmocka.h")
    run("make", "-j2", f"BUILD={BUILD}", f"{BUILD}/unit/{name}", cwd=ROOT)
    assert "[  PASSED  ]" in run(f"{BUILD}/unit/{name}", cwd=ROOT)
