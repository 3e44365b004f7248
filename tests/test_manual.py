import re

import pytest
from markdown_it import MarkdownIt

from tests.support.reference import DOCS, pages

PAGES = [DOCS.parent / "README.md", *sorted(DOCS.rglob("*.md"))]


def links(page):
    inlines = (
        token.children for token in MarkdownIt().parse(page.read_text(encoding="utf-8")) if token.children
    )
    targets = (each.attrs.get("href") or each.attrs.get("src") for children in inlines for each in children)
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_generated_pages_are_fresh():
    stale = [path.name for path, text in pages().items() if path.read_text(encoding="utf-8") != text]

    assert not stale, "run `make reference`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in links(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_every_page_is_linked_from_another():
    linked = {(page.parent / link.partition("#")[0]).resolve() for page in PAGES for link in links(page)}

    assert [page.name for page in PAGES[1:] if page.resolve() not in linked] == []
