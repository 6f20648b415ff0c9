"""Keeps text text on its way to a host, and reads what a host has stored."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from html.parser import HTMLParser
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MARKER_WORD = "bob-item"

_KEY = r"([0-9A-Za-z_-]{1,64})"
_FOOTER = re.compile(rf"(?:^Part of #(\d{{1,12}})\s{{1,8}})?<!-- {MARKER_WORD} {_KEY} -->", re.M)
_VISIBLE_FOOTER = re.compile(rf"()\b{MARKER_WORD}\s{_KEY}")
_TAG_START = re.compile(r"\\\\|(\\?<)(?=[A-Za-z][A-Za-z0-9-]*(?:[\s/>]|$)|[/!?])")
_QUICK_ACTION = re.compile(r"^[^\S\n]*(/)(?=\w+(?:\s|$))", re.MULTILINE)
_PROBE = re.compile("\x01([0-9]+)\x01")  # text on its way out holds no controls


def without_html(markdown: str) -> str:
    """Tags show as they were written. Code stays as it is, since hosts show that literally."""
    escaped = _replace(_TAG_START, markdown, lambda found, in_code: found if in_code else "&lt;")
    if any(token.type.startswith("html") for token in _tokens(escaped)):
        # A tag at the start of a line ends a code span that began on an earlier one.
        return _replace(_TAG_START, markdown, lambda *_: "&lt;")
    return escaped


def without_quick_actions(markdown: str) -> str:
    """No line starts with a command, even in code: GitLab's versions differ on what code is."""
    text = _replace(_QUICK_ACTION, markdown, lambda _, in_code: "/" if in_code else "\\/")
    return re.sub(r"(?m)^(?=/\w+(?:\s|$))", " ", text)


def with_fence_closed(markdown: str) -> str:
    """Or whatever follows would be part of the code."""
    tokens = list(_tokens(f"{markdown}\n\n."))
    return f"{markdown}\n{tokens[-1].markup}" if tokens[-1].type == "fence" else markdown


def as_html(markdown: str) -> str:
    return str(_parser(html=False).render(markdown)).strip()


def footer(key: str, parent: int | str = 0) -> str:
    lines = (f"Part of #{parent}" if parent else "", key and f"<!-- {MARKER_WORD} {key} -->")
    return "".join(f"\n\n{line}" for line in lines if line)


def html_footer(key: str) -> str:
    """In plain sight, as a comment may not outlast the host's sanitiser or its editor."""
    return key and f"\n<p>{MARKER_WORD} {key}</p>"


def split_footer(text: str, *, is_visible: bool = False) -> tuple[str, str, int]:
    """The text without its footer, the key and the parent. Earlier markers are only quoted."""
    found = list((_VISIBLE_FOOTER if is_visible else _FOOTER).finditer(text))
    if not found:
        return text.strip(), "", 0
    last = found[-1]
    return (text[: last.start()] + text[last.end() :]).strip(), last[2], int(last[1] or 0)


def text_of(html: str) -> str:
    reader = _Reader()
    reader.feed(html)
    reader.close()
    return re.sub(r"\n{3,}", "\n\n", "".join(reader.parts)).strip()


def _replace(pattern: re.Pattern[str], text: str, by: Callable[[str, bool], str]) -> str:
    """Replaces each first group. Numbered probes in their places show which lie in code."""

    def each(new: Callable[[re.Match[str]], str]) -> str:
        return pattern.sub(lambda m: m[0].removesuffix(m[1]) + new(m) if m[1] else m[0], text)

    if not pattern.search(text):
        return text
    probed = _tokens(each(lambda match: f"\x01{match.start()}\x01"))
    code = (token.content for token in probed if token.type.startswith(("code", "fence")))
    in_code = {int(place) for content in code for place in _PROBE.findall(content)}
    return each(lambda match: by(match[1], match.start() in in_code))


def _tokens(markdown: str) -> Iterator["Token"]:
    for token in _parser(html=True).parse(markdown):
        yield from token.children or (token,)


@cache
def _parser(*, html: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"html": html, "breaks": True})
    return parser.enable(["table", "strikethrough"]).disable("image")


class _Reader(HTMLParser):
    _BLOCKS = ("p", "div", "tr", "pre", "ul", "ol", "blockquote", "h1", "h2", "h3", "h4")

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []
        self._link = ""
        self._is_after_break = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._is_after_break = tag == "br"
        if tag == "a":
            self._link = dict(attrs).get("href") or ""
        elif tag in ("br", "li", *self._BLOCKS):
            if tag == "br" or (self.parts and not self.parts[-1].endswith("\n")):
                self.parts.append("\n")
            self.parts += ["- "] * (tag == "li")

    def handle_endtag(self, tag: str) -> None:
        if tag == "a" and self._link and self.parts[-1:] != [self._link]:
            self.parts.append(f" ({self._link})")
        elif tag in ("td", "th", *self._BLOCKS):
            self.parts.append("\n" if tag in self._BLOCKS else " ")

    def handle_data(self, data: str) -> None:
        self.parts.append(data.removeprefix("\n") if self._is_after_break else data)
        self._is_after_break = False
