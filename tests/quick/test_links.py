"""The manual's links work where it is installed, and the README leads to every page."""

import re

import pytest

from harness import ROOT

PAGES = ["README.md", *sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("docs/*.md"))]


def prose(path):
    return re.sub(r"^```.*?^```", "", path.read_text(), flags=re.M | re.S)


def anchors(path):
    headings = re.findall(r"^#+ (.*)$", prose(path), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_links_work_once_installed(prefix, page):
    path = prefix / "share/doc/kiln" / page
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^) ]+)\)", prose(path)):
        file, _, anchor = link.partition("#")
        target = path.parent / file if file else path
        if not target.is_file() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_names_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page for page in PAGES[1:] if f"({page}" not in readme] == []
