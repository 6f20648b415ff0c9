"""Finds the main content of an HTML page. All of this blocks.

trafilatura is made for articles, and drops code and whole sections from reference pages. So it
decides only where a page does not mark its main content, and only if no code is lost.
"""

import copy
import re
import warnings
from contextlib import suppress
from urllib.parse import urljoin

from bob_tui.core.integrations.web.addresses import URL_CHARS
from bob_tui.core.integrations.web.markdown import Element, as_markdown, code_in, size_of

with warnings.catch_warnings(action="ignore"):  # one about SOCKS would land on the screen
    import trafilatura
    from trafilatura.utils import decode_file, load_html

__all__ = ["decode_file", "main_content", "parse", "with_class", "words_in"]

SEARCHED_ELEMENTS = 20_000  # trafilatura's time grows faster than the page
PARSED_LEVELS = 256  # libxml2 stops there without a word
SHORTEST_ARTICLE = 250
NAMED_SHARE = 0.8  # of the text; with less, the name may mean something else


def with_class(*names: str) -> str:
    """An XPath for the descendants that have any of these classes."""
    has = (f"contains(concat(' ', normalize-space(@class), ' '), ' {name} ')" for name in names)
    return f".//*[@class][{' or '.join(has)}]"


_TOO_DEEP = f"\n\n[The rest cannot be read, as its tags nest over {PARSED_LEVELS} deep.]"
_NEVER_CONTENT = ("script", "style", "template", "svg", "iframe", "select", "nav", "head")
_CLUTTER = (
    ".//*[@role='navigation' or @role='search' or @aria-hidden='true'][not(.//pre or .//main)]",
    ".//button[not(ancestor::h2 or ancestor::h3 or ancestor::h4)]",  # there it opens a section
    with_class("linenos", "lineno", "lnt", "ln")
    + "[not(normalize-space(translate(., '0123456789', '')))]",
)
_MAIN = "self::main or @role='main'"
_MARKED_CONTENT = f".//*[{_MAIN}][not(ancestor::*[{_MAIN}])]"
_NAMED_CONTENT = ".//*[@id='content' or @id='main' or @id='main-content']"
_AROUND_CONTENT = (
    ".//*[self::header or self::footer or self::aside][not(ancestor::article or .//pre or .//h1)]"
)


def parse(html: str) -> Element:
    # With this start a fragment is a document too. Browsers read on after an early end.
    return load_html("<html>" + re.sub(r"(?i)</(?:html|body)>", "", html))


def words_in(element: Element) -> str:
    return " ".join(element.text_content().split())


def main_content(html: str, url: str) -> tuple[str, str]:
    """The title, and the content as Markdown."""
    if (page := parse(html)) is None:
        return "", ""
    title, base = " ".join(page.findtext("head/title", "").split()), _base(page, url)
    note = _TOO_DEEP * _ends_too_deep(page)
    return title, _content(page, base) + note


def _ends_too_deep(element: Element) -> bool:
    for _ in range(PARSED_LEVELS - 1):
        if not len(element):
            return False
        element = element[-1]
    return True


def _content(page: Element, base: str) -> str:
    _drop([*page.iter(*_NEVER_CONTENT)])
    for clutter in _CLUTTER:
        _drop(page.xpath(clutter))
    marked = page.xpath(_MARKED_CONTENT)
    if marked and (text := as_markdown(max(marked, key=size_of), base)):
        return text
    _drop(page.xpath(_AROUND_CONTENT))
    for named in page.xpath(_NAMED_CONTENT)[:3]:
        if size_of(named) > size_of(page) * NAMED_SHARE:
            return as_markdown(named, base)
    return _article(page, base) or as_markdown(page, base)


def _article(page: Element, base: str) -> str:
    """Empty where the page is no article, or too much of it would be lost."""
    if page.xpath("count(.//*)") > SEARCHED_ELEMENTS:
        return ""
    prose = size_of(page) - sum(map(size_of, page.iter("a")))
    if prose < SHORTEST_ARTICLE:
        return ""
    text = trafilatura.extract(
        copy.deepcopy(page), base, output_format="markdown", include_links=True, favor_recall=True
    )
    if not text or len(text) < prose / 2:
        return ""
    code = {line.rstrip() for block in page.iter("pre") for line in code_in(block).splitlines()}
    return text if code <= {"", *map(str.rstrip, text.splitlines())} else ""


def _base(page: Element, url: str) -> str:
    with suppress(ValueError):
        base = urljoin(url, page.xpath("string(.//base/@href)").strip())
        if len(base) <= URL_CHARS:
            return str(base)
    return url


def _drop(elements: list[Element]) -> None:
    for element in elements:
        element.clear(keep_tail=True)
        element.tag = "span"
