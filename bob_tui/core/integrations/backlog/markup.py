"""Keeps text text on its way to a host, and reads what a host has stored."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from html import unescape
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
_LINK = re.compile(r'<a (?>[^<>]*?href=")([^"<>]*+)"[^<>]*+>([^<]*+)</a>')
_PLAIN_FORMS = (
    (re.compile(r"\n?<li\b[^<>]*+>"), "\n- "),
    (re.compile(r"(?:<br ?/?>|</(?:p|div|tr|pre|[uo]l|h[1-6])>)\n?"), "\n"),
    (re.compile(r"</t[dh]>\n?"), " "),
    (re.compile(r"<[/!A-Za-z][^<>]*+>"), ""),
    (re.compile(r"\n{3,}"), "\n\n"),
)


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
    tokens = _parser(html=False).parse(f"{markdown}\n\n.")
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
    """By patterns, as the standard parser takes quadratic time on tags that are left open."""
    text = _LINK.sub(lambda link: link[2] + f" ({link[1]})" * (link[1] != link[2]), html)
    for pattern, plain in _PLAIN_FORMS:
        text = pattern.sub(plain, text)
    return unescape(text).strip()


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
