"""The build enforces the direction between folders. This checks the files within them."""

from collections import defaultdict
from graphlib import TopologicalSorter

from harness import BUILD, ROOT, run


def objects():
    """Those of today's sources, since an old build folder also holds those of removed ones."""
    work = ROOT / BUILD / "obj"
    sources = [path for folder in ("runtime", "embed", "tools") for path in (ROOT / folder).rglob("*.[cS]")]
    built = [work / source.relative_to(ROOT).with_suffix(".o") for source in sources]
    built += [path.parent / "static" / path.name for path in built]
    return [path for path in built if path.exists()]


def test_no_files_use_each_other_in_a_cycle():
    owners, needs = defaultdict(set), defaultdict(set)
    for line in run("nm", "--extern-only", "--portability", "--print-file-name", *objects()).splitlines():
        file, _, entry = line.partition(": ")
        symbol, kind = entry.split()[:2]
        if kind in "Uw":
            needs[file].add(symbol)
        else:
            owners[symbol].add(file)
    uses = {file: {owner for symbol in symbols for owner in owners[symbol]} for file, symbols in needs.items()}
    order = list(TopologicalSorter(uses).static_order())  # a cycle raises an error that lists its files
    assert order.index(*owners["kiln_error_set"]) < order.index(*owners["kiln_select_all"])
