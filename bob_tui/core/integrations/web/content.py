"""Turns a body into the text that the model gets."""

import re

from bob_tui.core.errors import ToolError
from bob_tui.core.frozen import frozen
from bob_tui.core.wording import abridged

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_NEVER_TEXT = re.compile(r"(image|audio|video|font)/(?!svg)|application/(pdf|zip|gzip|wasm)$")
_HTML_START = re.compile(r"\s*<(!doctype html|html)\b", re.IGNORECASE)
_SNIFFED_CHARS = 8000


@frozen
class Page:
    url: str
    title: str
    text: str


def require_text(media_type: str) -> None:
    """Other types are judged by their bytes, as servers often misname source files."""
    if _NEVER_TEXT.match(media_type):
        raise _not_text(media_type)


def page_from(url: str, body: bytes, media_type: str, charset: str | None) -> Page:
    """Blocks."""
    try:
        text = body.decode(charset or "utf-8", "replace").removeprefix("\ufeff")
    except (LookupError, ValueError):
        return page_from(url, body, media_type, None)
    if "\0" in text[:_SNIFFED_CHARS] or text.startswith("%PDF-"):
        raise _not_text(media_type)
    if media_type not in _HTML_TYPES and (media_type or not _HTML_START.match(text)):
        return Page(url, "", text)
    from bob_tui.core.integrations.web.pages import decode_file, main_content

    html = text if charset else decode_file(body).removeprefix("\ufeff")
    return Page(url, *main_content(html, url))


def _not_text(media_type: str) -> ToolError:
    return ToolError(
        f"This is a binary file ({abridged(media_type, 80) or 'of no stated type'}). "
        "Only HTML, JSON and other text can be fetched; look for a version in one of those."
    )
