"""kiln inspect: the text, the JSON, and the page in a real browser."""

import itertools
import re

import pytest

from browser import chromium
from harness import TESTS, inspect

PACK = "build/embed/demo.kiln"
MARKUP = "<img src=x onerror=document.title=1>&amp;\"'"
TEMPLATE = """namespace ns { template <class T, int N> __global__ void scale(T *y) { y[threadIdx.x] *= N; }
template __global__ void scale<float, 4>(float *); }"""


@pytest.fixture(scope="module")
def built(module_project):
    sources = {TESTS / "data/usage.cu": None, "scale.cu": TEMPLATE}
    module_project.library(sources, "sm_80 sm_90a compute_90 gfx90a:xnack+", f"demo.abi := {MARKUP}").make()
    return module_project


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


@pytest.fixture
def page(built, browser):
    built.run("kiln", "inspect", "--html", PACK, "-o", "page.html")
    browser.open(built / "page.html")
    return browser


def ptx(project, name, target, kernels):
    entries = "".join(f".visible .entry {kernel}() {{ ret; }}\n" for kernel in kernels)
    return project.write(name, f".version 8.0\n.target {target}\n.address_size 64\n{entries}")


def test_the_text_has_each_kernels_figures(built):
    text = built.run("kiln", "inspect", PACK)
    assert "\n  ns::scale<float, 4>(float*)  in scale; parameters of 8 bytes\n" in text
    for kernel in built.pack()["kernels"]:
        rows = text.split(f"\n  {kernel['signature']}  in ")[1].splitlines()[1:]
        for row, site in zip(rows, kernel["usage"]):
            keys = ("registers", "scalar_registers", "spill_bytes", "stack_bytes", "shared_bytes", "code_bytes", "stored_bytes")
            assert row.split() == [site["target"], *("-" if site[key] is None else f"{site[key]:,}" for key in keys)]
    assert re.search(r"sm_120 +RTX 50 +JIT +compute_90 +driver 13", text) and re.search(r"sm_75 +T4, RTX 20 +none\n", text)


def test_the_space_adds_up_to_the_file(built):
    pack = built.pack()
    for grouping in ("modules", "targets"):
        stored = [share["stored_bytes"] for share in pack["space"][grouping]]
        assert stored == sorted(stored, reverse=True)
        assert 0 <= (built / PACK).stat().st_size - pack["space"]["index_bytes"] - sum(stored) < 16
    for image in pack["images"]:
        sites = [site for kernel in pack["kernels"] for site in kernel["usage"] if (site["module"], site["target"]) == (image["module"], image["target"])]
        assert 0 < sum(site["stored_bytes"] for site in sites) <= image["stored_bytes"]
        assert sum(site["code_bytes"] for site in sites) == image["code_bytes"] < image["bytes"]


def test_coverage_is_what_select_says(built):
    coverage = {row["device"]: row for row in built.pack()["coverage"]}
    for device, row in coverage.items():
        chosen = built.run("kiln", "select", PACK, device, status=int(row["level"] == "none"))
        assert row["level"] == "none" or set(row["targets"]) == set(chosen.split()[1::2])
    levels = {"sm_75": "none", "sm_86": "native", "sm_90": "native", "sm_100": "jit", "host": "none",
              "gfx90a:sramecc+:xnack-": "none", "gfx90a:xnack+": "native"}
    assert {device: coverage[device]["level"] for device in levels} == levels


def test_a_device_that_gets_only_some_kernels_is_partly_covered(project):
    project.run("kiln", "pack", "-o", "p.kiln", ptx(project, "a.ptx", "sm_52", ["a"]), ptx(project, "b.ptx", "sm_90", ["b"]))
    coverage = {row["device"]: (row["level"], row["jit"], row["missing"]) for row in inspect(project / "p.kiln")[0]["coverage"]}
    assert [coverage[device] for device in ("sm_52", "sm_80", "sm_90")] == [("partial", 1, 1), ("partial", 1, 1), ("jit", 2, 0)]
    assert "1 of 2 kernels" in project.run("kiln", "inspect", "p.kiln")


def test_brief_and_kernel_shorten_the_listing(built):
    brief = built.run("kiln", "inspect", "--brief", PACK)
    assert "  spills  in usage" in brief and "registers" not in brief
    some = built.run("kiln", "inspect", "--kernel", "ns::scale", "--kernel=pl*", PACK)
    assert re.findall(r"^  (\S.*)  in ", some, re.M) == ["ns::scale<float, 4>(float*)", "plain"]
    assert "no kernel matches 'nope'" in built.run("kiln", "inspect", "--kernel=nope", PACK, status=1)
    assert "give one of" in built.run("kiln", "inspect", "--json", "--html", PACK, status=2)


