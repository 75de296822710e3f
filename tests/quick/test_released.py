"""What users got with a release stays: the installed files that their builds name."""

from harness import TESTS


def test_the_released_files_are_still_installed(prefix):
    released = (TESTS / "data/installed-files.txt").read_text().split()
    assert [name for name in released if not (prefix / name).exists()] == []
