"""The README and the pages under docs/, parsed as Markdown."""

from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
WRITTEN = [page for page in PAGES if page.parent.name != "reference"]


@cache
def tokens(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text("utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def fences(language):
    found = ((page, token) for page in WRITTEN for token in tokens(page))
    return [(page.name, t.content) for page, t in found if t.type == "fence" and t.info == language]


def spans():
    found = ((page, token) for page in WRITTEN for token in tokens(page))
    return [(page.name, token.content) for page, token in found if token.type == "code_inline"]
