import re
from pathlib import Path

import pytest

import libsadapt

ROOT = Path(__file__).resolve().parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    broken = []
    for link in re.findall(r'(?:\]\(|src=")(?!https?:)([^)"]+)', page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_python_page_lists_the_whole_api_and_each_name_imports():
    page = (ROOT / "docs/python.md").read_text()
    assert [name for name in libsadapt.__all__ if f"`{name}" not in page] == []
    assert [getattr(libsadapt, name).__name__ for name in libsadapt.__all__] == libsadapt.__all__
