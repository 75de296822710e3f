"""`make bench`: real libraries at each level, beside their own fatbins, and beside xz and zstd on the same images.

It also draws <build>/bench/size-and-speed.svg, from every library that has been measured.
"""

import ctypes
import ctypes.util
import importlib.util
import json
import lzma
import math
import os
import re
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from pathlib import Path

from common import BENCH, KILN, TOOLS, WORK, Row, Unavailable, kiln_flags, timed

LEVELS = ("default", "smallest", "extreme")
RUNTIME = BENCH.parents[1] / "runtime"


@dataclass
class Point:
    method: str
    ratio: float  # stored bytes over those of the library's own device code
    speed: float  # decoded megabytes for a second of CPU time


def pack_speed(path: Path) -> tuple[int, float]:
    """The size of the pack in the file, and how quickly it decodes on one core."""
    program = WORK / "codec_speed"
    includes = [f"-I{RUNTIME / folder}" for folder in ("base", "codec", "pack")]
    timed("cc", "-O2", "-D_GNU_SOURCE", *includes, BENCH / "codec_speed.c", *kiln_flags(), "-o", program)
    size, decoded, seconds = timed("taskset", "-c", str(min(os.sched_getaffinity(0))), program, path).output.split()
    return int(size), int(decoded) / float(seconds) / 1e6


def through_xz(data: bytes) -> tuple[int, float]:
    """The compressed size, and the CPU time to decode it."""
    stored = lzma.compress(data, preset=9)
    start = time.thread_time()
    lzma.decompress(stored)
    return len(stored), time.thread_time() - start


def through_zstd(data: bytes) -> tuple[int, float]:
    """The same, as `zstd -19 --long=27` would."""
    level, window_log, long_matching = 100, 101, 160  # the numbers of zstd's parameters
    zstd = ctypes.CDLL(ctypes.util.find_library("zstd"))
    zstd.ZSTD_createCCtx.restype = ctypes.c_void_p
    zstd.ZSTD_compress2.restype = zstd.ZSTD_decompress.restype = ctypes.c_size_t
    context, size = ctypes.c_void_p(zstd.ZSTD_createCCtx()), ctypes.c_size_t(len(data))
    for parameter, value in ((level, 19), (window_log, 27), (long_matching, 1)):
        zstd.ZSTD_CCtx_setParameter(context, parameter, value)
    stored, decoded = ctypes.create_string_buffer(2 * len(data) + 100), ctypes.create_string_buffer(len(data))
    stored_size = zstd.ZSTD_compress2(context, stored, ctypes.c_size_t(len(stored)), data, size)
    zstd.ZSTD_freeCCtx(context)
    start = time.thread_time()
    if zstd.ZSTD_decompress(decoded, size, stored, ctypes.c_size_t(stored_size)) != len(data):
        raise RuntimeError("zstd did not give the images back")
    return stored_size, time.thread_time() - start


def general_purpose(folder: Path, compress: Callable[[bytes], tuple[int, float]]) -> tuple[int, float]:
    """Compresses each module's images as one file. Returns the size, and the speed of decoding."""
    modules: dict[str, list[Path]] = defaultdict(list)
    for path in sorted(folder.iterdir()):
        modules[path.name.split(".")[0]].append(path)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda paths: compress(b"".join(map(Path.read_bytes, paths))), modules.values()))
    decoded = sum(path.stat().st_size for path in folder.iterdir())
    return sum(size for size, _ in results), decoded / sum(seconds for _, seconds in results) / 1e6


def device_code_bytes(library: Path) -> int:
    sections = timed("readelf", "-SW", library).output
    return sum(int(size, 16) for size in re.findall(r"\.(?:nv|hip)_fatbin +\w+ +\w+ \w+ (\w+)", sections))


