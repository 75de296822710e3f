"""run.py cpu|gpu [NAME...]: measures, and writes a table and a chart to <build>/bench/.

Each benchmark's rows are kept as JSON there, so the report also has those of earlier runs.
"""

import importlib
import json
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict
from html import escape

from common import BENCH, WORK, Row, Unavailable


def figure(value: float, unit: str) -> str:
    return f"{value:,.{0 if abs(value) >= 100 or not unit else 1 if abs(value) >= 10 else 2}f} {unit}".strip()


def table_line(row: Row) -> str:
    if row.peer and row.kiln <= 0:  # a difference between two times, which the clock cannot resolve
        return f"| {row.measure} | below the noise | {figure(row.peer, row.unit)} | {row.peer_name} | |"
    beside = f"{figure(row.peer, row.unit)} | {row.peer_name} | {row.kiln / row.peer:.3f}" if row.peer else " | | "
    return f"| {row.measure} | {figure(row.kiln, row.unit)} | {beside} |"


def chart(rows: list[Row]) -> str:
    """Bars on a logarithmic scale, from the line at which kiln equals its peer."""
    even, step, doubling = 720, 20, 60
    height = step * len(rows) + 50
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="900" height="{height}" font-family="sans-serif" font-size="12">',
             '<rect width="100%" height="100%" fill="white"/>',
             f'<text x="{even}" y="18" text-anchor="middle">kiln ÷ peer (log scale; left is better)</text>',
             f'<line x1="{even}" y1="26" x2="{even}" y2="{height - 10}" stroke="black"/>']
    for number, row in enumerate(rows):
        ratio, y = row.kiln / row.peer, 32 + number * step
        end = even + doubling * math.log2(min(max(ratio, 1 / 32), 4))
        parts += [f'<text x="8" y="{y + 11}">{escape(row.measure)}</text>',
                  f'<rect x="{min(end, even):.0f}" y="{y}" width="{abs(end - even):.0f}" height="14" fill="{"#2a7ab0" if ratio <= 1 else "#d9822b"}"/>',
                  f'<text x="{max(end, even) + 6:.0f}" y="{y + 11}">{ratio:.2f}</text>']
    return "\n".join([*parts, "</svg>\n"])


def collect(kind: str) -> dict[str, Callable[[], Iterator[Row]]]:
    """Each file of this folder lists its benchmarks by name, in a dictionary called CPU or GPU."""
    modules = [importlib.import_module(path.stem) for path in sorted(BENCH.glob("*.py")) if path.stem != "run"]
    return {name: function for module in modules for name, function in getattr(module, kind.upper(), {}).items()}


def main(kind: str, names: list[str]) -> int:
    benchmarks = collect(kind)
    if unknown := set(names) - set(benchmarks):
        print(f"bench: there is no {', '.join(unknown)}; choose from {', '.join(benchmarks)}", file=sys.stderr)
        return 2
    WORK.mkdir(parents=True, exist_ok=True)
    for name in names or benchmarks:
        measured = []
        try:
            for row in benchmarks[name]():
                print(table_line(row), flush=True)
                measured.append(asdict(row))
        except Unavailable as why:
            print(f"{name}: skipped: {why}")
        (WORK / f"{name}.json").write_text(json.dumps(measured))
    kept = [path for name in (*collect("cpu"), *collect("gpu")) if (path := WORK / f"{name}.json").exists()]
    rows = [Row(**fields) for path in kept for fields in json.loads(path.read_text())]
    lines = ["| measure | kiln | peer | the peer is | ratio |", "|---|--:|--:|---|--:|", *map(table_line, rows)]
    (WORK / "report.md").write_text("\n".join(lines) + "\n")
    (WORK / "report.svg").write_text(chart([row for row in rows if row.peer and row.kiln > 0]))
    print(f"bench: wrote report.md and report.svg to {WORK}")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]))
