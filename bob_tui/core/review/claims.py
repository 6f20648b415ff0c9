"""Reads findings out of a reviewer's answer, and works out which files they mean."""

import os
import posixpath
import re
from collections.abc import Collection
from pathlib import Path
from urllib.parse import unquote

from bob_tui.core.findings.store import Reported
from bob_tui.core.frozen import frozen
from bob_tui.core.review.answers import as_text, objects_with
from bob_tui.core.review.panel import UnreadableAnswer
from bob_tui.core.reviews import SEVERITIES, Severity
from bob_tui.core.wording import abridged

MOST_FINDINGS = 1000
TITLE_CHARS, DETAIL_CHARS, SUGGESTION_CHARS = 200, 2000, 2000
_PATH_CHARS = 4096
_ERRORS = ("error", "critical", "blocker", "fatal", "severe", "high", "major")
_INFOS = ("info", "low", "minor", "trivial", "nit", "note", "hint", "suggestion")
_NUMBER = re.compile(r"-?\d{1,18}")
_LINE_AFTER_PATH = re.compile(r"(?::|#L)(\d{1,9})(?:[-:]L?\d{1,9})?$")


@frozen
class Claim:
    """A finding whose file and line are not checked yet."""

    file: str
    finding: Reported


@frozen
class Claims:
    items: tuple[Claim, ...]
    dropped: int = 0


def read_claims(answer: str, material: str, only_file: str = "") -> Claims:
    """`only_file` is the file of a batch that has no other, which a finding need not name."""
    items: list[object] = []
    for each in objects_with("findings", answer, material):
        if not isinstance(each["findings"], list):
            raise UnreadableAnswer('gives "findings" as something other than a list')
        if each.get("error") and not each["findings"]:
            raise UnreadableAnswer(f"reports an error: {as_text(each['error'], TITLE_CHARS)}")
        items += each["findings"]
    claims = [claim for item in items if (claim := _claim(item, only_file))]
    if items and not claims:
        raise UnreadableAnswer('has no finding with a "file" and a "title"')
    claims.sort(key=lambda claim: SEVERITIES.index(claim.finding.severity))
    kept = claims[:MOST_FINDINGS]
    return Claims(tuple(dict.fromkeys(kept)), len(items) - len(kept))


def file_meant(named: str, root: Path, batch: Collection[str], scope: Collection[str]) -> str:
    """Empty unless one file fits. Among loose fits, those that the reviewer was shown go first."""
    spellings = _spellings(named, root)
    if exact := next((name for name in spellings if name in batch or name in scope), ""):
        return exact
    for name in map(str.casefold, spellings):
        for paths in (batch, scope):
            ending = [path for path in paths if f"/{path.casefold()}".endswith(f"/{name}")]
            if fits := [path for path in ending if path.casefold() == name] or ending:
                return fits[0] if len(fits) == 1 else ""
    fits = [path for path in batch if spellings[-1].endswith(f"/{path}")]
    return fits[0] if len(fits) == 1 and ".." not in named and not exists(named, root) else ""


def exists(named: str, root: Path) -> bool:
    return any(
        "\0" not in name and os.path.lexists(root / name) for name in _spellings(named, root)
    )


def _spellings(named: str, root: Path) -> list[str]:
    bare = _LINE_AFTER_PATH.sub("", named.strip("`'\" "))
    path = posixpath.normpath(bare.replace("\\", "/"))
    path = path.removeprefix(f"{root.as_posix()}/").lstrip("/")
    real = unquote(path, errors="surrogateescape")  # undoes `spelled_out`
    return list(dict.fromkeys((named, bare, path, real, re.sub("^[ab]/", "", path))))


def _claim(item: object, only_file: str) -> Claim | None:
    if not isinstance(item, dict):
        return None
    file = as_text(item.get("file") or item.get("path"), _PATH_CHARS) or only_file
    detail = as_text(item.get("detail") or item.get("description") or None, DETAIL_CHARS)
    title = abridged(as_text(item.get("title") or None, DETAIL_CHARS) or detail, TITLE_CHARS)
    if not (file and title) or re.fullmatch("<[^<>]*>", title):  # the form, sent back unfilled
        return None
    after_path = _LINE_AFTER_PATH.search(file)
    line = _line(item.get("line") or (after_path and after_path[1]))
    suggestion = as_text(item.get("suggestion") or None, SUGGESTION_CHARS)
    return Claim(file, Reported(_severity(item.get("severity")), line, title, detail, suggestion))


def _severity(value: object) -> Severity:
    word = as_text(value, 40).lower()
    return "error" if word.startswith(_ERRORS) else "info" if word.startswith(_INFOS) else "warning"


def _line(value: object) -> int | None:
    found = _NUMBER.search(as_text(value, 40))
    return int(found[0]) if found and int(found[0]) > 0 else None