def test_a_damaged_image_is_named_and_the_rest_is_shown(built, project):
    data = bytearray((built / PACK).read_bytes())
    victim = built.pack()["images"][-1]
    data[victim["offset"] + 20] ^= 1
    pack = inspect(project.write("p.kiln", bytes(data)))[0]
    damaged = [image["target"] for image in pack["images"] if "is damaged" in (image["problem"] or "")]
    assert damaged == [victim["target"]] * 2, "the two modules' images for that target share a block"
    assert "is damaged" in project.run("kiln", "inspect", "p.kiln")
    assert "is damaged" in project.run("kiln", "diff", built / PACK, "p.kiln", status=1)


def test_names_cannot_drive_the_terminal(project):
    project.run("kiln", "pack", "-o", "p.kiln", "--abi", "\x1b[2J", ptx(project, "a\x1b[2J.ptx", "sm_80", ["a"]))
    text = project.run("kiln", "inspect", "p.kiln")
    assert "\x1b" not in text and "abi         ?[2J" in text


def test_the_page_needs_nothing_else_and_shows_names_as_text(page):
    assert page.console() == [] and page.evaluate("performance.getEntriesByType('resource').length") == 0
    assert page.evaluate("all('script, img, link, iframe').length") == 0 and page.evaluate("document.title") == "demo.kiln: kiln inspect"
    assert MARKUP in page.evaluate("document.body.innerText") and "ns::scale<float, 4>" in page.evaluate("document.body.innerText")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def tiles(page, query):
    found = page.evaluate(f"all('{query}').map(tile => [tile.title.split(': ')[0], tile.getBoundingClientRect().toJSON()])")
    return {name: box for name, box in found if box["width"]}


@pytest.mark.parametrize("choice, key", [("stored0", "stored_bytes"), ("decoded0", "bytes")])
def test_the_treemaps_areas_are_the_sizes(built, page, choice, key):
    page.click(f"label[for={choice}]")
    pack, boxes = built.pack(), tiles(page, ".image")
    (whole,) = tiles(page, ".treemap").values()
    total = pack["space"]["index_bytes"] + sum(image[key] for image in pack["images"])
    shares = {name: box["width"] * box["height"] / (whole["width"] * whole["height"]) for name, box in boxes.items()}
    assert shares == pytest.approx({f"{image['module']}, {image['target']}": image[key] / total for image in pack["images"]}, rel=0.01)
    for a, b in itertools.combinations(boxes.values(), 2):
        assert min(a["right"], b["right"]) - max(a["left"], b["left"]) < 0.1 or min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) < 0.1
    assert all(box["right"] <= whole["right"] + 0.1 and box["bottom"] <= whole["bottom"] + 0.1 for box in boxes.values())


def test_a_kernels_tile_leads_to_its_figures(built, page):
    page.click(".stored .kernel[title^='spills, sm_80']")
    rows = page.evaluate("all('tbody:target tr').map(row => [...row.cells].map(cell => cell.innerText.trim()))")
    site = next(kernel for kernel in built.pack()["kernels"] if kernel["name"] == "spills")["usage"][0]
    assert rows[0] == ["spills"] and rows[1][:5] == ["sm_80", "usage", str(site["registers"]), "-", f"{site['spill_bytes']:,}"]


def test_the_grid_has_a_row_a_device_and_a_colour_a_level(built, page):
    rows = page.evaluate("all('.coverage tbody tr').map(row => [...row.cells].map(cell => [cell.innerText, getComputedStyle(cell).backgroundColor]))")
    grid = {row[0][0]: row[2:] for row in rows}
    assert list(grid) == [row["device"] for row in built.pack()["coverage"]]
    assert [[text for text, _ in grid[device]] for device in ("sm_75", "sm_90", "sm_120")] == [
        ["none", "", ""], ["native", "sm_90a", "sm_90a"], ["by JIT", "compute_90", "compute_90"]]
    assert len({grid[device][1][1] for device in ("sm_75", "sm_90", "sm_120")}) == 3


def test_a_page_of_thousands_of_kernels_draws_only_tiles_that_can_be_seen(project, browser):
    project.run("kiln", "pack", "--compress=fast", "-o", "p.kiln", ptx(project, "a.ptx", "sm_80", [f"k{n}" for n in range(30000)]))
    project.run("kiln", "inspect", "--html", "--kernel=k1?", "p.kiln", "-o", "page.html")
    browser.open(project / "page.html")
    assert browser.evaluate("[all('.kernel').length, all('.figures tbody').length]") == [0, 10]
