import re
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from markdown_it import MarkdownIt

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted(CHECKOUT.glob("docs/*.md"))]


@cache
def tokens_of(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors_in(page):
    """As GitHub makes them from headings."""
    tokens = tokens_of(page)
    headings = (tokens[at + 1].content for at, token in enumerate(tokens) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links_in(page):
    inline = (child for token in tokens_of(page) for child in token.children or ())
    targets = filter(None, (child.attrGet("href") or child.attrGet("src") for child in inline))
    return [link for link in map(urlsplit, targets) if not link.scheme]


def resolves(page, link):
    target = page.parent / link.path if link.path else page
    return target.exists() and (not link.fragment or link.fragment in anchors_in(target))


def test_every_relative_link_and_anchor_resolves():
    links = [(page, link) for page in PAGES for link in relative_links_in(page)]
    assert links
    assert [f"{page.name}: {link.geturl()}" for page, link in links if not resolves(page, link)] == []
