"""A quick, seeded run of each fuzzer, which also replays its past findings. `make fuzz` runs longer."""

import pytest

from fuzz import fuzzing
from fuzz.seeds import FUZZERS
from harness import TESTS

RUNS = 4000


def test_every_harness_has_seeds():
    assert {path.stem for path in TESTS.glob("fuzz/fuzz_*.c")} == {f"fuzz_{name}" for name in FUZZERS}


@pytest.mark.parametrize("name", FUZZERS)
def test_no_finding(tmp_path, name):
    fuzzing.build(name)
    clean, log = fuzzing.fuzz(name, tmp_path, "-seed=1", f"-runs={RUNS}")
    assert clean, fuzzing.finding(log)
    covered, count = map(sum, zip(*fuzzing.coverage(name, tmp_path).values()))
    assert fuzzing.executions(log) >= RUNS and covered > 0.6 * count, "the seeds no longer reach the parser"
