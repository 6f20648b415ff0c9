"""Writes an HTML element as Markdown, leaving nothing out. A model reads it, so none is escaped.

markdownify spoils code that holds a fence, stands in a table or has a <div> for each line.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import Any
from urllib.parse import quote, urljoin

from bob_tui.core.markdown_code import code_block, code_span

Element = Any  # lxml's, which ships no types

LINK_CHARS = 10_000_000
"""For all links of a page. Made absolute, they could take far more room than the page did."""

INDENTED_LEVELS = 8

_INDENTING = ("ul", "ol", "blockquote")
_BLOCKS = {
    *("address", "article", "aside", "caption", "center", "dd", "details", "div", "dl", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hr", "li", "main", "p"),
    *("section", "summary", "table", "td", "th", "tr", *_INDENTING),
}
_HEADINGS = {f"h{level}": "#" * level for level in range(1, 7)}
_EMPHASIS = {"b": "**", "strong": "**", "em": "*", "i": "*", "del": "~~", "s": "~~"}
_PERMALINK = re.compile(r"[\s#¶§🔗\u200b\uf0c1]*")
_LANGUAGE = re.compile(r"(?:^|\s)(?:language|lang|highlight-source|highlight)-([\w+#]{1,20})")
_SPACE = re.compile(r"\s+")


class _Block(str):
    """Stands on lines of its own. Any other string runs on within a paragraph."""


def as_markdown(element: Element, base: str) -> str:
    return "\n\n".join(_paragraphs(_Writer(base).inside(element)))


def code_in(element: Element) -> str:
    """Highlighters end a line with a newline, a <br> or a <div>."""
    parts = ["\n"]

    def collect(node: Element) -> None:
        parts.extend(filter(None, [node.text]))
        for child in node:
            collect(child)
            if child.tag == "br" or (child.tag in _BLOCKS and not parts[-1].endswith("\n")):
                parts.append("\n")
            parts.extend(filter(None, [child.tail]))

    collect(element)
    return "".join(parts).replace("\xa0", " ").lstrip("\n").rstrip()


class _Writer:
    def __init__(self, base: str) -> None:
        self._base = base
        self._link_chars = 0

    def inside(self, element: Element) -> list[str]:
        pieces = [_SPACE.sub(" ", element.text)] if element.text else []
        for child in element:
            pieces += self._whole(child)
            if child.tail:
                pieces.append(_SPACE.sub(" ", child.tail))
        return pieces

    def _whole(self, element: Element) -> list[str]:
        tag = element.tag
        if tag == "br":
            return ["\n"]
        if tag == "pre":
            return _fenced(element)
        if tag in ("code", "kbd", "samp", "tt") and not _holds(element, "pre"):
            return self._code(element)
        if tag == "img":
            alt, source = _flat([element.get("alt", "")]), self._absolute(element.get("src"))
            return [f"![{alt}]({source})" if alt and source else alt]
        if tag in ("ul", "ol") and _may_indent(element):
            return self._list(element)
        if tag == "table" and _is_tabular(element):
            return self._table(element)
        pieces = self.inside(element)
        if tag == "a":
            return self._link(element, pieces)
        if tag in _EMPHASIS:
            return _between(_EMPHASIS[tag], pieces, _EMPHASIS[tag])
        if tag in _HEADINGS:
            return [_Block(f"{_HEADINGS[tag]} {title}")] if (title := _flat(pieces)) else []
        if tag not in _BLOCKS:
            return pieces
        text = "\n\n".join(_paragraphs(pieces))
        return [
            _Block(_prefixed(text, "> ") if tag == "blockquote" and _may_indent(element) else text)
        ]

    def _code(self, element: Element) -> list[str]:
        text = _SPACE.sub(" ", code_in(element))
        pieces = _in_place_of(text, code_span(text.strip())) if text else []
        link = element.find("a")
        return self._link(link, pieces) if link is not None and code_in(link) == text else pieces

    def _link(self, element: Element, pieces: list[str]) -> list[str]:
        href = element.get("href", "").strip()
        if "#" in href and _PERMALINK.fullmatch("".join(pieces)):
            return []
        if href.startswith("#") or not (url := self._absolute(href)):
            return pieces
        if _holds(element, "pre"):
            return [*pieces, _Block(f"<{url}>")]
        if any(isinstance(piece, _Block) for piece in pieces):  # a card that is one link
            return [_Block(f"[{_flat(pieces)}]({url})")]
        return _between("[", pieces, f"]({url})")

    def _absolute(self, href: str | None) -> str:
        if href and self._link_chars < LINK_CHARS:
            with suppress(ValueError):
                url = urljoin(self._base, href.strip())
                self._link_chars += len(url)
                if url.lower().startswith(("http://", "https://", "mailto:")):
                    return quote(url, safe="%/:?#[]@!$&'*+,;=", errors="replace")
        return ""

    def _list(self, element: Element) -> list[str]:
        start = element.get("start", "")
        number, items = int(start) if start.isdecimal() and len(start) < 9 else 1, []
        for child in element:
            mark = "  " if child.tag != "li" else f"{number}. " if element.tag == "ol" else "- "
            number += child.tag == "li"
            pieces = self.inside(child) if child.tag == "li" else self._whole(child)
            if text := "\n".join(_paragraphs([*pieces, _Block(_flat([child.tail or ""]))])):
                items.append(mark + _prefixed(text, " " * len(mark))[len(mark) :])
        return [_Block(_flat([element.text or ""])), _Block("\n".join(items))]

    def _table(self, element: Element) -> list[str]:
        rows = [
            [_flat(self.inside(cell)).replace("|", "\\|") for cell in row]
            for row in element.iter("tr")
        ]
        if rows := [row for row in rows if any(row)]:
            rows[0] += [""] * (max(map(len, rows)) - len(rows[0]))
            rows.insert(1, ["---"] * len(rows[0]))
        captions = [_Block(_flat(self.inside(each))) for each in element.iter("caption")]
        return [*captions, _Block("\n".join(f"| {' | '.join(row)} |" for row in rows))]


def _fenced(element: Element) -> list[str]:
    code = code_in(element)
    near = [*element.findall("code")[:1], element, *list(element.iterancestors())[:2]]
    named = _LANGUAGE.search(" ".join(each.get("class", "") for each in near))
    return [_Block(code and code_block(code, named[1] if named else ""))]


def _may_indent(element: Element) -> bool:
    """Each level lengthens every line within it."""
    return sum(1 for _ in element.iterancestors(*_INDENTING)) < INDENTED_LEVELS


def _is_tabular(table: Element) -> bool:
    """Other tables only lay a page out, or have text between their cells."""
    if _holds(table, "table", "pre"):
        return False
    cells = [*table.iter("caption"), *(cell for row in table.iter("tr") for cell in row)]
    return sum(map(size_of, cells)) == size_of(table)


def size_of(element: Element) -> int:
    """Its text's, without white space."""
    return len("".join(element.text_content().split()))


def _holds(element: Element, *tags: str) -> bool:
    return next(element.iterdescendants(*tags), None) is not None


def _between(opening: str, pieces: list[str], closing: str) -> list[str]:
    text = "".join(pieces)
    if not text.strip() or any(isinstance(piece, _Block) for piece in pieces):
        return pieces
    return _in_place_of(text, opening + text.strip() + closing)


def _in_place_of(text: str, marked: str) -> list[str]:
    """The spaces around the text stay outside its marks."""
    return [" " * text[0].isspace(), marked, " " * text[-1].isspace()]


def _paragraphs(pieces: Iterable[str]) -> Iterator[str]:
    for is_block, run in groupby(pieces, key=lambda piece: isinstance(piece, _Block)):
        if is_block:
            yield from filter(None, run)
        elif text := "".join(run).strip():
            yield "\n".join(" ".join(line.split()) for line in text.split("\n"))


def _flat(pieces: list[str]) -> str:
    return " ".join(" ".join(_paragraphs(pieces)).split())


def _prefixed(text: str, prefix: str) -> str:
    lines = text.split("\n") if text else []
    return "\n".join(prefix + line if line else prefix.rstrip() for line in lines)
