import re
from itertools import pairwise
from urllib.parse import urlsplit

from tests.support.manual import PAGES, ROOT, tokens


def anchors(page):
    """As GitHub makes them."""
    headings = (text.content for tag, text in pairwise(tokens(page)) if tag.type == "heading_open")
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for token in tokens(page):
        if token.type in ("link_open", "image"):
            url = urlsplit(token.attrs.get("href") or token.attrs["src"])
            if not url.scheme:
                yield (page.parent / (url.path or page.name)).resolve(), url.fragment


def test_every_link_and_anchor_leads_somewhere():
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []


def test_the_readme_leads_to_every_page_and_picture():
    reached = {target for target, _ in links(ROOT / "README.md")}
    assert {path.resolve() for path in (*PAGES[1:], *ROOT.glob("docs/images/*"))} <= reached


def test_the_pages_that_the_source_names_exist():
    missing = [
        f"{source.name}: {name}"
        for source in ROOT.glob("bob_tui/**/*.py")
        for name in re.findall(r"\bdocs/[\w/-]+\.md", source.read_text("utf-8"))
        if not (ROOT / name).exists()
    ]
    assert missing == []