def chart(libraries: dict[str, list[Point]]) -> str:
    left, right, top, bottom = 60, 780, 30, 400

    def x(speed: float) -> float:
        return left + (right - left) * math.log10(max(speed, 1)) / 4

    def y(ratio: float) -> float:
        return bottom - (bottom - top) * min(ratio, 1)

    parts = ['<svg xmlns="http://www.w3.org/2000/svg" width="820" height="450" font-family="sans-serif" font-size="12">',
             '<rect width="100%" height="100%" fill="white"/>',
             f'<text x="{left}" y="18">stored bytes ÷ the library\'s own device code (lower is better)</text>',
             f'<text x="{right}" y="{bottom + 38}" text-anchor="end">decoding on one core, MB/s (log scale)</text>']
    for speed in (1, 10, 100, 1000, 10000):
        parts += [f'<line x1="{x(speed):.0f}" y1="{top}" x2="{x(speed):.0f}" y2="{bottom}" stroke="#ddd"/>',
                  f'<text x="{x(speed):.0f}" y="{bottom + 16}" text-anchor="middle">{speed:,}</text>']
    for ratio in (0, 0.25, 0.5, 0.75, 1):
        parts += [f'<line x1="{left}" y1="{y(ratio):.0f}" x2="{right}" y2="{y(ratio):.0f}" stroke="#ddd"/>',
                  f'<text x="{left - 8}" y="{y(ratio) + 4:.0f}" text-anchor="end">{ratio:.2f}</text>']
    for number, ((name, points), colour) in enumerate(zip(libraries.items(), ("#2a7ab0", "#d9822b", "#3a9a5c"))):
        line = " ".join(f"{x(point.speed):.0f},{y(point.ratio):.0f}" for point in points if point.method in LEVELS)
        parts += [f'<polyline points="{line}" fill="none" stroke="{colour}"/>',
                  f'<text x="{left + 12}" y="{top + 20 + 16 * number}" fill="{colour}">{name}</text>']
        for point in points:
            fill = colour if point.method in LEVELS else "white"
            parts += [f'<circle cx="{x(point.speed):.0f}" cy="{y(point.ratio):.0f}" r="4" fill="{fill}" stroke="{colour}"/>',
                      f'<text x="{x(point.speed) + 7:.0f}" y="{y(point.ratio) + 14:.0f}" fill="{colour}">{point.method}</text>']
    return "\n".join([*parts, "</svg>\n"])


def draw(name: str, points: list[Point]) -> None:
    kept = WORK / "size-and-speed.points"
    known = json.loads(kept.read_text()) if kept.exists() else {}
    known[name] = [asdict(point) for point in points]
    kept.write_text(json.dumps(known))
    libraries = {library: [Point(**fields) for fields in found] for library, found in known.items()}
    (WORK / "size-and-speed.svg").write_text(chart(libraries))


def compare(library: Path) -> Iterator[Row]:
    folder, own, points = WORK / "sizes", device_code_bytes(library), []
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)

    def rows(method: str, size: int, speed: float) -> Iterator[Row]:
        points.append(Point(method, size / own, speed))
        draw(library.name, points)
        yield Row(f"{library.name}: stored bytes, {method}", "B", size, own, "its own device code")
        yield Row(f"{library.name}: decoding, {method}", "MB/s", speed)

    for level in LEVELS:
        cost = timed(KILN, "shrink", library, "-o", folder / f"{level}.so", "--compress", level)
        yield from rows(level, *pack_speed(folder / f"{level}.so"))
        yield Row(f"{library.name}: shrinking, CPU time, {level}", "s", cost.cpu)
    timed(KILN, "extract", folder / "default.so", "-o", folder / "images")
    for method, compress in (("zstd -19 --long", through_zstd), ("xz -9", through_xz)):
        yield from rows(method, *general_purpose(folder / "images", compress))
    shutil.rmtree(folder)


def ggml() -> Iterator[Row]:
    library = next(TOOLS.glob("llama/*/libggml-cuda.so"), None)
    if not library:
        raise Unavailable(f"llama.cpp is not in {TOOLS / 'llama'}")
    return compare(library)


def torch() -> Iterator[Row]:
    package = importlib.util.find_spec("torch")
    library = Path(package.origin).parent / "lib/libtorch_cuda.so" if package and package.origin else None
    if not library or not library.exists():
        raise Unavailable("PyTorch for CUDA is not installed")
    return compare(library)


CPU: dict[str, Callable[[], Iterator[Row]]] = {"ggml-size": ggml, "torch-size": torch}
