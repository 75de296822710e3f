"""A make that has nothing to do, beside a hand-written Makefile that goes by times alone."""

from collections.abc import Iterator
from pathlib import Path

import workloads
from common import Row, timed

MODULES = 1000
FIRST = "m0.cu"


def copy_steps(folder: Path, sources: list[str]) -> None:
    """Gives each source the build files of the first, to which it is a hard link."""
    for path in list(folder.glob(f"*/{FIRST}.*")):
        record = path.read_text() if path.suffix == ".inputs" else None
        for source in sources:
            copy = path.with_name(path.name.replace(FIRST, source))
            if record is None:
                copy.hardlink_to(path)
            else:
                copy.write_text(record.replace(FIRST, source))


def write_peer(load: workloads.Workload) -> None:
    (load.folder / "peer").mkdir()
    for target in load.targets:
        for source in load.sources:
            (load.folder / f"peer/{source}.{target}.d").write_text(f"peer/{source}.{target}.ptx: {source} shared.h\nshared.h:\n")
    (load.folder / "peer.mk").write_text(
        f"stems := $(foreach t,{' '.join(load.targets)},$(patsubst %,peer/%.$t,{' '.join(load.sources)}))\n"
        "peer/all.a: $(stems:=.cubin) ; ar rc $@ $^\n$(stems:=.cubin): %.cubin: %.ptx ; ptxas $< -o $@\n"
        "$(stems:=.ptx): ; nvcc -ptx -MMD $< -o $@\n-include $(stems:=.d)\n")
    timed("make", "-r", "-f", "peer.mk", "-t", cwd=load.folder)


def nothing_to_do() -> Iterator[Row]:
    """One module is compiled for real, and the others are copies of it."""
    load = workloads.plain(MODULES, 1, "idle").create()
    others = [source for source in load.sources if source != FIRST]
    for source in others:
        (load.folder / source).unlink()
        (load.folder / source).hardlink_to(load.folder / FIRST)
    load.kiln(f"k.sources={FIRST}")
    copy_steps(load.folder / "build/kiln/k", others)
    load.kiln()
    write_peer(load)
    makes = (["make", "kernels"], ["make", "-r", "-f", "peer.mk"])
    for make in makes:
        timed(*make, "-q", cwd=load.folder)
    rounds = [[timed(*make, cwd=load.folder).cpu * 1000 for make in makes] for _ in range(7)]
    ours, theirs = (min(times) for times in zip(*rounds))
    yield Row(f"make with nothing to do, {MODULES:,} modules, CPU time", "ms", ours, theirs, "a hand-written Makefile, make -r")


CPU = {"idle": nothing_to_do}
