"""A binary that an earlier kiln shrank still opens whole."""

import hashlib

from harness import TESTS, run


def test_format_1_gives_the_images_that_cuobjdump_took_from_the_untouched_library(tmp_path):
    sample = TESTS / "data/shrunk-1.so"
    run("kiln", "verify", sample)
    run("kiln", "extract", sample, "-o", tmp_path)
    digests = sorted(hashlib.sha256(path.read_bytes()).hexdigest()[:16] for path in tmp_path.glob("*.cubin"))
    assert digests == ["1bd645bbc4dd8313", "211e575a20dc6bfb"]
    (ptx,) = tmp_path.glob("*.ptx")
    assert ".entry _Z5twicePi" in ptx.read_text()
