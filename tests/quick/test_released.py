"""What users see of a release stays as it is: the installed files, and the bytes of a pack."""

import hashlib

import pytest

from harness import TESTS

CUBINS = [TESTS / f"data/cuda11.sm_{number}.cubin" for number in (52, 80, 90)]
PACKS = {
    "none": "0b82eed706e9c22f9f4120a3128985f45044df53b288fa36b9fbc1c3076db9f5",
    "fast": "599f96316e0cd1ec705fad7a65bdb1cb4e917d7d12a8503dca7b8720ac50a90f",
    "default": "f28d275c45db229a1ba8bf3240c76f98a8923d00af978414623329a6e83adf81",
    "smallest": "66ad45a343eb40aef3f2de799e34dd938e3fff4efb8e908d1fa5d94ce253bb80",
}


def test_the_installed_files(prefix):
    installed = {str(path.relative_to(prefix)) for path in prefix.rglob("*") if not path.is_dir()}
    assert installed == set((TESTS / "data/installed-files.txt").read_text().split())


@pytest.mark.parametrize("level", PACKS)
def test_the_bytes_of_a_pack(project, level):
    project.run("kiln", "pack", "--compress", level, "-o", "pinned.kiln", *CUBINS)
    assert hashlib.sha256((project / "pinned.kiln").read_bytes()).hexdigest() == PACKS[level]
