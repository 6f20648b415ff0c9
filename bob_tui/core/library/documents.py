"""A Markdown file with front matter, read as people save it."""

import codecs
import json
import re
import textwrap
from dataclasses import field

from bob_tui.core.errors import BobError
from bob_tui.core.frozen import frozen
from bob_tui.core.settings.ui import fold

FRONT_MATTER_CHARS = 16_000
FIELDS = ("name", "description", "argument-hint", "disable-model-invocation")
"""Those that BOB reads. Other programs have more."""

_START = re.compile(r"\s*---[ \t]*\n(?=(?P<field>\s*[\w-]+[ \t]*:)?)")
_END = re.compile(r"^---[ \t]*$", re.MULTILINE)
_FIELD = re.compile(r"^([\w-]+) *: *+(.*(?:\n+ .*)*)", re.MULTILINE)
_STRAY_SPACE = re.compile(
    r"(?<![:|>]\n)^ (?=(?i:name|description|argument[-_]?hint) *:)", re.MULTILINE
)
_QUOTED = re.compile(r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+')\s*(?:#.*)?""", re.DOTALL)
_LONG_TEXT = re.compile(r"[|>][\d+-]* *(?:#.*)?$", re.MULTILINE)
_CLOSERS = {"[": "]", "{": "}", '"': '"', "'": "'"}


class Unusable(BobError):
    """Why a file is skipped. The message follows its name."""


@frozen
class Document:
    body: str
    fields: dict[str, str] = field(default_factory=dict)


def decode(data: bytes) -> str:
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = data.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        raise Unusable("it is not UTF-8 text. Save it as UTF-8") from None
    if "\0" in text:
        raise Unusable("it has NUL bytes. Save it as UTF-8 text")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def parse(text: str) -> Document:
    start = _START.match(text)
    end = start and _END.search(text, start.end())
    if start and start["field"] and not end:
        raise Unusable("its front matter has no end. Close it with a line of ---")
    if not (start and end):
        return Document(text.strip())
    if end.start() > FRONT_MATTER_CHARS:
        raise Unusable(f"its front matter is over {FRONT_MATTER_CHARS:,} characters")
    source = "\n" * start[0].count("\n") + text[start.end() : end.start()]
    return Document(text[end.end() :].strip(), _fields(source))


def _fields(source: str) -> dict[str, str]:
    import yaml

    source = _STRAY_SPACE.sub("", textwrap.dedent(source.expandtabs(2)))
    try:
        # This loader makes only strings, lists and dicts, so "no" and "1.10" stay as written.
        values = yaml.load(_FIELD.sub(_as_meant, source), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        mark = getattr(error, "context_mark", None) or getattr(error, "problem_mark", None)
        where = f" at line {mark.line + 1}" if mark else ""
        raise Unusable(f"its front matter is not valid YAML{where}") from None
    if not isinstance(values or {}, dict):
        raise Unusable("its front matter must be lines such as description: …")
    return {
        _spelled(key): " ".join(value.encode(errors="replace").decode().split())
        for key, value in (values or {}).items()
        if isinstance(value, str)
    }


def _spelled(key: str) -> str:
    return next((name for name in FIELDS if fold(name) == fold(key)), key.lower().replace("_", "-"))


def _as_meant(match: re.Match[str]) -> str:
    """Quote prose, in which YAML would trip over a colon, a #12 or [brackets]."""
    key, value = match[1], match[2].strip()
    is_block = match[2].startswith("\n") and key.lower() != "description"
    is_open = value[:1] in _CLOSERS and _CLOSERS[value[0]] not in value[1:]
    if not value or is_block or is_open or _LONG_TEXT.match(value) or _QUOTED.fullmatch(value):
        return f"{key}: {match[2]}"
    prose = json.dumps(value.partition(" # ")[0], ensure_ascii=False)
    return f"{key}: {prose}" + "\n" * match[2].count("\n")
