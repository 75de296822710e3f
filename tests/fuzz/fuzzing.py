"""`make fuzz`, as fuzzing.py SECONDS [NAME...]: runs each fuzzer for that long, and reports what it covered.

A fuzzer's corpus, log and findings stay in <build>/fuzz/NAME/, so a later run goes on from there.
"""

import json
import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import BUILD, NO_DRIVERS, ROOT, TESTS, Project, need, run
from fuzz.seeds import FUZZERS

PROGRAMS = (ROOT / BUILD / "fuzz").resolve()
# One image may decode to 2 GiB. Anything larger, or slower than this, is a finding.
BOUNDS = ["-timeout=30", "-rss_limit_mb=3000", "-malloc_limit_mb=2100", "-close_fd_mask=3", "-print_final_stats=1"]


def build(*names):
    need("clang-19")
    need("/usr/lib/llvm-19/lib/clang/19/lib/linux/libclang_rt.fuzzer-x86_64.a")
    run("make", "-j2", f"BUILD={BUILD}", *(f"{BUILD}/fuzz/fuzz_{name}" for name in names), cwd=ROOT)


def fuzz(name, folder, *options):
    """Returns whether there was no finding, and the log."""
    with tempfile.TemporaryDirectory() as scratch:
        corpus = folder / "corpus"
        corpus.mkdir(parents=True, exist_ok=True)
        seeds = [*FUZZERS[name].seeds(Project(Path(scratch) / "seeds")),
                 *(path.read_bytes() for path in sorted(TESTS.glob(f"fuzz/found/{name}-*")))]
        for number, seed in enumerate(seeds):
            (corpus / f"seed-{number}").write_bytes(seed)
        with open(folder / "log", "wb") as log:
            done = subprocess.run(
                [PROGRAMS / f"fuzz_{name}", corpus, *BOUNDS, f"-artifact_prefix={folder}/", *options],
                cwd=scratch, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                env={**os.environ, **NO_DRIVERS, "LLVM_PROFILE_FILE": str(folder / "profile.raw")})
    return done.returncode == 0, (folder / "log").read_text(errors="replace")


def finding(log):
    """The log without its lines of progress."""
    return "\n".join(line[:200] for line in log.splitlines() if not re.match(r"#\d|\s*NEW_FUNC|  0x|INFO", line))[:6000]


def executions(log):
    return int(re.search(r"number_of_executed_units: (\d+)", log)[1])


def coverage(name, folder):
    """The lines that ran, and all lines, of each file that the fuzzer is meant for."""
    run(need("llvm-profdata-19"), "merge", "-sparse", folder / "profile.raw", "-o", folder / "profile")
    report = run(need("llvm-cov-19"), "export", "-summary-only", f"-instr-profile={folder}/profile", PROGRAMS / f"fuzz_{name}")
    lines = {file["filename"]: file["summary"]["lines"] for file in json.loads(report[report.index("{"):])["data"][0]["files"]}
    return {path: (lines[str(ROOT / path)]["covered"], lines[str(ROOT / path)]["count"]) for path in FUZZERS[name].files.split()}


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main(seconds, names):
    if unknown := set(names) - set(FUZZERS):
        sys.exit(f"fuzz: there is no {', '.join(unknown)}; choose from {', '.join(FUZZERS)}")
    os.environ["PATH"] = f"{PROGRAMS.parent}/bin:{os.environ['PATH']}"
    findings = 0
    for name in names or FUZZERS:
        build(name)
        folder, before = PROGRAMS / name, cpu_seconds()
        clean, log = fuzz(name, folder, f"-max_total_time={seconds}")
        if not clean:
            findings += 1
            print(f"{name}: FINDING; all of the log is in {folder}/log\n{finding(log)}", flush=True)
            continue
        print(f"{name}: no finding in {executions(log):,} executions, {seconds} s, {cpu_seconds() - before:.0f} s of CPU")
        files = coverage(name, folder)
        for path, (covered, count) in [*files.items(), ("in all", map(sum, zip(*files.values())))]:
            print(f"  {path:32} {covered:5} of {count:5} lines  {100 * covered / count:5.1f}%", flush=True)
    return findings > 0


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2:]))
